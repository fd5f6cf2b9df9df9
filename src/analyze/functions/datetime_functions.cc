#include <fmt/format.h>

#include <cmath>

#include "analyze/cast.h"
#include "analyze/functions/groups.h"
#include "base/text.h"
#include "functions/calendar.h"
#include "functions/datetime_pattern.h"

namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

TimeUnit UnitNamed(Text name) {
  if (const std::optional<TimeUnit> unit = ParseTimeUnit(name)) return *unit;
  throw Error("INVALID_PARAMETER_VALUE.DATETIME_UNIT",
              fmt::format("{} is not a unit of time.", name),
              "Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND.");
}

// Days and longer units move the wall clock, and shorter ones the instant.
int64_t Shift(const Row& row, size_t i, TimeUnit unit, int64_t count) {
  if (count == 0) return row.Int(i);
  return unit <= TimeUnit::kDay ? row.FromLocal(AddUnits(row.Local(i), unit, count))
                                : AddUnits(row.Int(i), unit, count);
}

int64_t AddInterval(const Row& row) {
  if (row.type(1).is(kYearMonthInterval)) return Shift(row, 0, TimeUnit::kMonth, row.Int(1));
  return AddUnits(Shift(row, 0, TimeUnit::kDay, row.Int(1) / kMicrosPerDay), TimeUnit::kMicrosecond,
                  row.Int(1) % kMicrosPerDay);
}

std::optional<int64_t> TruncateTimestamp(Text name, const Row& row) {
  const std::optional<TimeUnit> unit = ParseTimeUnit(name);
  if (!unit) return std::nullopt;
  const int64_t local = row.Local(1);
  return *unit <= TimeUnit::kDay ? row.FromLocal(Truncate(local, *unit))
                                 : row.Int(1) - (local - Truncate(local, *unit));
}

int64_t MakeDate(int64_t year, int64_t month, int64_t day) {
  if (const std::optional<int32_t> days =
          FromCivil({year, static_cast<int>(month), static_cast<int>(day)}))
    return *days;
  throw Error("DATETIME_FIELD_OUT_OF_BOUNDS",
              fmt::format("There is no day {} of month {} in {}.", day, month, year));
}

int64_t MakeTimestamp(const Row& row) {
  const Int128 micros = std::get<Int128>(row[5]);
  if (row.Int(3) < 0 || row.Int(3) > 23 || row.Int(4) < 0 || row.Int(4) > 59 || micros < 0 ||
      micros > kMicrosPerMinute) {
    throw Error("DATETIME_FIELD_OUT_OF_BOUNDS", "The hour, minute or second is out of range.");
  }
  const int64_t local = ToMicros(
      MakeDate(row.Int(0), row.Int(1), row.Int(2)),
      row.Int(3) * kMicrosPerHour + row.Int(4) * kMicrosPerMinute + static_cast<int64_t>(micros));
  return row.size() > 6 ? TimeZone::Named(row.Text(6)).ToInstant(local) : row.FromLocal(local);
}

Error Unparsable(Text text, Text pattern) {
  return Error(
      "CANNOT_PARSE_TIMESTAMP",
      fmt::format("{} does not fit the pattern {}.", QuoteString(text), QuoteString(pattern)),
      "Use try_to_timestamp or try_to_date to get NULL instead.");
}

// to_timestamp, to_date and their try_ forms, with or without a pattern.
ExprPtr BindParse(Call& call) {
  const bool lenient = call.function.starts_with("try_");
  if (call.args.size() == 1 || call.type(0).is_datetime())
    return Cast(call.args[0], call.result, {call.zone(), lenient});
  call.args[0] = call.CastTo(call.args[0], kString);
  return call.Run({[lenient](const Row& row) -> Value {
                    const std::optional<ParsedTimestamp> parsed =
                        DatetimePattern::Of(row.Text(1)).Parse(row.Text(0));
                    if (!parsed && lenient) return {};
                    if (!parsed) throw Unparsable(row.Text(0), row.Text(1));
                    if (row.result_type().is(kTimestampNtz)) return parsed->local;
                    const int64_t instant = parsed->Instant(row.zone());
                    return row.result_type().is(kDate)
                               ? FloorDiv(row.zone().ToLocal(instant), kMicrosPerDay)
                               : instant;
                  }},
                  call.result);
}

ExprPtr BindExtract(Call& call) {
  static const std::pair<const char*, const char*> kFields[] = {
      {"year y years yr yrs", "year"},
      {"yearofweek", "_year_of_week"},
      {"quarter qtr", "quarter"},
      {"month mon mons months", "month"},
      {"week w weeks", "weekofyear"},
      {"day d days", "day"},
      {"dayofweek dow", "dayofweek"},
      {"dayofweek_iso dow_iso", "_iso_weekday"},
      {"doy", "dayofyear"},
      {"hour h hours hr hrs", "hour"},
      {"minute m min mins minutes", "minute"},
      {"second s sec seconds secs", "_exact_second"}};
  const Value field = call.Constant(0);
  if (IsNull(field)) return NullOf(kDouble);
  for (const auto& [names, function] : kFields) {
    if (!IndexIgnoreCase(Split(names, ' '), std::get<std::string>(field))) continue;
    return call.Invoke(call.type(1).is_interval() ? std::string("_interval_") + function : function,
                       {call.args[1]});
  }
  throw Error("INVALID_EXTRACT_FIELD",
              fmt::format("{} cannot be extracted from {}.", std::get<std::string>(field),
                          call.type(1).ToSql()));
}

