#include "functions/arithmetic.h"

#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace silt {
namespace {

using enum Arithmetic;
using Wide = arrow::Decimal256;

Error DivisionByZero(Arithmetic operation) {
  const bool remainder = operation == kRemainder || operation == kPositiveRemainder;
  return Error(remainder ? "REMAINDER_BY_ZERO" : "DIVIDE_BY_ZERO", "Division by zero.",
               fmt::format("Use {} to get NULL instead.", remainder ? "try_mod" : "try_divide"));
}

Error OutOfRange(const Type& type) {
  return Error("NUMERIC_VALUE_OUT_OF_RANGE",
               fmt::format("The result does not fit {}.", type.ToSql()),
               "Cast the operands to DOUBLE or to a smaller scale.");
}

template <typename Number>
Number Apply(Arithmetic operation, Number a, Number b) {
  if (operation >= kDivide && b == Number(0)) throw DivisionByZero(operation);
  const auto remainder = [&](Number dividend) -> Number {
    if constexpr (std::is_floating_point_v<Number>) {
      return std::fmod(dividend, b);
    } else {
      return dividend + -Number(dividend / b * b);
    }
  };
  switch (operation) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a + -b;
    case kMultiply:
      return a * b;
    case kDivide:
    case kIntegerDivide:
      return a / b;
    case kRemainder:
      return remainder(a);
    case kPositiveRemainder:
      break;
  }
  return remainder(a) < Number(0) ? remainder(remainder(a) + b) : remainder(a);
}

Wide Widen(Int128 number, int by_digits) {
  return Wide(arrow::Decimal128(static_cast<int64_t>(number >> 64), static_cast<uint64_t>(number)))
      .IncreaseScaleBy(by_digits);
}

Int128 Narrow(const Wide& number, const Type& type) {
  if (!number.FitsInPrecision(type.precision())) throw OutOfRange(type);
  const auto words = number.little_endian_array();
  return static_cast<Int128>(static_cast<unsigned __int128>(words[1]) << 64 | words[0]);
}

Int128 DivideDecimals(Int128 a, Int128 b, int shift, const Type& result) {
  if (b == 0) throw DivisionByZero(kDivide);
  const Wide divisor = Widen(b, std::max(-shift, 0));
  // A dividend past 76 digits would leave a quotient past 38.
  if (shift > kMaxDecimalPrecision && !FitsPrecision(a, 2 * kMaxDecimalPrecision - shift))
    throw OutOfRange(result);
  const auto [quotient, rest] = Widen(a, std::max(shift, 0)).Divide(divisor).ValueOrDie();
  const bool round_away = Wide::Abs(rest) + Wide::Abs(rest) >= Wide::Abs(divisor);
  return Narrow(quotient + Wide(round_away ? ((a < 0) == (b < 0) ? 1 : -1) : 0), result);
}

Value CalculateDecimals(Arithmetic operation, const Row& row) {
  const Int128 a = std::get<Int128>(row[0]);
  const Int128 b = std::get<Int128>(row[1]);
  const int scale_a = row.type(0).scale();
  const int scale_b = row.type(1).scale();
  const Type& result = row.result_type();
  if (operation == kDivide) return DivideDecimals(a, b, result.scale() + scale_b - scale_a, result);
  if (operation == kMultiply) {
    const int lost_digits = scale_a + scale_b - result.scale();
    Int128 product = 0;
    if (lost_digits == 0 && !__builtin_mul_overflow(a, b, &product) &&
        FitsPrecision(product, result.precision())) {
      return product;
    }
    return Narrow((Widen(a, 0) * Widen(b, 0)).ReduceScaleBy(lost_digits), result);
  }
  const int scale = std::max(scale_a, scale_b);
  const Wide exact = Apply<Wide>(operation, Widen(a, scale - scale_a), Widen(b, scale - scale_b));
  if (operation != kIntegerDivide)
    return Narrow(exact.ReduceScaleBy(scale - result.scale()), result);
  return CheckedInteger(Narrow(exact, Type::Decimal(kMaxDecimalPrecision, 0)), TypeKind::kLong);
}

