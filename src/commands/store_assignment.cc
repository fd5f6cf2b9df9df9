#include "commands/store_assignment.h"

#include <fmt/format.h>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/operators.h"
#include "analyze/variant.h"
#include "base/text.h"
#include "commands/declared_types.h"
#include "schema/schema_json.h"

namespace silt {
namespace {

using enum TypeKind;

ColumnPath Child(ColumnPath path, const std::string& name) {
  path.push_back(name);
  return path;
}

ExprPtr CheckLength(const ExprPtr& text, const Type& declared, const ColumnPath& column) {
  Kernel check{[declared, name = ToString(column)](const Row& row) {
    const std::string_view value = row.Text(0);
    if (value.size() <= declared.max_length() || CountCharacters(value) <= declared.max_length())
      return CopyOf(row[0]);
    throw Error("DELTA_EXCEED_CHAR_VARCHAR_LIMIT",
                fmt::format("The value {} has {} characters, too many for the {} column {}.",
                            QuoteString(value), CountCharacters(value), declared.ToSql(), name),
                "Shorten it with left(), or use a STRING column.");
  }};
  return CallKernel("check_length", std::move(check), {text}, kString);
}

ExprPtr AssignStruct(const Assignment& assignment, const ExprPtr& value, const Type& declared,
                     const ColumnPath& column) {
  const Schema& given = value->type.fields();
  const Schema& wanted = declared.fields();
  for (size_t i = 0; i < given.size(); ++i) {
    if (assignment.by_name ? FindField(wanted, given[i].name).has_value() : i < wanted.size())
      continue;
    throw NeedsEvolution("field " + ToString(Child(column, given[i].name)));
  }
  if (!assignment.by_name && given.size() < wanted.size()) {
    throw Error("DELTA_INSERT_COLUMN_ARITY_MISMATCH",
                fmt::format("The column {} has {} fields, but its value has {}.", ToString(column),
                            wanted.size(), given.size()),
                "Give every field, or use BY NAME.");
  }
  return MapChildren(value, declared, [&](const ExprPtr&, size_t i) {
    const std::optional<size_t> source = assignment.by_name ? FindField(given, wanted[i].name) : i;
    return assignment.Apply(source ? GetField(value, *source) : NullOf(kVoid), wanted[i].type,
                            Child(column, wanted[i].name));
  });
}

// The protocol's widenings, less those across kinds of number, which Spark leaves to ALTER TABLE.
bool CanWiden(const Type& from, const Type& to) {
  if (from.is(kDate)) return to.is(kTimestampNtz);
  const bool same_family = (from.is_integral() && to.is_integral()) ||
                           (from.is_floating() && to.is_floating()) ||
                           (from.is(kDecimal) && to.is(kDecimal));
  return same_family && from != to && CanUpcast(from, to);
}

// `path` leads from `owner`, the nearest struct field, through arrays and maps.
Type EvolveType(Field& owner, const Type& table, const Type& source, const std::string& path,
                bool by_name, bool widens) {
  if (table.is(kVoid)) return AsNewColumnType(source);
  if (widens && CanWiden(table, source)) {
    RecordTypeChange(owner, table, source, path);
    return source;
  }
  if (!table.is_nested() || table.kind() != source.kind()) return table;
  Schema fields = table.fields();
  for (size_t i = 0; i < source.fields().size(); ++i) {
    const Field& given = source.fields()[i];
    const size_t at =
        table.is(kStruct) && by_name ? FindField(fields, given.name).value_or(fields.size()) : i;
    if (!table.is(kStruct)) {
      fields[i].type =
          EvolveType(owner, fields[i].type, given.type,
                     (path.empty() ? "" : path + ".") + fields[i].name, by_name, widens);
    } else if (at < fields.size()) {
      fields[at] = EvolveField(fields[at], given.type, by_name, widens);
    } else {
      fields.push_back({given.name, AsNewColumnType(given.type)});
    }
  }
  return table.WithFields(std::move(fields));
}

}  // namespace

Assignment::Assignment(const Settings& settings, const TimeZone& zone, bool by_name)
    : policy(settings.Get("spark.sql.storeAssignmentPolicy")), zone(zone), by_name(by_name) {}

ExprPtr Assignment::Apply(const ExprPtr& value, const Type& declared,
                          const ColumnPath& column) const {
  const Type& from = value->type;
  if (from.is(kVoid)) return Cast(value, WithoutLengths(declared));
  if (from == declared) return value;
  if (declared.is(kVariant) && HasVariantParts(from)) return VariantOfParts(value);
  if (from.is(kStruct) && declared.is(kStruct)) return AssignStruct(*this, value, declared, column);
  if (from.is_nested() && from.kind() == declared.kind()) {
    return MapChildren(value, declared, [&](const ExprPtr& child, size_t i) {
      return Apply(child, declared.fields()[i].type, Child(column, declared.fields()[i].name));
    });
  }
  if (from.is(kStruct) && column.size() > 1) {
    throw Error("DELTA_COLUMN_STRUCT_TYPE_MISMATCH",
                fmt::format("A struct cannot be stored in the {} field {}.", declared.ToSql(),
                            ToString(column)));
  }
  // A cast would store JSON text as one string.
  if (from.is(kString) && declared.is(kVariant)) {
    throw Error(
        "DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION",
        fmt::format("The column {} is a VARIANT, but its value is a STRING.", ToString(column)),
        "Use parse_json for JSON text, and CAST(... AS VARIANT) to store a string as it is.");
  }
  const Type stored = WithoutLengths(declared);
  if (policy == "STRICT" && !CanUpcast(from, stored)) {
    throw Error("CANNOT_UP_CAST_DATATYPE",
                fmt::format("Storing {} in the {} column {} could lose data.", from.ToSql(),
                            declared.ToSql(), ToString(column)),
                "Cast it explicitly, or set spark.sql.storeAssignmentPolicy to ANSI.");
  }
  const ExprPtr cast = Cast(value, stored, {zone, policy == "LEGACY", ToString(column)});
  return declared.max_length() > 0 ? CheckLength(cast, declared, column) : cast;
}

void RecordTypeChange(Field& field, const Type& from, const Type& to, const std::string& path) {
  std::string& changes = field.metadata["delta.typeChanges"];
  changes = changes.size() > 2 ? changes.substr(0, changes.size() - 1) + "," : "[";
  changes +=
      fmt::format(R"({{"fromType":"{}","toType":"{}"{}}}])", DeltaTypeName(from), DeltaTypeName(to),
                  path.empty() ? "" : fmt::format(R"(,"fieldPath":"{}")", path));
}

Field EvolveField(Field table, const Type& source, bool by_name, bool widens) {
  const Type current = table.type;
  table.type = EvolveType(table, current, source, "", by_name, widens);
  return table;
}

Type AsNewColumnType(const Type& type) {
  if (!type.is_nested()) return type;
  Schema fields;
  for (const Field& field : type.fields())
    fields.push_back({field.name, AsNewColumnType(field.type), !type.is(kMap) || !fields.empty()});
  return type.WithFields(std::move(fields));
}

Error NeedsEvolution(const std::string& what) {
  return Error("DELTA_METADATA_MISMATCH", fmt::format("The table has no {}.", what),
               "To add it, use WITH SCHEMA EVOLUTION, the option mergeSchema, or "
               "ALTER TABLE ADD COLUMNS.");
}

}  // namespace silt