int64_t TimeOfDay(const Row& row) { return FloorMod(row.Local(0), kMicrosPerDay); }

}  // namespace

std::vector<Function> DatetimeFunctions() {
  const Kernel add_units = Scalar([](Text unit, int64_t count, const Row& row) {
    return Shift(row, 2, UnitNamed(unit), count);
  });
  const Kernel make_timestamp = Scalar([](const Row& row) { return MakeTimestamp(row); });
  return {
      {"year", "date -> int", EngineSql{"year($0)"}},
      {"quarter", "date -> int", EngineSql{"quarter($0)"}},
      {"month", "date -> int", EngineSql{"month($0)"}},
      {"day dayofmonth", "date -> int", EngineSql{"day($0)"}},
      {"dayofyear", "date -> int", Scalar([](int64_t days) { return DayOfYear(days); })},
      {"weekday", "date -> int", Scalar([](int64_t days) { return Weekday(days); })},
      {"dayofweek", "date -> int", Scalar([](int64_t days) { return Weekday(days + 1) + 1; })},
      {"weekofyear", "date -> int", Defined{"(dayofyear(a - weekday(a) + 3) + 6) DIV 7"}},
      {"dayname", "date -> string", Defined{"date_format(a, 'EEE')"}},
      {"monthname", "date -> string", Defined{"date_format(a, 'MMM')"}},
      {"hour", "datetime -> int",
       Scalar([](const Row& row) { return TimeOfDay(row) / kMicrosPerHour; })},
      {"minute", "datetime -> int",
       Scalar([](const Row& row) { return TimeOfDay(row) / kMicrosPerMinute % 60; })},
      {"second", "datetime -> int",
       Scalar([](const Row& row) { return TimeOfDay(row) / kMicrosPerSecond % 60; })},
      {"extract date_part datepart", "string, any -> ?", BindExtract},
      {"_year_of_week", "date -> int", Defined{"year(a - weekday(a) + 3)"}},
      {"_iso_weekday", "date -> int", Defined{"weekday(a) + 1"}},
      {"_exact_second", "datetime -> decimal(8,6)",
       Scalar([](const Row& row) { return Int128{TimeOfDay(row) % kMicrosPerMinute}; })},
      {"_interval_year", "interval year to month -> int",
       Scalar([](int64_t months) { return months / 12; })},
      {"_interval_month", "interval year to month -> tinyint",
       Scalar([](int64_t months) { return months % 12; })},
      {"_interval_day", "interval day to second -> int",
       Scalar([](int64_t micros) { return micros / kMicrosPerDay; })},
      {"_interval_hour", "interval day to second -> tinyint",
       Scalar([](int64_t micros) { return micros / kMicrosPerHour % 24; })},
      {"_interval_minute", "interval day to second -> tinyint",
       Scalar([](int64_t micros) { return micros / kMicrosPerMinute % 60; })},
      {"_interval__exact_second", "interval day to second -> decimal(8,6)",
       Scalar([](int64_t micros) { return Int128{micros % kMicrosPerMinute}; })},

      {"date_add dateadd", "date, int -> date",
       Scalar([](int64_t days, int64_t count) { return CheckedInteger(days + count, kInteger); })},
      {"date_sub", "date, int -> date",
       Scalar([](int64_t days, int64_t count) { return CheckedInteger(days - count, kInteger); })},
      {"datediff date_diff", "date, date -> int",
       Scalar([](int64_t end, int64_t start) { return CheckedInteger(end - start, kInteger); })},
      {"add_months", "date, int -> date",
       Scalar([](int64_t days, int64_t months) { return AddMonths(days, months); })},
      {"timestampadd dateadd date_add", "string, bigint, datetime -> $2", add_units},
      {"timestampdiff datediff date_diff", "string, timestamp, timestamp -> bigint",
       Scalar([](Text unit, const Row& row) {
         return UnitsBetween(row.Local(1), row.Local(2), UnitNamed(unit));
       })},
      {"months_between", "timestamp, timestamp, boolean=true -> double",
       Scalar([](int64_t, int64_t, bool rounds, const Row& row) {
         const double months = MonthsBetween(row.Local(0), row.Local(1));
         return rounds ? std::floor(months * 1e8 + 0.5) / 1e8 : months;
       })},
      {"last_day", "date -> date", Defined{"add_months(trunc(a, 'month'), 1) - 1"}},
      {"next_day", "date, string -> date", Scalar([](int64_t days, Text name) {
         const std::optional<int64_t> weekday = ParseWeekday(name);
         if (!weekday)
           throw Error("ILLEGAL_DAY_OF_WEEK",
                       fmt::format("{} is not a day of the week.", QuoteString(name)));
         return days + 1 + FloorMod(*weekday - Weekday(days + 1), 7);
       })},
      {"trunc", "date, string -> date",
       Scalar([](int64_t days, Text name) -> std::optional<int64_t> {
         const std::optional<TimeUnit> unit = ParseTimeUnit(name);
         if (!unit || *unit > TimeUnit::kWeek) return std::nullopt;
         return Truncate(ToMicros(days), *unit) / kMicrosPerDay;
       })},
      {"date_trunc", "string, timestamp -> timestamp",
       Scalar([](Text unit, const Row& row) { return TruncateTimestamp(unit, row); }).Monotonic()},
      {"_add_interval", "datetime, interval -> $0",
       Scalar([](const Row& row) { return AddInterval(row); })},
      {"_subtract_dates", "date, date -> interval day",
       Scalar([](int64_t end, int64_t start) { return ToMicros(end - start); })},
      {"_subtract_timestamps", "datetime, datetime -> interval day to second",
       Scalar([](const Row& row) {
         return UnitsBetween(row.Local(1), row.Local(0), TimeUnit::kMicrosecond);
       })},

      {"make_date", "int, int, int -> date",
       Scalar([](int64_t year, int64_t month, int64_t day) { return MakeDate(year, month, day); })},
      {"make_timestamp make_timestamp_ltz", "int, int, int, int, int, decimal(16,6) -> timestamp",
       make_timestamp},
      {"make_timestamp make_timestamp_ltz",
       "int, int, int, int, int, decimal(16,6), string -> timestamp", make_timestamp},
      {"make_timestamp_ntz", "int, int, int, int, int, decimal(16,6) -> timestamp_ntz",
       make_timestamp},
      {"make_ym_interval", "int=0, int=0 -> interval year to month",
       Defined{"CAST(12 * a + b AS INTERVAL MONTH)"}},
      {"make_dt_interval", "int=0, int=0, int=0, decimal(18,6)=0 -> interval day to second",
       Defined{"CAST(86400L * a + 3600L * b + 60L * c + d AS INTERVAL SECOND)"}},
      {"to_date try_to_date", "any -> date", BindParse},
      {"to_date try_to_date", "any, string -> date", BindParse},
      {"to_timestamp try_to_timestamp to_timestamp_ltz", "any -> timestamp", BindParse},
      {"to_timestamp try_to_timestamp to_timestamp_ltz", "any, string -> timestamp", BindParse},
      {"to_timestamp_ntz", "any -> timestamp_ntz", BindParse},
      {"to_timestamp_ntz", "any, string -> timestamp_ntz", BindParse},
      {"date_format", "timestamp, string -> string",
       Scalar([](int64_t instant, Text pattern, const Row& row) {
         return DatetimePattern::Of(pattern).Format(instant, row.zone());
       })},

      {"unix_timestamp", "-> bigint", Defined{"unix_seconds(now())"}},
      {"unix_timestamp to_unix_timestamp", "any, string='yyyy-MM-dd HH:mm:ss' -> bigint",
       Defined{"unix_micros(to_timestamp(a, b)) DIV 1000000"}},
      {"from_unixtime", "bigint, string='yyyy-MM-dd HH:mm:ss' -> string",
       Defined{"date_format(timestamp_seconds(a), b)"}},
      {"unix_date", "date -> int", Scalar([](int64_t days) { return days; })},
      {"date_from_unix_date", "int -> date", Scalar([](int64_t days) { return days; })},
      {"unix_seconds", "timestamp -> bigint",
       Scalar([](int64_t micros) { return FloorDiv(micros, kMicrosPerSecond); })},
      {"unix_millis", "timestamp -> bigint",
       Scalar([](int64_t micros) { return FloorDiv(micros, 1000); })},
      {"unix_micros", "timestamp -> bigint", Scalar([](int64_t micros) { return micros; })},
      {"timestamp_seconds", "numeric -> timestamp", Defined{"a"}},
      {"timestamp_millis", "integral -> timestamp", Defined{"timestamp_micros(1000L * a)"}},
      {"timestamp_micros", "integral -> timestamp", Scalar([](int64_t micros) { return micros; })},
      {"from_utc_timestamp", "timestamp, string -> timestamp",
       Scalar([](int64_t instant, Text zone) { return TimeZone::Named(zone).ToLocal(instant); })},
      {"to_utc_timestamp", "timestamp, string -> timestamp",
       Scalar([](int64_t local, Text zone) { return TimeZone::Named(zone).ToInstant(local); })},
      {"convert_timezone", "string, timestamp_ntz -> timestamp_ntz",
       Defined{"convert_timezone(current_timezone(), a, b)"}},
      {"convert_timezone", "string, string, timestamp_ntz -> timestamp_ntz",
       Scalar([](Text from, Text to, int64_t local) {
         return TimeZone::Named(to).ToLocal(TimeZone::Named(from).ToInstant(local));
       })},
  };
}

}  // namespace silt