// `number` divided by ten to the power of `digits`.
Int128 DropDigits(Int128 number, int64_t digits, Rounding rounding) {
  const bool too_many = digits > kMaxDecimalPrecision;
  const Int128 unit = PowerOfTen(too_many ? kMaxDecimalPrecision : static_cast<int>(digits));
  const Int128 whole = number / unit;
  const Int128 rest = number % unit;
  if (rounding == Rounding::kFloor) return whole - (rest < 0);
  if (rounding == Rounding::kCeiling) return whole + (rest > 0);
  const Int128 size = rest < 0 ? -rest : rest;
  const bool tie_stays = rounding == Rounding::kHalfEven && whole % 2 == 0;
  if (too_many || size < unit - size || (size == unit - size && tie_stays)) return whole;
  return whole + (rest < 0 ? -1 : 1);
}

// Rounds the digits that the number prints as, so 2.675 goes up although its double is lower.
double RoundFloating(double number, int64_t places, Rounding rounding) {
  if (!std::isfinite(number)) return number;
  char buffer[32];
  const std::string text(
      buffer, std::to_chars(buffer, std::end(buffer), number, std::chars_format::scientific).ptr);
  const size_t exponent_at = text.find('e');
  constexpr int kFractionDigits = 17;
  const int64_t excess = kFractionDigits - std::stoi(text.substr(exponent_at + 1)) - places;
  if (excess <= 0) return number;
  const Int128 digits = ParseDecimal(text.substr(0, exponent_at), 20, kFractionDigits).value();
  return std::strtod(fmt::format("{}e{}", DropDigits(digits, excess, rounding), -places).c_str(),
                     nullptr);
}

}  // namespace

Value Calculate(Arithmetic operation, const Row& row) {
  const Type& type = row.type(0);
  if (type.is(TypeKind::kDecimal)) return CalculateDecimals(operation, row);
  if (type.is_floating()) {
    const double result = Apply(operation, std::get<double>(row[0]), std::get<double>(row[1]));
    return type.is(TypeKind::kFloat) ? double{static_cast<float>(result)} : result;
  }
  const Type& result = row.result_type();
  const TypeKind range =
      result.is_integral()
          ? result.kind()
          : (result.is(TypeKind::kYearMonthInterval) ? TypeKind::kInteger : TypeKind::kLong);
  return CheckedInteger(Apply<Int128>(operation, row.Int(0), row.Int(1)), range);
}

Value Round(const Row& row, int64_t places, Rounding rounding) {
  const Type& type = row.type(0);
  const Type& result = row.result_type();
  if (type.is_floating()) {
    const double rounded = RoundFloating(std::get<double>(row[0]), places, rounding);
    return type.is(TypeKind::kFloat) ? double{static_cast<float>(rounded)} : rounded;
  }
  const Int128 number = type.is_integral() ? row.Int(0) : std::get<Int128>(row[0]);
  if (places >= type.scale()) return CopyOf(row[0]);
  Int128 rounded = DropDigits(number, type.scale() - places, rounding);
  if (places < 0 && rounded != 0) {
    if (-places > kMaxDecimalPrecision) throw OutOfRange(result);
    rounded *= PowerOfTen(static_cast<int>(-places));
  }
  if (result.is_integral()) return CheckedInteger(rounded, result.kind());
  if (!FitsPrecision(rounded, result.precision())) throw OutOfRange(result);
  return rounded;
}

int64_t ScaleInterval(const Row& row, bool divide) {
  const long double amount = row.Int(0);
  const double factor = std::get<double>(row[1]);
  if (divide && factor == 0)
    throw Error("INTERVAL_DIVIDED_BY_ZERO", "Division of an interval by zero.");
  const long double scaled = std::round(divide ? amount / factor : amount * factor);
  return CheckedInteger(
      std::abs(scaled) < 0x1p64 ? static_cast<Int128>(scaled) : Int128{1} << 64,
      row.result_type().is(TypeKind::kYearMonthInterval) ? TypeKind::kInteger : TypeKind::kLong);
}

}  // namespace silt
