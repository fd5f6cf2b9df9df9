#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace silt {

// A decimal is its unscaled digits; its type says where the point is.
using Int128 = __int128;

inline constexpr int kMaxDecimalPrecision = 38;
// Every number of this many digits fits, exactly.
inline constexpr int kDigitsInDouble = 15;
inline constexpr int kDigitsInLong = 18;

// For exponents from 0 to 38.
Int128 PowerOfTen(int exponent);

inline bool FitsPrecision(Int128 unscaled, int precision) {
  return unscaled < PowerOfTen(precision) && unscaled > -PowerOfTen(precision);
}

// Whether `text` is a sign, digits with at most one point, and an exponent, as in -1.5E+3.
bool IsDecimalText(std::string_view text);

// Reads such text exactly and rounds it half up to `scale`. Nothing if it is malformed or needs
// more than `precision` digits.
std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale);

// Plain notation with exactly `scale` fractional digits.
std::string FormatDecimal(Int128 unscaled, int scale);

// Moves the point, rounding half up. Nothing if the result needs more than `precision` digits.
std::optional<Int128> RescaleDecimal(Int128 unscaled, int from_scale, int precision, int scale);

}  // namespace silt
