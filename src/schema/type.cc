#include "schema/type.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>

#include "base/decimal.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "silt/error.h"

namespace silt {
namespace {

using enum TypeKind;

std::string Spell(const Type& type, bool as_ddl) {
  static constexpr std::string_view kNames[] = {
      "void",  "boolean", "tinyint", "smallint", "int",      "bigint",    "decimal",
      "float", "double",  "string",  "binary",   "date",     "timestamp", "timestamp_ntz",
      "array", "map",     "struct",  "variant",  "interval", "interval"};
  static constexpr std::string_view kUnits[] = {"year", "month", "day", "hour", "minute", "second"};
  std::string name(kNames[static_cast<int>(type.kind())]);
  if (type.is(kDecimal)) name += fmt::format("({},{})", type.precision(), type.scale());
  if (type.max_length() > 0) {
    name = fmt::format("{}({})", type.is_char() ? "char" : "varchar", type.max_length());
  }
  if (type.is_interval()) {
    name += fmt::format(" {}", kUnits[static_cast<int>(type.first_unit())]);
    if (type.last_unit() != type.first_unit()) {
      name += fmt::format(" to {}", kUnits[static_cast<int>(type.last_unit())]);
    }
  }
  if (as_ddl) name = ToUpper(name);
  if (!type.is_nested()) return name;

  std::vector<std::string> children;
  for (const Field& field : type.fields()) {
    std::string child = Spell(field.type, as_ddl);
    if (type.is(kStruct) && as_ddl) {
      child = fmt::format("{}: {}{}", QuoteIdentifierIfNeeded(field.name), child,
                          field.nullable ? "" : " NOT NULL");
    } else if (type.is(kStruct)) {
      child = fmt::format("{}:{}", field.name, child);
    }
    children.push_back(std::move(child));
  }
  return fmt::format("{}<{}>", name, fmt::join(children, as_ddl ? ", " : ","));
}

}  // namespace

Type::Type(TypeKind kind) : kind_(kind) {
  if (!is_interval()) return;
  first_ = static_cast<int>(is(kYearMonthInterval) ? IntervalUnit::kYear : IntervalUnit::kDay);
  second_ = static_cast<int>(is(kYearMonthInterval) ? IntervalUnit::kMonth : IntervalUnit::kSecond);
}

Type Type::Decimal(int precision, int scale) {
  if (precision < 1 || precision > kMaxDecimalPrecision || scale < 0 || scale > precision) {
    throw Error(precision > kMaxDecimalPrecision ? "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"
                                                 : "UNSUPPORTED_DATATYPE",
                fmt::format("DECIMAL({},{}) is not a valid type.", precision, scale),
                "The precision is from 1 to 38, and the scale from 0 to the precision.");
  }
  Type type(kDecimal);
  type.first_ = precision;
  type.second_ = scale;
  return type;
}

Type Type::Interval(IntervalUnit first, IntervalUnit last) {
  Type type(first <= IntervalUnit::kMonth ? kYearMonthInterval : kDayTimeInterval);
  type.first_ = static_cast<int>(first);
  type.second_ = static_cast<int>(last);
  return type;
}

Type Type::Array(Type element, bool contains_null) {
  return Type(kArray).WithFields({{"element", std::move(element), contains_null}});
}

Type Type::Map(Type key, Type value, bool value_contains_null) {
  return Type(kMap).WithFields(
      {{"key", std::move(key), false}, {"value", std::move(value), value_contains_null}});
}

Type Type::Struct(Schema fields) { return Type(kStruct).WithFields(std::move(fields)); }

Type Type::Varchar(int length) {
  Type type(kString);
  type.first_ = length;
  return type;
}

Type Type::Char(int length) {
  Type type = Varchar(length);
  type.second_ = 1;
  return type;
}

const Schema& Type::fields() const {
  static const Schema kNone;
  return fields_ ? *fields_ : kNone;
}

const Type& Type::element() const { return fields().at(0).type; }
const Type& Type::value() const { return fields().at(1).type; }

Type Type::WithFields(Schema fields) const {
  Type type(kind_);
  type.fields_ = std::make_shared<const Schema>(std::move(fields));
  return type;
}

bool Type::Contains(TypeKind kind) const {
  return is(kind) || std::ranges::any_of(
                         fields(), [&](const Field& field) { return field.type.Contains(kind); });
}

std::string Type::ToString() const { return Spell(*this, false); }
std::string Type::ToSql() const { return Spell(*this, true); }

bool Type::operator==(const Type& other) const {
  const auto same = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type == b.type;
  };
  return kind_ == other.kind_ && first_ == other.first_ && second_ == other.second_ &&
         (fields_ == other.fields_ || std::ranges::equal(fields(), other.fields(), same));
}

std::optional<std::string> Field::StringMetadata(std::string_view key) const {
  const auto entry = metadata.find(key);
  if (entry == metadata.end()) return std::nullopt;
  thread_local simdjson::dom::parser parser;
  std::string_view text;
  if (parser.parse(entry->second).get(text) != simdjson::SUCCESS) return std::nullopt;
  return std::string(text);
}

std::optional<int64_t> Field::IntMetadata(std::string_view key) const {
  const auto entry = metadata.find(key);
  return entry == metadata.end() ? std::nullopt : ParseNumber<int64_t>(entry->second);
}

void Field::SetStringMetadata(std::string_view key, std::string_view text) {
  metadata[std::string(key)] = JsonString(text);
}

std::string ToString(const ColumnPath& path) {
  std::string text;
  for (const std::string& name : path) {
    text += (text.empty() ? "" : ".") + QuoteIdentifierIfNeeded(name);
  }
  return text;
}

std::optional<size_t> FindField(const Schema& schema, std::string_view name) {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (EqualsIgnoreCase(schema[i].name, name)) return i;
  }
  return std::nullopt;
}

const Field* FindNestedField(const Schema& schema, const ColumnPath& path) {
  const Field* field = nullptr;
  for (const std::string& name : path) {
    if (field && !field->type.is(kStruct)) return nullptr;
    const Schema& fields = field ? field->type.fields() : schema;
    const std::optional<size_t> index = FindField(fields, name);
    if (!index) return nullptr;
    field = &fields[*index];
  }
  return field;
}

std::vector<std::string> FieldNames(const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

}  // namespace silt
