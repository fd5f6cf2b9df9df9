#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/datetime.h"
#include "base/decimal.h"
#include "parquet/hot_loop.h"
#include "parquet/pod_vector.h"

// Reads numbers and dates as programs write them, eight digits at a time. Each function gives
// nothing for any other form, and may read kPadding bytes past its text.
namespace silt {

// From 1 to 8 of them.
SILT_HOT_LOOP std::optional<uint64_t> FewDigits(uint64_t characters, size_t count) {
  uint64_t digits = (characters ^ 0x3030303030303030) << (64 - 8 * count);
  if ((((digits + 0x7676767676767676) | digits) & 0x8080808080808080) != 0) return std::nullopt;
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return (digits * 10'000 + (digits >> 32)) & 0xFFFFFFFF;
}

SILT_HOT_LOOP std::optional<uint64_t> Digits(std::string_view text) {
  if (text.empty() || text.size() > 16) return std::nullopt;
  if (text.size() <= 8) return FewDigits(Load<uint64_t>(text.data()), text.size());
  const std::optional<uint64_t> high = FewDigits(Load<uint64_t>(text.data()), text.size() - 8);
  const std::optional<uint64_t> low = FewDigits(Load<uint64_t>(&text[text.size() - 8]), 8);
  return high && low ? std::optional(*high * 100'000'000 + *low) : std::nullopt;
}

// Integers, or decimals with every digit of their scale, without leading zeros.
struct UsualNumber {
  // Unscaled.
  SILT_HOT_LOOP std::optional<int64_t> operator()(std::string_view text) const {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative);
    std::optional<uint64_t> fraction = 0;
    if (scale > 0) {
      if (text.size() <= scale || text[text.size() - scale - 1] != separator) return std::nullopt;
      fraction = Digits(text.substr(text.size() - scale));
      text.remove_suffix(scale + 1);
    }
    const std::optional<uint64_t> whole = Digits(text);
    if (!whole || !fraction || *whole > most_whole || (text[0] == '0' && text.size() > 1))
      return std::nullopt;
    const auto magnitude = static_cast<int64_t>(*whole * unit + *fraction);
    return negative ? -magnitude : magnitude;
  }

  // The largest part before the separator.
  uint64_t most_whole;
  size_t scale = 0;
  uint64_t unit = 1;
  char separator = '.';
};

// Up to 15 digits around a separator. Dividing two exact doubles rounds once, as parsing does.
SILT_HOT_LOOP std::optional<double> UsualDouble(std::string_view text, char separator) {
  static constexpr std::array<uint64_t, kDigitsInDouble> kUnits = [] {
    std::array<uint64_t, kDigitsInDouble> units{1};
    for (size_t i = 1; i < units.size(); ++i) units[i] = 10 * units[i - 1];
    return units;
  }();
  if (text.size() > kDigitsInDouble) return std::nullopt;
  const size_t whole = std::ranges::find(text, separator) - text.begin();
  const size_t scale = whole < text.size() ? text.size() - whole - 1 : 0;
  const std::optional<int64_t> unscaled =
      UsualNumber{UINT64_MAX, scale, kUnits[scale], separator}(text);
  // Zero may have a sign.
  if (!unscaled || (*unscaled == 0 && text[0] == '-')) return std::nullopt;
  return static_cast<double>(*unscaled) / static_cast<double>(kUnits[scale]);
}

// 2025-03-01, in the years that most data has.
class UsualDate {
 public:
  UsualDate() {
    for (int i = 0; i <= kMonths; ++i)
      month_starts_[i] = *FromCivil({kFirstYear + i / 12, 1 + i % 12, 1});
  }

  SILT_HOT_LOOP std::optional<int64_t> operator()(std::string_view text) const {
    if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
    const uint64_t characters = Load<uint32_t>(text.data()) |
                                uint64_t{Load<uint16_t>(&text[5])} << 32 |
                                uint64_t{Load<uint16_t>(&text[8])} << 48;
    const auto digits = static_cast<uint32_t>(FewDigits(characters, 8).value_or(0));
    // Each counts from 0, and wraps around if it is too small.
    const uint32_t year = digits / 10'000 - kFirstYear;
    const uint32_t month = digits / 100 % 100 - 1;
    const uint32_t day = digits % 100 - 1;
    if (year >= kMonths / 12 || month >= 12) return std::nullopt;
    const int64_t days = month_starts_[12 * year + month] + int64_t{day};
    return days < month_starts_[12 * year + month + 1] ? std::optional(days) : std::nullopt;
  }

 private:
  static constexpr int kFirstYear = 1900;
  static constexpr int kMonths = 200 * 12;

  std::array<int32_t, kMonths + 1> month_starts_;
};

}  // namespace silt
