#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/functions/groups.h"
#include "functions/arithmetic.h"

namespace silt {
namespace {

using enum Arithmetic;
using enum TypeKind;

Arithmetic OperationOf(const std::string& function) {
  static const std::map<std::string, Arithmetic> kOperations = {{"+", kAdd},
                                                                {"try_add", kAdd},
                                                                {"-", kSubtract},
                                                                {"try_subtract", kSubtract},
                                                                {"*", kMultiply},
                                                                {"try_multiply", kMultiply},
                                                                {"/", kDivide},
                                                                {"try_divide", kDivide},
                                                                {"%", kRemainder},
                                                                {"mod", kRemainder},
                                                                {"try_mod", kRemainder},
                                                                {"div", kIntegerDivide},
                                                                {"pmod", kPositiveRemainder}};
  return kOperations.at(function);
}

Error WrongOperands(const Call& call) {
  return Error(call.type(0) == call.type(1) ? "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"
                                            : "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES",
               fmt::format("{} cannot take {} and {}.", call.function, call.type(0).ToSql(),
                           call.type(1).ToSql()),
               call.function == "+" && call.type(0).is(kString) ? "Join strings with || or concat."
                                                                : "Cast the operands to numbers.");
}

ExprPtr ByKernel(const Call& call, Arithmetic operation, const Type& result) {
  return call.Run({[operation](const Row& row) { return Calculate(operation, row); }}, result);
}

// The engine's operator is faster, but only a kernel folds constants or recovers from failure.
ExprPtr ByEngine(const Call& call, Arithmetic operation, const Type& result) {
  if (call.function.starts_with("try_") ||
      (call.args[0]->is_literal() && call.args[1]->is_literal()))
    return ByKernel(call, operation, result);
  return Sql(fmt::format("$0 {} $1", "+-*//%"[static_cast<int>(operation)]), call.args, result);
}

// An integer that stands in the text counts only the digits it has.
ExprPtr ToDecimal(const ExprPtr& number) {
  if (!number->written || !number->type.is_integral() || number->type.is(kByte) ||
      number->is_null())
    return Cast(number, AsDecimal(number->type));
  const int64_t value = std::get<int64_t>(number->value);
  return Cast(number,
              Type::Decimal(static_cast<int>(std::to_string(value).size()) - (value < 0), 0));
}

ExprPtr BindDecimals(Call& call, Arithmetic operation) {
  for (ExprPtr& arg : call.args) arg = ToDecimal(arg);
  const Type a = call.type(0);
  const Type b = call.type(1);
  const int whole_a = a.precision() - a.scale();
  const int whole_b = b.precision() - b.scale();
  int scale = std::max(a.scale(), b.scale());
  int whole = std::min(whole_a, whole_b);
  if (operation == kAdd || operation == kSubtract) whole = std::max(whole_a, whole_b) + 1;
  if (operation == kMultiply)
    std::tie(whole, scale) = std::pair(whole_a + whole_b + 1, a.scale() + b.scale());
  if (operation == kDivide)
    std::tie(whole, scale) =
        std::pair(whole_a + b.scale(), std::max(6, a.scale() + b.precision() + 1));
  const Type result = operation == kIntegerDivide ? kLong : AdjustedDecimal(whole + scale, scale);
  if (operation > kMultiply || whole + scale > kMaxDecimalPrecision)
    return ByKernel(call, operation, result);

  // The engine keeps to its operands' width, so they are widened until nothing can overflow.
  if (operation != kMultiply) {
    call.args = {Cast(call.args[0], result), Cast(call.args[1], result)};
  } else if (a.precision() + b.precision() > kDigitsInLong) {
    return ByKernel(call, operation, result);
  }
  return ByEngine(call, operation, result);
}

bool IsPositiveLiteral(const Expr& number) {
  return number.is_literal() &&
         CompareValues(number.value, Cast(IntLiteral(0), number.type)->value) > 0;
}

ExprPtr BindNumbers(Call& call, Arithmetic operation) {
  std::optional<Type> common = WiderType(call.type(0), call.type(1));
  if (common && common->is(kVoid)) common = operation == kIntegerDivide ? kLong : kDouble;
  if (common && common->is(kString) && call.type(0) != call.type(1)) common = kDouble;
  if (!common || !common->is_numeric() || (operation == kIntegerDivide && common->is_floating()))
    throw WrongOperands(call);
  if (common->is(kDecimal)) {
    for (ExprPtr& arg : call.args) arg = arg->type.is(kVoid) ? NullOf(*common) : arg;
    return BindDecimals(call, operation);
  }
  if (operation == kDivide) {
    for (ExprPtr& arg : call.args) arg = call.CastTo(arg, *common);
  }
  const Type type =
      operation == kDivide ? kDouble : (operation == kIntegerDivide ? kLong : *common);
  for (ExprPtr& arg : call.args) arg = call.CastTo(arg, type);
  const bool divides_alike =
      (operation == kDivide || (operation == kRemainder && type.is_integral())) &&
      IsPositiveLiteral(*call.args[1]);
  return operation <= kMultiply || divides_alike ? ByEngine(call, operation, type)
                                                 : ByKernel(call, operation, type);
}

ExprPtr BindIntervalProduct(Call& call, Arithmetic operation) {
  if (operation == kMultiply && !call.type(0).is_interval()) std::swap(call.args[0], call.args[1]);
  if (operation > kDivide || !call.type(0).is_interval() ||
      !CanCastImplicitly(call.type(1), kDouble))
    throw WrongOperands(call);
  call.args[1] = call.CastTo(call.args[1], kDouble);
  return call.Run(
      {[operation](const Row& row) { return ScaleInterval(row, operation == kDivide); }},
      call.type(0).kind());
}

// A date, a timestamp or text that holds one, plus an interval or a number of days.
ExprPtr BindShift(Call& call, bool subtract) {
  const Type amount_type = call.type(1);
  const bool by_days = !amount_type.is_interval();
  if (by_days && (!call.type(0).is(kDate) || amount_type.is(kLong) ||
                  (!amount_type.is_integral() && !amount_type.is(kVoid)))) {
    throw Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                fmt::format("{} cannot take {} and {}.", call.function, call.type(0).ToSql(),
                            amount_type.ToSql()),
                "Add an INT to a date, or an interval such as INTERVAL 1 DAY to either.");
  }
  if (by_days) return call.Invoke(subtract ? "date_sub" : "date_add", call.args);
  const ExprPtr amount = subtract ? call.Invoke("negative", {call.args[1]}) : call.args[1];
  const ExprPtr shifted = call.Invoke("_add_interval", {call.args[0], amount});
  const bool stays_date = call.type(0).is(kDate) && amount_type.last_unit() <= IntervalUnit::kDay;
  return stays_date || call.type(0).is(kString) ? call.CastTo(shifted, call.type(0)) : shifted;
}

ExprPtr BindTemporal(Call& call, Arithmetic operation) {
  if (operation >= kMultiply) return BindIntervalProduct(call, operation);
  const std::optional<Type> common = WiderType(call.type(0), call.type(1));
  if (common && (common->is_interval() || (common->is_datetime() && operation == kSubtract))) {
    call.args = Unify(call.args, call.function, call.zone());
    if (common->is_interval()) return ByKernel(call, operation, *common);
    return call.Invoke(common->is(kDate) ? "_subtract_dates" : "_subtract_timestamps", call.args);
  }
  if (operation == kAdd && (call.type(1).is_datetime() || call.type(0).is_interval()))
    std::swap(call.args[0], call.args[1]);
  return BindShift(call, operation == kSubtract);
}

ExprPtr BindArithmetic(Call& call) {
  const Arithmetic operation = OperationOf(call.function);
  const auto is_temporal = [](const ExprPtr& arg) {
    return arg->type.is_datetime() || arg->type.is_interval();
  };
  return std::ranges::any_of(call.args, is_temporal) ? BindTemporal(call, operation)
                                                     : BindNumbers(call, operation);
}

ExprPtr BindTryArithmetic(Call& call) {
  ExprPtr strict = BindArithmetic(call);
  if (strict->kind != Expr::Kind::kKernel) return strict;
  Kernel lenient{[kernel = strict->kernel](const Row& row) {
    try {
      return kernel->scalar(row);
    } catch (const Error&) {
      return Value();
    }
  }};
  return CallKernel(call.function, std::move(lenient), strict->args, strict->type, call.zone());
}

Value Negate(const Row& row) {
  if (const auto* number = std::get_if<double>(&row[0])) return -*number;
  if (const auto* unscaled = std::get_if<Int128>(&row[0])) return -*unscaled;
  return CheckedInteger(-Int128{row.Int(0)},
                        row.type(0).is_integral() ? row.type(0).kind() : kLong);
}

Value Absolute(const Row& row) {
  const auto* number = std::get_if<double>(&row[0]);
  const auto* unscaled = std::get_if<Int128>(&row[0]);
  const bool negative =
      number ? std::signbit(*number) : (unscaled ? *unscaled < 0 : row.Int(0) < 0);
  return negative ? Negate(row) : CopyOf(row[0]);
}

// Java shifts an INT or a BIGINT, by the low bits of the count.
ExprPtr BindShiftBits(Call& call) {
  if (!call.type(0).is(kLong)) call.args[0] = call.CastTo(call.args[0], kInteger);
  return call.Run({[function = call.function](const Row& row) -> Value {
                    const bool is_long = row.type(0).is(kLong);
                    const int64_t count = row.Int(1) & (is_long ? 63 : 31);
                    const uint64_t bits = is_long ? row.Int(0) : static_cast<uint32_t>(row.Int(0));
                    const uint64_t shifted =
                        function == "shiftleft"
                            ? bits << count
                            : (function == "shiftright" ? row.Int(0) >> count : bits >> count);
                    return is_long ? static_cast<int64_t>(shifted)
                                   : int64_t{static_cast<int32_t>(shifted)};
                  }},
                  call.type(0));
}

ExprPtr BindBitwise(Call& call) {
  if (call.result.is(kVoid)) return NullOf(kInteger);
  if (!call.result.is_integral()) throw WrongOperands(call);
  return Sql(call.function == "^" ? "xor($0, $1)" : "$0 " + call.function + " $1", call.args,
             call.result);
}

}  // namespace

