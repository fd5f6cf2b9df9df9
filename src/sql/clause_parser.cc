#include "sql/clause_parser.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sql/expression_parser.h"
#include "sql/relation_parser.h"

namespace silt::sql {
namespace {

std::string ParseOptionValue(TokenReader& in) {
  if (in.AtAny({"TRUE", "FALSE"})) return ToLower(in.Take().value);
  const std::string sign = in.Accept("-") ? "-" : "";
  if (in.Peek().kind == TokenKind::kNumber) return sign + std::string(in.Take().text);
  return in.ParseString();
}

}  // namespace

std::string ParseOptionName(TokenReader& in) {
  if (in.Peek().kind == TokenKind::kString) return in.Take().value;
  return fmt::format("{}", fmt::join(in.ParseName(), "."));
}

Options ParseOptions(TokenReader& in) {
  Options options;
  in.Expect("(");
  do {
    const SourcePosition position = in.Peek().position;
    const std::string name = ParseOptionName(in);
    in.Accept("=");
    if (!options.emplace(name, ParseOptionValue(in)).second) {
      throw Error("DUPLICATE_KEY", fmt::format("{} is given twice.", name), {}, position);
    }
  } while (in.Accept(","));
  in.Expect(")");
  return options;
}

std::vector<PartitionItem> ParsePartitionSpec(TokenReader& in) {
  if (!in.Accept("PARTITION (")) return {};
  Name seen;
  std::vector<PartitionItem> items = in.ParseList([&] {
    const SourcePosition position = in.Peek().position;
    PartitionItem item{in.ParseIdentifier()};
    if (IndexIgnoreCase(seen, item.column)) {
      throw Error("DUPLICATE_KEY", fmt::format("{} is given twice.", item.column), {}, position);
    }
    seen.push_back(item.column);
    if (in.Accept("=")) item.value = ParseValueExpr(in);
    return item;
  });
  in.Expect(")");
  return items;
}

TableName ParseTarget(TokenReader& in) {
  TableName name = ParseTableName(in);
  const SourcePosition position = in.Peek().position;
  if (AcceptTimeTravel(in)) {
    throw Error("PARSE_SYNTAX_ERROR", "This statement cannot name an earlier version of its table.",
                "Only queries and RESTORE take VERSION AS OF or TIMESTAMP AS OF.", position);
  }
  return name;
}

TableName ParseTargetOrPath(TokenReader& in) {
  if (in.Peek().kind != TokenKind::kString && !in.At(":")) return ParseTarget(in);
  const SourcePosition position = in.Peek().position;
  return {{"delta", in.ParseString()}, position};
}

std::vector<Name> ParseColumnNames(TokenReader& in) {
  const auto parse = [&] { return in.ParseList([&] { return in.ParseName(); }); };
  return in.At("(") ? in.InParentheses(parse) : parse();
}

}  // namespace silt::sql
