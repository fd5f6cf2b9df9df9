#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/datetime.h"

// Calendar arithmetic on days and on local timestamps.
namespace silt {

enum class TimeUnit {
  kYear,
  kQuarter,
  kMonth,
  kWeek,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond
};

// Takes Spark's abbreviations too, in any case: YYYY, MM, DD.
std::optional<TimeUnit> ParseTimeUnit(std::string_view name);

// Monday is 0.
inline int64_t Weekday(int64_t days) { return FloorMod(days + 3, 7); }
std::optional<int64_t> ParseWeekday(std::string_view name);
int64_t DayOfYear(int64_t days);

// The day of the month stays, unless the new month is too short. These throw DATETIME_OVERFLOW.
int64_t AddMonths(int64_t days, int64_t months);
int64_t AddUnits(int64_t local, TimeUnit unit, int64_t count);
int64_t ToMicros(int64_t days, int64_t time_of_day = 0);

int64_t Truncate(int64_t local, TimeUnit unit);
// Whole units from `start` to `end`.
int64_t UnitsBetween(int64_t start, int64_t end, TimeUnit unit);
// With a fraction that counts 31 days to the month.
double MonthsBetween(int64_t later, int64_t earlier);

}  // namespace silt