std::vector<Function> ArithmeticFunctions() {
  return {
      {"+ - * / % div mod pmod", "any, any -> ?", BindArithmetic},
      {"try_add try_subtract try_multiply try_divide try_mod", "any, any -> ?", BindTryArithmetic},
      {"negative", "numeric -> $0", Kernel{Negate}},
      {"negative", "interval -> $0", Kernel{Negate}},
      {"positive", "numeric -> $0", Defined{"a"}},
      {"positive", "interval -> $0", Defined{"a"}},
      {"abs", "numeric -> $0", Kernel{Absolute}},
      {"abs", "interval -> $0", Kernel{Absolute}},
      {"& | ^", "T, T -> T", BindBitwise},
      {"~", "integral -> $0", EngineSql{"~$0"}},
      {"shiftleft shiftright shiftrightunsigned", "numeric, int -> ?", BindShiftBits},
      {"bit_get getbit", "integral, int -> tinyint",
       Scalar([](int64_t bits, int64_t position, const Row& row) {
         const int width = 8 << (static_cast<int>(row.type(0).kind()) - static_cast<int>(kByte));
         if (position < 0 || position >= width)
           throw InvalidArgument(fmt::format("There is no bit {} in {} bits.", position, width));
         return bits >> position & 1;
       })},
      {"bit_count", "integral -> int",
       Scalar([](int64_t bits) { return std::popcount(static_cast<uint64_t>(bits)); })},
  };
}

}  // namespace silt
