#pragma once

#include <string>
#include <string_view>

#include "schema/type.h"

namespace silt {

// Reads a metaData action's schemaString. Throws DELTA_INVALID_SCHEMA for malformed text and
// DELTA_UNSUPPORTED_DATA_TYPES for a type that Silt lacks.
Schema ParseSchemaJson(std::string_view json);
std::string ToSchemaJson(const Schema& schema);

// The protocol's name of a primitive type, such as "long" or "decimal(10,2)".
std::optional<Type> ParseDeltaTypeName(std::string_view name);
std::string DeltaTypeName(const Type& type);

}  // namespace silt
