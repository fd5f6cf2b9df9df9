#include "functions/cast_value.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "schema/interval_text.h"
#include "schema/value_text.h"

namespace silt {
namespace {

using enum TypeKind;

std::optional<Value> ToIntegral(Int128 number, TypeKind kind) {
  if (!FitsIntegral(number, kind)) return std::nullopt;
  return static_cast<int64_t>(number);
}

std::optional<Value> ToInterval(Int128 amount, const Type& to) {
  return ToIntegral(amount, to.is(kYearMonthInterval) ? kInteger : kLong);
}

double ToDouble(Int128 unscaled, int scale) {
  // Dividing two exact doubles rounds once, as parsing the digits does.
  constexpr Int128 kExactLimit = Int128{1} << 53;
  if (scale <= 22 && unscaled > -kExactLimit && unscaled < kExactLimit) {
    return static_cast<double>(static_cast<int64_t>(unscaled)) /
           static_cast<double>(PowerOfTen(scale));
  }
  return ParseNumber<double>(FormatDecimal(unscaled, scale)).value();
}

// From an integer, which has scale 0, or a decimal.
std::optional<Value> FromExact(Int128 unscaled, int scale, const Type& to) {
  if (to.is_integral())
    return ToIntegral(scale == 0 ? unscaled : unscaled / PowerOfTen(scale), to.kind());
  if (to.is_interval()) {
    const std::optional<Int128> millionths = RescaleDecimal(unscaled, scale, 26, 6);
    if (!millionths) return std::nullopt;
    return ToInterval(RescaleDecimal(*millionths * UnitSize(to.last_unit()), 6, 38, 0).value(), to);
  }
  switch (to.kind()) {
    case kBoolean:
      return unscaled != 0;
    case kDecimal:
      return RescaleDecimal(unscaled, scale, to.precision(), to.scale());
    case kFloat:
      return double{ParseNumber<float>(FormatDecimal(unscaled, scale)).value()};
    case kDouble:
      return ToDouble(unscaled, scale);
    default:
      break;
  }
  if (scale > 6) return ToIntegral(unscaled / PowerOfTen(scale - 6), kLong);
  const std::optional<Int128> micros = RescaleDecimal(unscaled, scale, 38, 6);
  return micros ? ToIntegral(*micros, kLong) : std::nullopt;
}

std::optional<Value> FromFloating(double number, const Type& to) {
  if (to.is(kBoolean)) return number != 0;
  if (to.is_floating()) return to.is(kFloat) ? double{static_cast<float>(number)} : number;
  if (to.is(kDecimal) && !std::isfinite(number)) return Value();
  if (to.is(kDecimal)) return ParseDecimal(fmt::format("{}", number), to.precision(), to.scale());
  if (to.is(kTimestamp)) number *= kMicrosPerSecond;
  if (!(std::abs(number) <= 0x1p63)) return std::nullopt;
  // 2^63 is what the largest BIGINT becomes as a double, so it casts back to that.
  return ToIntegral(std::min<Int128>(static_cast<Int128>(number), INT64_MAX),
                    to.is(kTimestamp) ? kLong : to.kind());
}

std::optional<Value> FromDatetime(int64_t number, const Type& from, const Type& to,
                                  const TimeZone& zone) {
  if (to.is_integral()) return ToIntegral(FloorDiv(number, kMicrosPerSecond), to.kind());
  if (to.is_numeric()) return FromExact(number, 6, to);
  int64_t local = from.is(kTimestamp) ? zone.ToLocal(number) : number;
  if (from.is(kDate) && __builtin_mul_overflow(number, kMicrosPerDay, &local)) return std::nullopt;
  if (to.is(kDate)) return FloorDiv(local, kMicrosPerDay);
  return to.is(kTimestamp) ? zone.ToInstant(local) : local;
}

std::optional<Value> FromInterval(int64_t amount, const Type& from, const Type& to) {
  if (to.is_interval()) {
    return to.last_unit() == IntervalUnit::kSecond ? amount
                                                   : amount - amount % UnitSize(to.last_unit());
  }
  if (from.last_unit() == IntervalUnit::kSecond) return FromExact(amount, 6, to);
  return FromExact(amount / UnitSize(from.last_unit()), 0, to);
}

}  // namespace

std::optional<Value> CastValue(const ValueView& value, const Type& from, const Type& to,
                               const TimeZone& zone) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    if (from.is(kBinary) && to.is(kString) && !IsValidUtf8(*text)) return std::nullopt;
    return ParseValue(*text, to, zone);
  }
  if (to.is(kString)) return FormatValue(CopyOf(value), from, zone);
  if (from.is_integral()) return FromExact(std::get<int64_t>(value), 0, to);
  if (from.is(kBoolean)) return FromExact(std::get<bool>(value), 0, to);
  if (from.is(kDecimal)) return FromExact(std::get<Int128>(value), from.scale(), to);
  if (from.is_floating()) return FromFloating(std::get<double>(value), to);
  if (from.is_interval()) return FromInterval(std::get<int64_t>(value), from, to);
  return FromDatetime(std::get<int64_t>(value), from, to, zone);
}

Error CastError(const ValueView& value, const Type& from, const Type& to, const TimeZone& zone,
                const std::string& column) {
  std::string text =
      from.is(kBinary) ? "that is not UTF-8" : FormatValue(CopyOf(value), from, zone);
  const bool is_number = from.is(kString) && to.is(kDecimal) && IsDecimalText(Trim(text));
  const bool not_finite =
      from.is_floating() && to.is(kTimestamp) && !std::isfinite(std::get<double>(value));
  const bool malformed = (from.is(kString) && !is_number) || from.is(kBinary) || not_finite;
  const char* error_class = malformed                              ? "CAST_INVALID_INPUT"
                            : to.is(kDecimal)                      ? "NUMERIC_VALUE_OUT_OF_RANGE"
                            : !column.empty() && from.is_numeric() ? "CAST_OVERFLOW_IN_TABLE_INSERT"
                                                                   : "CAST_OVERFLOW";
  if (from.is(kString)) text = QuoteString(text);
  const std::string target =
      column.empty() ? to.ToSql() : fmt::format("the {} column {}", to.ToSql(), column);
  return Error(error_class,
               fmt::format("The {} value {} is {} for {}.", from.ToSql(), text,
                           malformed ? "malformed" : "out of range", target),
               "Correct the value, or use try_cast to get NULL instead.");
}

}  // namespace silt
