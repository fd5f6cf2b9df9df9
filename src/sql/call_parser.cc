#include "sql/call_parser.h"

#include "base/text.h"
#include "sql/expression_parser.h"
#include "sql/type_parser.h"

namespace silt::sql {
namespace {

using enum Expr::Kind;

ExprPtr WordAsString(TokenReader& in) {
  const Token word = in.Take();
  return MakeLiteral({word.value, TypeKind::kString}, word.position);
}

ExprPtr ParseCast(TokenReader& in, Expr::Kind kind, SourcePosition position) {
  const ExprPtr value = ParseExpr(in);
  in.Expect("AS");
  const Type type = ParseDataType(in);
  in.Expect(")");
  return MakeNode(in, {kind, position, {}, {value}, {.type = type}});
}

// trim([BOTH | LEADING | TRAILING] [characters] FROM text)
std::vector<ExprPtr> ParseTrim(TokenReader& in, std::string& function) {
  if (!in.AtAny({")", ",", "."}, 1)) {
    if (in.Accept("LEADING")) function = "ltrim";
    if (in.Accept("TRAILING")) function = "rtrim";
    in.Accept("BOTH");
  }
  std::vector<ExprPtr> args;
  if (!in.At("FROM")) args = ParseExprList(in);
  if (in.Accept("FROM")) args.push_back(ParseExpr(in));
  return args;
}

// Whether the first argument is a bare unit, as in timestampadd(DAY, 1, t).
bool AtUnitArgument(TokenReader& in, std::string_view function) {
  const bool takes_unit = function == "timestampadd" || function == "timestampdiff" ||
                          function == "dateadd" || function == "datediff" ||
                          function == "date_add" || function == "date_diff";
  if (!takes_unit || in.Peek().kind != TokenKind::kWord || !in.At(",", 1)) return false;
  // With two arguments these functions count days, and a first argument named day is a column.
  for (size_t ahead = 2, depth = 0; in.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (depth == 0 && in.AtAny({",", ")"}, ahead)) return in.At(",", ahead);
    depth += in.At("(", ahead) - in.At(")", ahead);
  }
  return false;
}

ExprPtr ParseArgument(TokenReader& in) {
  if (!in.AtName() || !in.At("=>", 1)) return ParseExpr(in);
  const SourcePosition position = in.Peek().position;
  Name name = {in.ParseIdentifier()};
  in.Take();
  return MakeNode(in, {kNamedArgument, position, std::move(name), {ParseExpr(in)}});
}

// SQL's standard functions separate their arguments with words.
bool AcceptSeparator(TokenReader& in, std::string_view function) {
  if (function == "substring" || function == "substr") return in.AcceptAny({",", "FROM", "FOR"});
  if (function == "overlay") return in.AcceptAny({",", "PLACING", "FROM", "FOR"});
  if (function == "position") return in.AcceptAny({",", "IN"});
  if (function == "extract") return in.AcceptAny({",", "FROM"});
  return in.Accept(",");
}

std::vector<ExprPtr> ParseArguments(TokenReader& in, std::string& function) {
  if (in.At(")")) return {};
  if (function == "trim") return ParseTrim(in, function);
  std::vector<ExprPtr> args;
  if (AtUnitArgument(in, function) || (function == "extract" && in.At("FROM", 1))) {
    args.push_back(WordAsString(in));
  } else {
    args.push_back(function == "position" ? ParseValueExpr(in) : ParseArgument(in));
  }
  while (AcceptSeparator(in, function)) args.push_back(ParseArgument(in));
  return args;
}

FrameBound ParseFrameBound(TokenReader& in) {
  if (in.Accept("CURRENT ROW")) return {};
  const ExprPtr distance = in.Accept("UNBOUNDED") ? nullptr : ParseValueExpr(in);
  if (in.Accept("PRECEDING")) return {FrameBound::Kind::kPreceding, distance};
  in.Expect("FOLLOWING");
  return {FrameBound::Kind::kFollowing, distance};
}

Frame ParseFrame(TokenReader& in) {
  Frame frame{.by_rows = in.Take().value == "ROWS"};
  const bool between = in.Accept("BETWEEN");
  frame.start = ParseFrameBound(in);
  if (between) {
    in.Expect("AND");
    frame.end = ParseFrameBound(in);
  }
  return frame;
}

}  // namespace

ExprPtr ParseCall(TokenReader& in, const std::string& function, SourcePosition position) {
  if (function == "struct" && !in.At("( )"))
    return MakeCall(in, function, ParseStructItems(in), position);
  in.Expect("(");
  if (function == "cast") return ParseCast(in, kCast, position);
  if (function == "try_cast") return ParseCast(in, kTryCast, position);

  Expr call{.kind = kCall, .position = position, .name = {function}};
  CallModifiers modifiers;
  modifiers.distinct = in.Accept("DISTINCT");
  if (!in.AtAny({")", ","}, 1)) in.Accept("ALL");
  call.args = ParseArguments(in, call.name[0]);
  modifiers.ignore_nulls = in.Accept("IGNORE NULLS");
  in.Expect(")");
  if (in.Accept("WITHIN GROUP ( ORDER BY")) {
    modifiers.within_group = ParseSortItems(in);
    in.Expect(")");
  }
  if (in.Accept("FILTER ( WHERE")) {
    modifiers.filter = ParseExpr(in);
    in.Expect(")");
  }
  modifiers.ignore_nulls |= !in.Accept("RESPECT NULLS") && in.Accept("IGNORE NULLS");
  if (in.Accept("OVER")) modifiers.over = ParseWindow(in);
  if (modifiers.distinct || modifiers.ignore_nulls || !modifiers.within_group.empty() ||
      modifiers.filter || modifiers.over) {
    call.modifiers = std::make_shared<CallModifiers>(std::move(modifiers));
  }
  return MakeNode(in, std::move(call));
}

std::vector<ExprPtr> ParseStructItems(TokenReader& in) {
  return in.InParentheses([&] {
    return in.ParseList([&] {
      const ExprPtr item = ParseExpr(in);
      if (!in.Accept("AS") && !in.AtName()) return item;
      return MakeNode(in, {kNamedArgument, item->position, {in.ParseIdentifier()}, {item}});
    });
  });
}

Window ParseWindow(TokenReader& in) {
  if (!in.Accept("(")) return {.base = in.ParseIdentifier()};
  Window window;
  if (in.AtName() && !in.At("BY", 1) && !in.AtAny({"ROWS", "RANGE"}))
    window.base = in.ParseIdentifier();
  if (in.AcceptAny({"PARTITION BY", "DISTRIBUTE BY"})) window.partition_by = ParseExprList(in);
  if (in.AcceptAny({"ORDER BY", "SORT BY"})) window.order_by = ParseSortItems(in);
  if (in.AtAny({"ROWS", "RANGE"})) window.frame = ParseFrame(in);
  in.Expect(")");
  return window;
}

}  // namespace silt::sql
