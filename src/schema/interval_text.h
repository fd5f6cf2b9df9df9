#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/type.h"

namespace silt {

// Months in a year-month unit, microseconds in a day-time unit.
int64_t UnitSize(IntervalUnit unit);

// INTERVAL '1 02:03' DAY TO MINUTE
std::string FormatInterval(int64_t amount, const Type& type);

// Reads that form, or only the part in quotes.
std::optional<int64_t> ParseInterval(std::string_view text, const Type& type);

}  // namespace silt
