#include "sql/type_parser.h"

#include <fmt/format.h>

#include "base/text.h"

namespace silt::sql {
namespace {

using enum TypeKind;

constexpr std::pair<std::string_view, TypeKind> kSimpleTypes[] = {
    {"INT", kInteger},
    {"INTEGER", kInteger},
    {"BIGINT", kLong},
    {"LONG", kLong},
    {"STRING", kString},
    {"DOUBLE", kDouble},
    {"FLOAT", kFloat},
    {"REAL", kFloat},
    {"BOOLEAN", kBoolean},
    {"TINYINT", kByte},
    {"BYTE", kByte},
    {"SMALLINT", kShort},
    {"SHORT", kShort},
    {"DATE", kDate},
    {"TIMESTAMP WITHOUT TIME ZONE", kTimestampNtz},
    {"TIMESTAMP", kTimestamp},
    {"TIMESTAMP_LTZ", kTimestamp},
    {"TIMESTAMP_NTZ", kTimestampNtz},
    {"BINARY", kBinary},
    {"VOID", kVoid},
    {"VARIANT", kVariant}};

int ParseSize(TokenReader& in) {
  const int64_t size = in.ParseInteger();
  if (size < 0 || size > INT32_MAX) in.Fail("a smaller size that is not negative");
  return static_cast<int>(size);
}

Type ParseDecimalSize(TokenReader& in) {
  if (!in.Accept("(")) return Type::Decimal(10, 0);
  const int precision = ParseSize(in);
  const int scale = in.Accept(",") ? ParseSize(in) : 0;
  in.Expect(")");
  return Type::Decimal(precision, scale);
}

int ParseLength(TokenReader& in) {
  const int length = in.At("(") ? in.InParentheses([&] { return ParseSize(in); }) : 0;
  if (length > 0) return length;
  throw Error("DATATYPE_MISSING_SIZE", "CHAR and VARCHAR need a length above 0.",
              "Write VARCHAR(10), for example, or STRING.");
}

Type ParseNestedType(TokenReader& in) {
  const TokenReader::Nesting nesting(in);
  const std::string kind = in.Take().value;
  in.Expect("<");
  Type type;
  if (kind == "STRUCT") {
    type = Type::Struct(in.ParseList([&] { return ParseField(in); }));
  } else if (kind == "ARRAY") {
    type = Type::Array(ParseDataType(in));
  } else {
    const Type key = ParseDataType(in);
    in.Expect(",");
    type = Type::Map(key, ParseDataType(in));
  }
  in.Expect(">");
  return type;
}

Type ParseTypeHere(TokenReader& in) {
  for (const auto& [name, kind] : kSimpleTypes) {
    if (!in.Accept(name)) continue;
    if (in.At("COLLATE")) in.Refuse("collations");
    return kind;
  }
  if (in.AcceptAny({"DECIMAL", "DEC", "NUMERIC"})) return ParseDecimalSize(in);
  if (in.Accept("VARCHAR")) return Type::Varchar(ParseLength(in));
  if (in.AcceptAny({"CHAR", "CHARACTER"})) return Type::Char(ParseLength(in));
  if (in.Accept("INTERVAL")) return ParseIntervalUnits(in);
  if (in.AtAny({"ARRAY", "MAP", "STRUCT"})) return ParseNestedType(in);
  if (!in.AtName()) in.Fail("a type");
  std::vector<std::string> names = {"DECIMAL", "VARCHAR"};
  for (const auto& [name, kind] : kSimpleTypes) names.emplace_back(name);
  throw Error("UNSUPPORTED_DATATYPE", fmt::format("Silt has no type {}.", in.Peek().text),
              DidYouMean(in.Peek().text, names));
}

}  // namespace

Type ParseDataType(TokenReader& in) {
  const SourcePosition position = in.Peek().position;
  try {
    return ParseTypeHere(in);
  } catch (const Error& error) {
    throw error.At(position);
  }
}

Field ParseField(TokenReader& in) {
  Field field{in.ParseIdentifier()};
  in.Accept(":");
  field.type = ParseDataType(in);
  field.nullable = !in.Accept("NOT NULL");
  if (in.Accept("COMMENT")) field.SetStringMetadata("comment", in.ParseString());
  return field;
}

std::optional<IntervalUnit> AcceptIntervalUnit(TokenReader& in) {
  int unit = 0;
  for (const std::string name : {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}) {
    if (in.AcceptAny({name, name + "S"})) return static_cast<IntervalUnit>(unit);
    ++unit;
  }
  return std::nullopt;
}

Type ParseIntervalUnits(TokenReader& in) {
  const std::optional<IntervalUnit> first = AcceptIntervalUnit(in);
  const std::optional<IntervalUnit> last = in.Accept("TO") ? AcceptIntervalUnit(in) : first;
  if (!first || !last || *last < *first ||
      (*first <= IntervalUnit::kMonth) != (*last <= IntervalUnit::kMonth)) {
    in.Fail("units such as DAY, YEAR TO MONTH or DAY TO SECOND");
  }
  return Type::Interval(*first, *last);
}

}  // namespace silt::sql
