#include "schema/interval_text.h"

#include <fmt/format.h>

#include "base/datetime.h"
#include "base/decimal.h"
#include "base/text.h"

namespace silt {
namespace {

using enum IntervalUnit;

IntervalUnit Next(IntervalUnit unit) {
  return static_cast<IntervalUnit>(static_cast<int>(unit) + 1);
}

char SeparatorBefore(IntervalUnit unit) {
  return unit == kMonth ? '-' : (unit == kHour ? ' ' : ':');
}

std::string UnitsOf(const Type& type) { return type.ToSql().substr(std::size("INTERVAL")); }

}  // namespace

int64_t UnitSize(IntervalUnit unit) {
  static constexpr int64_t kSizes[] = {
      12, 1, kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond};
  return kSizes[static_cast<int>(unit)];
}

std::string FormatInterval(int64_t amount, const Type& type) {
  std::string text = amount < 0 ? "-" : "";
  Int128 rest = amount < 0 ? -Int128{amount} : amount;
  for (IntervalUnit unit = type.first_unit(); unit <= type.last_unit(); unit = Next(unit)) {
    if (unit != type.first_unit()) text += SeparatorBefore(unit);
    text += fmt::format("{:0{}}", rest / UnitSize(unit), unit >= kHour ? 2 : 1);
    rest %= UnitSize(unit);
  }
  if (type.last_unit() == kSecond && rest != 0) {
    text += fmt::format(".{:06}", rest);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return fmt::format("INTERVAL '{}' {}", text, UnitsOf(type));
}

std::optional<int64_t> ParseInterval(std::string_view text, const Type& type) {
  if (const std::vector<std::string> parts = Split(text, '\''); parts.size() == 3) {
    if (!EqualsIgnoreCase(Trim(parts[0]), "INTERVAL")) return std::nullopt;
    if (!EqualsIgnoreCase(Trim(parts[2]), UnitsOf(type))) return std::nullopt;
    return ParseInterval(parts[1], type);
  }
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  Int128 amount = 0;
  for (IntervalUnit unit = type.first_unit(); unit <= type.last_unit(); unit = Next(unit)) {
    const size_t end =
        unit == type.last_unit() ? text.size() : text.find(SeparatorBefore(Next(unit)));
    if (end == text.npos) return std::nullopt;
    const std::string_view number = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    if (number.find_first_not_of(unit == kSecond ? "0123456789." : "0123456789") != text.npos)
      return {};
    // Nine fractional digits are read, and cut to six.
    const std::optional<Int128> billionths = ParseDecimal(number, 26, 9);
    if (!billionths) return std::nullopt;
    const Int128 part = *billionths * UnitSize(unit) / PowerOfTen(9);
    const auto larger = static_cast<IntervalUnit>(static_cast<int>(unit) - 1);
    if (unit != type.first_unit() && part >= UnitSize(larger)) return std::nullopt;
    amount += negative ? -part : part;
  }
  const Int128 limit = Int128{1} << (type.is(TypeKind::kYearMonthInterval) ? 31 : 63);
  if (amount < -limit || amount >= limit) return std::nullopt;
  return static_cast<int64_t>(amount);
}

}  // namespace silt
