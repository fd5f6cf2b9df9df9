#include "schema/column_mapping.h"

#include <fmt/format.h>

#include <unordered_map>

#include "base/uuid.h"
#include "silt/error.h"

namespace silt {
namespace {

// Applies `change` to each struct field, outer ones first.
Type MapStructFields(const Type& type, const auto& change) {
  if (!type.is_nested()) return type;
  Schema fields = type.fields();
  for (Field& field : fields) {
    if (type.is(TypeKind::kStruct)) change(field);
    field.type = MapStructFields(field.type, change);
  }
  return type.WithFields(std::move(fields));
}

}  // namespace

std::string PhysicalName(const Field& field, ColumnMappingMode mode) {
  if (mode == ColumnMappingMode::kNone) return field.name;
  if (std::optional<std::string> name = field.StringMetadata(kPhysicalNameKey)) return *name;
  throw Error(
      "DELTA_INVALID_SCHEMA",
      fmt::format("The table uses column mapping, but {} has no physical name.", field.name));
}

std::optional<int64_t> FieldId(const Field& field) { return field.IntMetadata(kFieldIdKey); }

Schema PhysicalSchema(const Schema& schema, ColumnMappingMode mode) {
  if (mode == ColumnMappingMode::kNone) return schema;
  const auto rename = [&](Field& field) { field.name = PhysicalName(field, mode); };
  return MapStructFields(Type::Struct(schema), rename).fields();
}

Schema AssignColumnMapping(const Schema& schema, int64_t& max_id, bool keep_names) {
  const auto assign = [&](Field& field) {
    if (!FieldId(field)) field.metadata[std::string(kFieldIdKey)] = std::to_string(++max_id);
    if (!field.metadata.contains(kPhysicalNameKey)) {
      field.SetStringMetadata(kPhysicalNameKey, keep_names ? field.name : "col-" + RandomUuid());
    }
  };
  return MapStructFields(Type::Struct(schema), assign).fields();
}

Schema InheritColumnMapping(Schema schema, const Schema& replaced) {
  std::unordered_map<std::string_view, const Field*> by_name;
  for (const Field& field : replaced) by_name.emplace(field.name, &field);
  for (Field& field : schema) {
    const auto found = by_name.find(field.name);
    if (found == by_name.end() || found->second->type != field.type) continue;
    const Field& earlier = *found->second;
    for (const std::string_view key : {kFieldIdKey, kPhysicalNameKey}) {
      if (const auto entry = earlier.metadata.find(key); entry != earlier.metadata.end())
        field.metadata.insert(*entry);
    }
    if (field.type.is_nested())
      field.type =
          field.type.WithFields(InheritColumnMapping(field.type.fields(), earlier.type.fields()));
  }
  return schema;
}

}  // namespace silt
