#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyze/coercion.h"
#include "analyze/functions/groups.h"
#include "functions/arithmetic.h"

namespace silt {
namespace {

using enum TypeKind;

// The engine refuses arguments for which Spark gives NaN or infinity, so these are kernels.
template <double (*kFunction)(double)>
Kernel Unary() {
  return Scalar([](double x) { return kFunction(x); });
}

template <double (*kFunction)(double), int kBound = 0>
Kernel Logarithm() {
  return Scalar([](double x) { return x <= kBound ? std::nullopt : std::optional(kFunction(x)); });
}

Type RoundedType(const Type& type, int64_t places) {
  if (!type.is(kDecimal)) return type;
  const int whole = type.precision() - type.scale() + 1;
  if (places < 0)
    return Type::Decimal(
        static_cast<int>(std::clamp<int64_t>(1 - places, std::min(whole, kMaxDecimalPrecision),
                                             kMaxDecimalPrecision)),
        0);
  const int scale = static_cast<int>(std::min<int64_t>(places, type.scale()));
  return Type::Decimal(std::min(whole + scale, kMaxDecimalPrecision), scale);
}

Rounding RoundingOf(const std::string& function) {
  if (function.starts_with("ceil")) return Rounding::kCeiling;
  if (function == "floor") return Rounding::kFloor;
  return function == "bround" ? Rounding::kHalfEven : Rounding::kHalfUp;
}

ExprPtr BindRound(Call& call) {
  const Rounding rounding = RoundingOf(call.function);
  if (rounding >= Rounding::kFloor) {
    const Type& type = call.type(0);
    call.args[0] =
        call.CastTo(call.args[0], type.is(kDouble)
                                      ? Type::Decimal(30, 15)
                                      : (type.is(kFloat) ? Type::Decimal(14, 7) : AsDecimal(type)));
  }
  const Value places = call.Constant(1);
  if (IsNull(places)) return NullOf(RoundedType(call.type(0), 0));
  return call.Run({[rounding](const Row& row) { return Round(row, row.Int(1), rounding); }},
                  RoundedType(call.type(0), std::get<int64_t>(places)));
}

// As Java casts: NaN is 0, and what is too large is the largest.
int64_t Saturate(double number) {
  if (std::isnan(number)) return 0;
  return number >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(number, -0x1p63));
}

ExprPtr BindWhole(Call& call) {
  const Rounding rounding = RoundingOf(call.function);
  const Type& type = call.type(0);
  if (type.is_integral()) return call.CastTo(call.args[0], kLong);
  if (type.is(kDecimal)) {
    return call.Run({[rounding](const Row& row) { return Round(row, 0, rounding); }},
                    type.scale() == 0 ? type : RoundedType(type, 0));
  }
  return call.Run(rounding == Rounding::kFloor
                      ? Scalar([](double x) { return Saturate(std::floor(x)); })
                      : Scalar([](double x) { return Saturate(std::ceil(x)); }),
                  kLong);
}

std::optional<int64_t> Factorial(int64_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  int64_t product = 1;
  while (n > 1) product *= n--;
  return product;
}

std::optional<int64_t> WidthBucket(double value, double low, double high, int64_t count) {
  if (count <= 0 || count == INT64_MAX || std::isnan(value) || low == high || !std::isfinite(low) ||
      !std::isfinite(high))
    return std::nullopt;
  if (low < high ? value < low : value > low) return 0;
  if (low < high ? value >= high : value <= high) return count + 1;
  return static_cast<int64_t>(static_cast<double>(count) * (value - low) / (high - low)) + 1;
}

}  // namespace

std::vector<Function> MathFunctions() {
  return {
      {"round bround", "numeric, int=0 -> ?", BindRound},
      {"floor ceil ceiling", "numeric -> ?", BindWhole},
      {"floor ceil ceiling", "numeric, int -> ?", BindRound},
      {"rint", "double -> double", Unary<std::nearbyint>()},
      {"sign signum", "double -> double",
       Scalar([](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); })},
      {"sqrt", "double -> double", Unary<std::sqrt>()},
      {"cbrt", "double -> double", Unary<std::cbrt>()},
      {"exp", "double -> double", Unary<std::exp>()},
      {"expm1", "double -> double", Unary<std::expm1>()},
      {"pow power", "double, double -> double", Scalar([](double x, double y) {
         return std::abs(x) == 1 && !std::isfinite(y) ? NAN : std::pow(x, y);
       })},
      {"ln log", "double -> double", Logarithm<std::log>()},
      {"log", "double, double -> double", Scalar([](double base, double x) {
         return base <= 0 || x <= 0 ? std::nullopt : std::optional(std::log(x) / std::log(base));
       })},
      {"log2", "double -> double", Defined{"log(2, a)"}},
      {"log10", "double -> double", Logarithm<std::log10>()},
      {"log1p", "double -> double", Logarithm<std::log1p, -1>()},
      {"sin", "double -> double", Unary<std::sin>()},
      {"cos", "double -> double", Unary<std::cos>()},
      {"tan", "double -> double", Unary<std::tan>()},
      {"cot", "double -> double", Scalar([](double x) { return 1 / std::tan(x); })},
      {"sec", "double -> double", Scalar([](double x) { return 1 / std::cos(x); })},
      {"csc", "double -> double", Scalar([](double x) { return 1 / std::sin(x); })},
      {"asin", "double -> double", Unary<std::asin>()},
      {"acos", "double -> double", Unary<std::acos>()},
      {"atan", "double -> double", Unary<std::atan>()},
      {"atan2", "double, double -> double",
       Scalar([](double y, double x) { return std::atan2(y + 0.0, x + 0.0); })},
      {"sinh", "double -> double", Unary<std::sinh>()},
      {"cosh", "double -> double", Unary<std::cosh>()},
      {"tanh", "double -> double", Unary<std::tanh>()},
      {"asinh", "double -> double", Unary<std::asinh>()},
      {"acosh", "double -> double", Unary<std::acosh>()},
      {"atanh", "double -> double", Unary<std::atanh>()},
      {"hypot", "double, double -> double",
       Scalar([](double x, double y) { return std::hypot(x, y); })},
      {"degrees", "double -> double", Defined{"a * (180 / pi())"}},
      {"radians", "double -> double", Defined{"a * (pi() / 180)"}},
      {"pi", "-> double", Scalar([] { return M_PI; })},
      {"e", "-> double", Scalar([] { return M_E; })},
      {"factorial", "int -> bigint", Scalar([](int64_t n) { return Factorial(n); })},
      {"width_bucket", "double, double, double, bigint -> bigint",
       Scalar([](double value, double low, double high, int64_t count) {
         return WidthBucket(value, low, high, count);
       })},
  };
}

}  // namespace silt
