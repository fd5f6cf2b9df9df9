#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Dates are days since 1970-01-01 and timestamps are microseconds since its midnight, both in the
// proleptic Gregorian calendar. A "local" timestamp is a wall-clock reading, in no zone.

namespace silt {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// For positive divisors.
constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0); }
constexpr int64_t FloorMod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

int64_t NowMicros();
inline int64_t NowMillis() { return NowMicros() / 1000; }

struct CivilDate {
  int64_t year;
  int month;
  int day;
};

CivilDate ToCivil(int64_t days);
// Nothing if there is no such day.
std::optional<int32_t> FromCivil(CivilDate date);
int DaysInMonth(int64_t year, int month);

// A region such as Asia/Shanghai or a fixed offset. Cheap to copy.
class TimeZone {
 public:
  TimeZone() = default;  // UTC
  static std::optional<TimeZone> Find(std::string_view name);
  // Throws INVALID_TIMEZONE.
  static TimeZone Named(std::string_view name);

  bool is_utc() const { return region_ == nullptr && offset_ == 0; }
  // The region's name, "UTC", or an offset such as "+08:00".
  std::string name() const;

  int64_t OffsetAt(int64_t instant) const;
  int64_t ToLocal(int64_t instant) const { return instant + OffsetAt(instant); }
  // A repeated reading is its earlier instant, and a skipped one moves forward, as in Java.
  int64_t ToInstant(int64_t local) const;

 private:
  const std::chrono::time_zone* region_ = nullptr;
  int64_t offset_ = 0;
};

// Reads what Spark's cast from string does: yyyy[-m[-d]], then anything after a space or T.
std::optional<int32_t> ParseDate(std::string_view text);

struct ParsedTimestamp {
  int64_t local;
  std::optional<TimeZone> zone;

  int64_t Instant(const TimeZone& fallback) const {
    return zone.value_or(fallback).ToInstant(local);
  }
};

// Likewise: a date, then optionally a space or T, h[:m[:s[.fraction]]] and a zone.
std::optional<ParsedTimestamp> ParseTimestamp(std::string_view text);

// 2025-03-01
std::string FormatDate(int64_t days);
// 2025-03-01 08:00:00.25: the fraction has no trailing zeros.
std::string FormatTimestamp(int64_t local);
// 2025-03-01T08:00:00.250: the fraction is cut to `fraction_digits`, from 1 to 6.
std::string FormatIsoTimestamp(int64_t local, int fraction_digits);

}  // namespace silt
