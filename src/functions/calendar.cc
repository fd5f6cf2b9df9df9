#include "functions/calendar.h"

#include <algorithm>
#include <map>

#include "base/decimal.h"
#include "base/text.h"
#include "silt/error.h"

namespace silt {
namespace {

using enum TimeUnit;

Error Overflow() { return Error("DATETIME_OVERFLOW", "The date or time is out of range."); }

int64_t InRange(Int128 micros) {
  if (micros < INT64_MIN || micros > INT64_MAX) throw Overflow();
  return static_cast<int64_t>(micros);
}

// In months up to kMonth, and in microseconds from there on.
int64_t SizeOf(TimeUnit unit) {
  static constexpr int64_t kSizes[] = {12,
                                       3,
                                       1,
                                       7 * kMicrosPerDay,
                                       kMicrosPerDay,
                                       kMicrosPerHour,
                                       kMicrosPerMinute,
                                       kMicrosPerSecond,
                                       1000,
                                       1};
  return kSizes[static_cast<int>(unit)];
}

CivilDate DateOf(int64_t local) { return ToCivil(FloorDiv(local, kMicrosPerDay)); }
int64_t MonthNumber(const CivilDate& date) { return date.year * 12 + date.month - 1; }

}  // namespace

std::optional<TimeUnit> ParseTimeUnit(std::string_view name) {
  static const std::map<std::string, TimeUnit> kUnits = {{"year", kYear},
                                                         {"yyyy", kYear},
                                                         {"yy", kYear},
                                                         {"quarter", kQuarter},
                                                         {"month", kMonth},
                                                         {"mm", kMonth},
                                                         {"mon", kMonth},
                                                         {"week", kWeek},
                                                         {"day", kDay},
                                                         {"dd", kDay},
                                                         {"dayofyear", kDay},
                                                         {"hour", kHour},
                                                         {"minute", kMinute},
                                                         {"second", kSecond},
                                                         {"millisecond", kMillisecond},
                                                         {"microsecond", kMicrosecond}};
  const auto unit = kUnits.find(ToLower(name));
  return unit == kUnits.end() ? std::nullopt : std::optional(unit->second);
}

std::optional<int64_t> ParseWeekday(std::string_view name) {
  int64_t weekday = 0;
  for (const std::string_view day :
       {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
    if (EqualsIgnoreCase(name,
                         name.size() == 2 || name.size() == 3 ? day.substr(0, name.size()) : day))
      return weekday;
    ++weekday;
  }
  return std::nullopt;
}

int64_t DayOfYear(int64_t days) {
  return days - FromCivil({ToCivil(days).year, 1, 1}).value_or(days) + 1;
}

int64_t AddMonths(int64_t days, int64_t months) {
  if (!std::in_range<int32_t>(months)) throw Overflow();
  const CivilDate date = ToCivil(days);
  const int64_t year = FloorDiv(MonthNumber(date) + months, 12);
  const int month = static_cast<int>(FloorMod(MonthNumber(date) + months, 12)) + 1;
  const std::optional<int32_t> result =
      FromCivil({year, month, std::min(date.day, DaysInMonth(year, month))});
  if (!result) throw Overflow();
  return *result;
}

int64_t AddUnits(int64_t local, TimeUnit unit, int64_t count) {
  if (unit > kMonth) return InRange(local + Int128{count} * SizeOf(unit));
  return ToMicros(AddMonths(FloorDiv(local, kMicrosPerDay), InRange(Int128{count} * SizeOf(unit))),
                  FloorMod(local, kMicrosPerDay));
}

int64_t ToMicros(int64_t days, int64_t time_of_day) {
  return InRange(Int128{days} * kMicrosPerDay + time_of_day);
}

int64_t Truncate(int64_t local, TimeUnit unit) {
  const int64_t days = FloorDiv(local, kMicrosPerDay);
  if (unit == kWeek) return ToMicros(days - Weekday(days));
  if (unit > kWeek) return local - FloorMod(local, SizeOf(unit));
  const CivilDate date = ToCivil(days);
  return ToMicros(
      FromCivil({date.year, date.month - static_cast<int>((date.month - 1) % SizeOf(unit)), 1})
          .value());
}

int64_t UnitsBetween(int64_t start, int64_t end, TimeUnit unit) {
  if (unit > kMonth) return InRange((Int128{end} - start) / SizeOf(unit));
  // As in Java, the last day counts only if it is whole, and then days of the month are compared.
  const int64_t whole_days = InRange(Int128{end} - start) / kMicrosPerDay;
  const CivilDate first = DateOf(start);
  const CivilDate last = ToCivil(FloorDiv(start, kMicrosPerDay) + whole_days);
  const int64_t months =
      ((MonthNumber(last) - MonthNumber(first)) * 32 + last.day - first.day) / 32;
  return months / SizeOf(unit);
}

double MonthsBetween(int64_t later, int64_t earlier) {
  const CivilDate a = DateOf(later);
  const CivilDate b = DateOf(earlier);
  const auto months = static_cast<double>(MonthNumber(a) - MonthNumber(b));
  if (a.day == b.day ||
      (a.day == DaysInMonth(a.year, a.month) && b.day == DaysInMonth(b.year, b.month)))
    return months;
  const int64_t seconds = (a.day - b.day) * 86'400 +
                          FloorMod(later, kMicrosPerDay) / kMicrosPerSecond -
                          FloorMod(earlier, kMicrosPerDay) / kMicrosPerSecond;
  return months + static_cast<double>(seconds) / (31 * 86'400);
}

}  // namespace silt
