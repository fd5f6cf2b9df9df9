#pragma once

#include <optional>
#include <string>

#include "functions/kernel.h"

namespace silt {

// Spark's ANSI cast of a value that is neither NULL nor nested. Nothing if it is malformed or out
// of range.
std::optional<Value> CastValue(const ValueView& value, const Type& from, const Type& to,
                               const TimeZone& zone);

// Why such a cast failed. `column` is the one being stored, or empty.
Error CastError(const ValueView& value, const Type& from, const Type& to, const TimeZone& zone,
                const std::string& column);

}  // namespace silt
