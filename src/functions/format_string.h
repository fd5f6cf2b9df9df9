#pragma once

#include <string>

#include "functions/kernel.h"

namespace silt {

// Java's String.format of a row's first value with its others, for the conversions s, d, x, o, f, e
// and b.
std::string FormatString(const Row& row);

// A number with `places` fractional digits, rounded half to even, in groups of three.
std::optional<std::string> FormatNumber(const Row& row, int64_t places);

}  // namespace silt
