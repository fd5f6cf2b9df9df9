#pragma once

#include <optional>
#include <string>

#include "schema/type.h"

namespace silt {

// How a table's logical columns are found in its files: the delta.columnMapping.mode property.
enum class ColumnMappingMode { kNone, kName, kId };

inline constexpr std::string_view kPhysicalNameKey = "delta.columnMapping.physicalName";
inline constexpr std::string_view kFieldIdKey = "delta.columnMapping.id";

// The name that data files, statistics and partition values use for `field`.
std::string PhysicalName(const Field& field, ColumnMappingMode mode);
std::optional<int64_t> FieldId(const Field& field);

// `schema` with physical names at every depth. Metadata, and so the field ids, stay.
Schema PhysicalSchema(const Schema& schema, ColumnMappingMode mode);

// Gives an id above `max_id`, which it advances, and a physical name to each field that has none.
// A table that is turning mapping on must `keep_names`, since its files already use them.
Schema AssignColumnMapping(const Schema& schema, int64_t& max_id, bool keep_names);

// Gives the fields of `schema` the ids and physical names that those of the same name and type have
// in `replaced`.
Schema InheritColumnMapping(Schema schema, const Schema& replaced);

}  // namespace silt
