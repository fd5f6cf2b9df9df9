#include "sql/parser.h"

#include "sql/clause_parser.h"
#include "sql/expression_parser.h"
#include "sql/relation_parser.h"
#include "sql/statement_parser.h"
#include "sql/type_parser.h"

namespace silt::sql {
namespace {

template <typename Parse>
auto ParseWhole(std::string_view text, Parse parse) {
  const Parameters none;
  TokenReader in(text, none);
  auto parsed = parse(in);
  in.ExpectEnd();
  return parsed;
}

void SkipSemicolons(TokenReader& in) {
  while (in.Accept(";")) {
  }
}

}  // namespace

Script::Script(std::string_view text, const Parameters& parameters)
    : in_(std::make_unique<TokenReader>(text, parameters)) {}

Script::~Script() = default;

std::optional<Statement> Script::Next() {
  SkipSemicolons(*in_);
  if (in_->AtEnd()) return std::nullopt;
  return ParseStatement(*in_);
}

Statement ParseStatement(std::string_view text, const Parameters& parameters) {
  TokenReader in(text, parameters);
  SkipSemicolons(in);
  if (in.AtEnd()) throw Error("PARSE_EMPTY_STATEMENT", "The statement is empty.");
  Statement statement = ParseStatement(in);
  SkipSemicolons(in);
  if (!in.AtEnd()) in.Fail("one statement only");
  return statement;
}

WrittenExpr ParseExpression(std::string_view text) { return ParseWhole(text, ParseWrittenExpr); }

TableName ParseTableName(std::string_view text) { return ParseWhole(text, ParseTarget); }

std::vector<Name> ParseNames(std::string_view text) { return ParseWhole(text, ParseColumnNames); }

Type ParseType(std::string_view text) {
  return ParseWhole(text, [](TokenReader& in) {
    const bool names_a_column =
        (in.AtName(1) || in.At(":", 1)) && !in.AtAny({"INTERVAL", "TIMESTAMP WITHOUT"});
    if (!names_a_column) return ParseDataType(in);
    return Type::Struct(in.ParseList([&] { return ParseField(in); }));
  });
}

}  // namespace silt::sql
