#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/datetime.h"
#include "schema/value.h"

namespace silt {

// What Spark's CAST(value AS STRING) gives for a value that is not NULL.
std::string FormatValue(const Value& value, const Type& type, const TimeZone& zone = {});

// The same for any element of an array in the layout that ToArrow gives, nested ones included:
// [1, null], {a -> 1}, {1, x}. A NULL is "null".
std::string FormatElement(const arrow::Array& array, int64_t row, const Type& type,
                          const TimeZone& zone = {});

// What Spark's CAST(text AS type) gives in ANSI mode, or nothing where that fails.
std::optional<Value> ParseValue(std::string_view text, const Type& type, const TimeZone& zone = {});

// The same for integers, decimals of up to 18 digits, dates and timestamps, without the cost of a
// Value.
std::optional<int64_t> ParseWholeValue(std::string_view text, const Type& type,
                                       const TimeZone& zone);

int64_t LargestIntegral(TypeKind kind);
// Whether an integer is within the range of an integral type.
bool FitsIntegral(Int128 number, TypeKind kind);

}  // namespace silt
