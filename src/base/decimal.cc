#include "base/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace silt {
namespace {

struct DecimalText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

std::optional<DecimalText> SplitDecimal(std::string_view text) {
  const auto take = [&](char c) { return text.starts_with(c) && (text.remove_prefix(1), true); };
  const auto take_sign = [&] { return take('-') || (take('+'), false); };
  const auto take_digits = [&] {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
    text.remove_prefix(digits.size());
    return digits;
  };
  DecimalText parts;
  parts.negative = take_sign();
  parts.whole = take_digits();
  if (take('.')) parts.fraction = take_digits();
  if (parts.whole.empty() && parts.fraction.empty()) return std::nullopt;
  if (take('e') || take('E')) {
    const bool negative = take_sign();
    const std::optional<int32_t> exponent = ParseNumber<int32_t>(take_digits());
    if (!exponent) return std::nullopt;
    parts.exponent = negative ? -*exponent : *exponent;
  }
  if (!text.empty()) return std::nullopt;
  return parts;
}

// The unscaled value of digits and a point, if it needs no rounding and has few digits. Most do.
std::optional<int64_t> ParsePlainDecimal(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative);
  if (text.empty() || !IsDigit(text[0]) || text.size() + scale > kDigitsInLong) return std::nullopt;
  int64_t unscaled = 0;
  bool in_fraction = false;
  for (const char c : text) {
    if (IsDigit(c)) {
      unscaled = unscaled * 10 + (c - '0');
      scale -= in_fraction;
    } else if (c != '.' || std::exchange(in_fraction, true)) {
      return std::nullopt;
    }
  }
  if (scale < 0) return std::nullopt;
  return (negative ? -unscaled : unscaled) * static_cast<int64_t>(PowerOfTen(scale));
}

}  // namespace

Int128 PowerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, kMaxDecimalPrecision + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers[exponent];
}

bool IsDecimalText(std::string_view text) { return SplitDecimal(text).has_value(); }

std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale) {
  if (const std::optional<int64_t> plain = ParsePlainDecimal(text, scale))
    return FitsPrecision(*plain, precision) ? std::optional<Int128>(*plain) : std::nullopt;
  const std::optional<DecimalText> parts = SplitDecimal(text);
  if (!parts) return std::nullopt;
  const int64_t whole_digits = std::ssize(parts->whole);
  const int64_t digits = whole_digits + std::ssize(parts->fraction);
  const auto digit = [&](int64_t i) {
    if (i < 0 || i >= digits) return 0;
    return (i < whole_digits ? parts->whole[i] : parts->fraction[i - whole_digits]) - '0';
  };
  const int64_t kept = whole_digits + parts->exponent + scale;
  Int128 unscaled = 0;
  for (int64_t i = 0; i < kept && (i < digits || unscaled != 0); ++i) {
    if (unscaled >= PowerOfTen(precision - 1)) return std::nullopt;
    unscaled = unscaled * 10 + digit(i);
  }
  if (digit(kept) >= 5) ++unscaled;
  if (!FitsPrecision(unscaled, precision)) return std::nullopt;
  return parts->negative ? -unscaled : unscaled;
}

std::string FormatDecimal(Int128 unscaled, int scale) {
  const auto narrow = static_cast<int64_t>(unscaled);
  std::string text = narrow == unscaled ? fmt::to_string(narrow) : fmt::to_string(unscaled);
  const int sign = unscaled < 0 ? 1 : 0;
  if (const int missing = scale + 1 + sign - static_cast<int>(text.size()); missing > 0)
    text.insert(sign, missing, '0');
  if (scale > 0) text.insert(text.size() - scale, ".");
  return text;
}

std::optional<Int128> RescaleDecimal(Int128 unscaled, int from_scale, int precision, int scale) {
  if (scale >= from_scale) {
    if (!FitsPrecision(unscaled, std::max(precision - (scale - from_scale), 0)))
      return std::nullopt;
    return unscaled * PowerOfTen(scale - from_scale);
  }
  const Int128 divisor = PowerOfTen(from_scale - scale);
  const Int128 rounded = (unscaled + (unscaled < 0 ? -divisor : divisor) / 2) / divisor;
  return FitsPrecision(rounded, precision) ? std::optional(rounded) : std::nullopt;
}

}  // namespace silt
