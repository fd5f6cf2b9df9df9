#pragma once

#include "functions/kernel.h"

namespace silt {

enum class Arithmetic {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kIntegerDivide,
  kRemainder,
  kPositiveRemainder
};

// Spark's ANSI arithmetic on a row's two numbers. They have one kind of type, though decimals may
// differ in scale. Throws on overflow and on division by zero.
Value Calculate(Arithmetic operation, const Row& row);

enum class Rounding { kHalfUp, kHalfEven, kFloor, kCeiling };

// Rounds a row's first number to `places` fractional digits, which may be negative.
Value Round(const Row& row, int64_t places, Rounding rounding);

// An interval times a number, or divided by it, rounded half up.
int64_t ScaleInterval(const Row& row, bool divide);

}  // namespace silt
