#pragma once

#include <arrow/type_fwd.h>

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "base/decimal.h"
#include "schema/type.h"

namespace silt {

// One value of a type that is not nested. The type travels beside it and says which form it has:
//   monostate  NULL
//   bool       BOOLEAN
//   int64_t    integers; DATE in days; timestamps in microseconds; intervals in months or
//   microseconds double     FLOAT and DOUBLE Int128     DECIMAL, unscaled string     STRING and
//   BINARY
using Value = std::variant<std::monostate, bool, int64_t, double, Int128, std::string>;

inline bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }

// Spark's order for two values of one type: NULL first, NaN last and equal to itself, -0.0 equal
// to 0.0, strings by their bytes.
std::weak_ordering CompareValues(const Value& a, const Value& b);

// Reads an array that has the layout ToArrow gives.
Value ValueAt(const arrow::Array& array, int64_t row);

// Appends to a builder of that layout.
void AppendValue(const Value& value, arrow::ArrayBuilder& builder);
std::shared_ptr<arrow::Array> ToArrowArray(std::span<const Value> values, const Type& type);

}  // namespace silt
