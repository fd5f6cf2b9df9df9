#include "sql/expression_parser.h"

#include <algorithm>

#include "base/text.h"
#include "sql/call_parser.h"
#include "sql/literal_parser.h"
#include "sql/query_parser.h"
#include "sql/type_parser.h"

namespace silt::sql {
namespace {

using enum Expr::Kind;

enum Precedence {
  kNone,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kAdditive,
  kMultiplicative
};

struct BinaryOperator {
  std::string_view phrase;
  std::string_view function;
  Precedence precedence;
};

constexpr BinaryOperator kBinaryOperators[] = {{"> > >", "shiftrightunsigned", kShift},
                                               {"> >", "shiftright", kShift},
                                               {"< <", "shiftleft", kShift},
                                               {"=", "=", kComparison},
                                               {"==", "=", kComparison},
                                               {"<=>", "<=>", kComparison},
                                               {"<>", "!=", kComparison},
                                               {"!=", "!=", kComparison},
                                               {"<", "<", kComparison},
                                               {"<=", "<=", kComparison},
                                               {">", ">", kComparison},
                                               {">=", ">=", kComparison},
                                               {"|", "|", kBitOr},
                                               {"^", "^", kBitXor},
                                               {"&", "&", kBitAnd},
                                               {"+", "+", kAdditive},
                                               {"-", "-", kAdditive},
                                               {"||", "concat", kAdditive},
                                               {"*", "*", kMultiplicative},
                                               {"/", "/", kMultiplicative},
                                               {"%", "%", kMultiplicative},
                                               {"DIV", "div", kMultiplicative}};

ExprPtr ParseCase(TokenReader& in, SourcePosition position) {
  const ExprPtr subject = in.At("WHEN") ? nullptr : ParseExpr(in);
  std::vector<ExprPtr> args;
  in.Expect("WHEN");
  do {
    const ExprPtr condition = ParseExpr(in);
    args.push_back(subject ? MakeCall(in, "=", {subject, condition}, condition->position)
                           : condition);
    in.Expect("THEN");
    args.push_back(ParseExpr(in));
  } while (in.Accept("WHEN"));
  if (in.Accept("ELSE")) args.push_back(ParseExpr(in));
  in.Expect("END");
  return MakeCall(in, "case", std::move(args), position);
}

ExprPtr ParseStar(TokenReader& in, Name qualifier, SourcePosition position) {
  Expr star{.kind = kStar, .position = position, .name = std::move(qualifier)};
  if (in.At("EXCEPT (") && !AtQuery(in, 2)) {
    in.Take();
    star.args = in.InParentheses(
        [&] { return in.ParseList([&] { return MakeName(in.ParseName(), position); }); });
  }
  return MakeNode(in, std::move(star));
}

bool AtLambda(TokenReader& in) {
  if (!in.At("(")) return in.AtName() && in.At("->", 1);
  size_t ahead = 1;
  while (in.AtName(ahead) && in.At(",", ahead + 1)) ahead += 2;
  return in.AtName(ahead) && in.At(") ->", ahead + 1);
}

ExprPtr ParseLambda(TokenReader& in, SourcePosition position) {
  Name parameters = in.At("(") ? in.ParseIdentifierList() : Name{in.ParseIdentifier()};
  in.Expect("->");
  return MakeNode(in, {kLambda, position, std::move(parameters), {ParseExpr(in)}});
}

ExprPtr ParseSubquery(TokenReader& in, Expr::Kind kind, std::vector<ExprPtr> args,
                      SourcePosition position) {
  return MakeNode(in, {.kind = kind,
                       .position = position,
                       .args = std::move(args),
                       .query = in.InParentheses([&] { return ParseQuery(in); })});
}

ExprPtr ParseParenthesized(TokenReader& in, SourcePosition position) {
  if (AtQuery(in, 1)) return ParseSubquery(in, kSubquery, {}, position);
  std::vector<ExprPtr> items = ParseStructItems(in);
  if (items.size() == 1 && items[0]->kind != kNamedArgument) return items[0];
  return MakeCall(in, "struct", std::move(items), position);
}

ExprPtr ParseAtom(TokenReader& in) {
  const SourcePosition position = in.Peek().position;
  if (std::optional<Literal> literal = AcceptLiteral(in))
    return MakeLiteral(*std::move(literal), position);
  if (AtLambda(in)) return ParseLambda(in, position);
  if (in.At("(")) return ParseParenthesized(in, position);
  if (in.Accept("*")) return ParseStar(in, {}, position);
  if (in.Accept("CASE")) return ParseCase(in, position);
  if (in.At("EXISTS (") && AtQuery(in, 2) && in.Accept("EXISTS")) {
    return ParseSubquery(in, kExists, {}, position);
  }
  if (in.At("DEFAULT") && !in.At(".", 1) && in.Accept("DEFAULT"))
    return MakeNode(in, {kDefault, position});
  if (in.At("?")) in.Refuse("unnamed parameters", "Use named ones, such as :id.");
  if (!in.AtName() ||
      in.AtAny({"FROM", "WHERE", "SELECT", "THEN", "WHEN", "ELSE", "GROUP BY", "ORDER BY"})) {
    in.Fail("an expression");
  }
  Name name = in.ParseName();
  if (in.Accept(". *")) return ParseStar(in, std::move(name), position);
  if (in.At("(") && !AtQuery(in, 1)) return ParseCall(in, ToLower(ToString(name)), position);
  // `a = b (SELECT ...)` ends REPLACE ON's condition, whereas f((SELECT ...)) is a call.
  if (in.At("( (")) return ParseCall(in, ToLower(ToString(name)), position);
  return MakeName(std::move(name), position);
}

ExprPtr ParseUnary(TokenReader& in) {
  const SourcePosition position = in.Peek().position;
  const bool negative_number = in.At("-") && in.Peek(1).kind == TokenKind::kNumber;
  if (negative_number || !in.AtAny({"-", "+", "~"})) return ParsePrimaryExpr(in);
  const TokenReader::Nesting nesting(in);
  const std::string sign = in.Take().value;
  const char* function = sign == "-" ? "negative" : (sign == "+" ? "positive" : "~");
  return MakeCall(in, function, {ParseUnary(in)}, position);
}

const BinaryOperator* PeekOperator(TokenReader& in) {
  if (in.At(",") || in.At(")")) return nullptr;
  const auto* found =
      std::ranges::find_if(kBinaryOperators, [&](const auto& op) { return in.At(op.phrase); });
  return found == std::end(kBinaryOperators) ? nullptr : found;
}

ExprPtr ParseBinary(TokenReader& in, Precedence above) {
  ExprPtr left = ParseUnary(in);
  for (const auto* op = PeekOperator(in); op && op->precedence > above; op = PeekOperator(in)) {
    const SourcePosition position = in.Peek().position;
    in.Expect(op->phrase);
    std::vector<ExprPtr> args = {left, ParseBinary(in, op->precedence)};
    while (op->phrase == "||" && in.Accept("||")) args.push_back(ParseBinary(in, op->precedence));
    left = MakeCall(in, std::string(op->function), std::move(args), position);
  }
  return left;
}

ExprPtr ParseIn(TokenReader& in, const ExprPtr& subject, SourcePosition position) {
  if (in.At("(") && AtQuery(in, 1)) {
    return ParseSubquery(in, kInSubquery,
                         subject->IsCall("struct") ? subject->args : std::vector{subject},
                         position);
  }
  std::vector<ExprPtr> args = in.InParentheses([&] { return ParseExprList(in); });
  args.insert(args.begin(), subject);
  return MakeCall(in, "in", std::move(args), position);
}

ExprPtr Negate(TokenReader& in, bool negated, ExprPtr test) {
  const SourcePosition position = test->position;
  return negated ? MakeCall(in, "not", {std::move(test)}, position) : test;
}

ExprPtr ParseLike(TokenReader& in, const ExprPtr& subject, bool negated, SourcePosition position) {
  const std::string function = ToLower(in.Take().value);
  if (in.AtAny({"ANY (", "SOME (", "ALL ("})) {
    const bool all = in.Take().value == "ALL";
    std::vector<ExprPtr> tests = in.InParentheses([&] { return ParseExprList(in); });
    for (ExprPtr& test : tests)
      test = Negate(in, negated, MakeCall(in, function, {subject, test}, position));
    return MakeCall(in, all ? "and" : "or", std::move(tests), position);
  }
  std::vector<ExprPtr> args = {subject, ParseValueExpr(in)};
  if (in.Accept("ESCAPE"))
    args.push_back(MakeLiteral({in.ParseString(), TypeKind::kString}, position));
  return Negate(in, negated, MakeCall(in, function, std::move(args), position));
}

ExprPtr ParseIs(TokenReader& in, const ExprPtr& subject, SourcePosition position) {
  const bool negated = in.Accept("NOT");
  if (in.AcceptAny({"NULL", "UNKNOWN"}))
    return MakeCall(in, negated ? "isnotnull" : "isnull", {subject}, position);
  if (in.Accept("DISTINCT FROM")) {
    return Negate(in, !negated, MakeCall(in, "<=>", {subject, ParseValueExpr(in)}, position));
  }
  if (!in.AtAny({"TRUE", "FALSE"})) in.Fail("NULL, TRUE, FALSE or DISTINCT FROM");
  return Negate(in, negated, MakeCall(in, "<=>", {subject, ParseAtom(in)}, position));
}

ExprPtr ParsePredicate(TokenReader& in) {
  const ExprPtr subject = ParseValueExpr(in);
  if (in.Peek().kind != TokenKind::kWord) return subject;
  const SourcePosition position = in.Peek().position;
  if (in.Accept("IS")) return ParseIs(in, subject, position);
  const bool negated =
      in.At("NOT") && in.AtAny({"BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"}, 1);
  if (negated) in.Take();
  if (in.AtAny({"LIKE", "ILIKE", "RLIKE", "REGEXP"}))
    return ParseLike(in, subject, negated, position);
  if (in.Accept("IN")) return Negate(in, negated, ParseIn(in, subject, position));
  if (!in.Accept("BETWEEN")) return subject;
  const ExprPtr low = ParseValueExpr(in);
  in.Expect("AND");
  return Negate(in, negated, MakeCall(in, "between", {subject, low, ParseValueExpr(in)}, position));
}

ExprPtr ParseNot(TokenReader& in) {
  if (!in.AcceptAny({"NOT", "!"})) return ParsePredicate(in);
  const TokenReader::Nesting nesting(in);
  return Negate(in, true, ParseNot(in));
}

// A chain is one flat call, so its length does not count as depth.
ExprPtr ParseChain(TokenReader& in, std::string_view keyword, ExprPtr (*parse_term)(TokenReader&)) {
  ExprPtr first = parse_term(in);
  if (!in.At(keyword)) return first;
  std::vector<ExprPtr> terms = {first};
  while (in.Accept(keyword)) terms.push_back(parse_term(in));
  return MakeCall(in, ToLower(keyword), std::move(terms), first->position);
}

// The path of `json:a.b[0]`, as get_json_object takes it.
std::string ParseJsonPath(TokenReader& in) {
  std::string path = "$";
  do {
    if (!in.At("[")) path += "['" + in.ParseIdentifier() + "']";
    while (in.Accept("[")) {
      if (in.Peek().kind == TokenKind::kString) {
        path += "['" + in.ParseString() + "']";
      } else {
        path += "[" + (in.Accept("*") ? "*" : std::to_string(in.ParseInteger())) + "]";
      }
      in.Expect("]");
    }
  } while (in.Accept("."));
  return path;
}

}  // namespace

ExprPtr ParseExpr(TokenReader& in) {
  const TokenReader::Nesting nesting(in);
  return ParseChain(in, "OR",
                    [](TokenReader& reader) { return ParseChain(reader, "AND", ParseNot); });
}

WrittenExpr ParseWrittenExpr(TokenReader& in) {
  const char* start = in.Peek().text.data();
  ExprPtr expr = ParseExpr(in);
  return {std::move(expr), in.TextSince(start)};
}

ExprPtr ParseValueExpr(TokenReader& in) { return ParseBinary(in, kNone); }

ExprPtr ParsePrimaryExpr(TokenReader& in) {
  ExprPtr expr = ParseAtom(in);
  while (true) {
    const SourcePosition position = in.Peek().position;
    if (in.Accept("[")) {
      expr = MakeCall(in, "[]", {expr, ParseExpr(in)}, position);
      in.Expect("]");
    } else if (in.Accept(".")) {
      expr = MakeNode(in, {kField, position, {in.ParseIdentifier()}, {expr}});
    } else if (in.AtAny({"::", "? ::"})) {
      const Expr::Kind kind = in.Accept("?") ? kTryCast : kCast;
      in.Take();
      expr = MakeNode(in, {kind, position, {}, {expr}, {.type = ParseDataType(in)}});
    } else if (in.Accept(":")) {
      expr = MakeCall(in, "get_json_object",
                      {expr, MakeLiteral({ParseJsonPath(in), TypeKind::kString})}, position);
    } else {
      return expr;
    }
  }
}

std::vector<ExprPtr> ParseExprList(TokenReader& in) {
  return in.ParseList([&] { return ParseExpr(in); });
}

std::vector<SortItem> ParseSortItems(TokenReader& in) {
  return in.ParseList([&] {
    SortItem item{ParseExpr(in)};
    item.ascending = in.Accept("ASC") || !in.Accept("DESC");
    item.nulls_first = in.Accept("NULLS FIRST") || (!in.Accept("NULLS LAST") && item.ascending);
    return item;
  });
}

ExprPtr MakeNode(TokenReader& in, Expr node) {
  for (const ExprPtr& arg : node.args) node.depth = std::max(node.depth, arg->depth + 1);
  in.CheckDepth(node.depth);
  return std::make_shared<Expr>(std::move(node));
}

ExprPtr MakeCall(TokenReader& in, std::string function, std::vector<ExprPtr> args,
                 SourcePosition position) {
  return MakeNode(in, {kCall, position, {std::move(function)}, std::move(args)});
}

}  // namespace silt::sql
