#include <fmt/format.h>

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/comparison.h"
#include "analyze/functions/groups.h"
#include "analyze/functions/over_clause.h"
#include "analyze/operators.h"
#include "functions/arithmetic.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr IsPresent(const ExprPtr& value) { return Not(IsNullTest(value)); }

ExprPtr BindCount(Call& call) {
  const ExprPtr& first = call.args[0];
  if (call.args.size() == 1) {
    const bool counts_rows = first->is_literal() && !first->is_null() && !call.modifiers().distinct;
    return CallAggregate(
        call, {counts_rows ? "count()" : "count($0)", counts_rows ? Exprs() : call.args, kLong});
  }
  Exprs present;
  for (const ExprPtr& arg : call.args) present.push_back(IsPresent(arg));
  return CallAggregate(call, {fmt::format("count(row({}))", Placeholders(0, call.args.size())),
                              call.args, kLong, And(std::move(present))});
}

// The engine sums integers and decimals in 38 digits.
ExprPtr WideSum(const Call& call) {
  return CallAggregate(
      call, {"sum($0)", call.args, Type::Decimal(kMaxDecimalPrecision, call.type(0).scale())});
}

ExprPtr BindSum(Call& call) {
  const Type& type = call.type(0);
  if (type.is_floating())
    return CallAggregate(call, {"sum($0)", {call.CastTo(call.args[0], kDouble)}, kDouble});
  const Type result =
      type.is_integral()
          ? kLong
          : Type::Decimal(std::min(type.precision() + 10, kMaxDecimalPrecision), type.scale());
  if (call.function == "try_sum") return Cast(WideSum(call), result, {.lenient = true});
  if (type.is(kDecimal)) return Cast(WideSum(call), result);
  return CallKernel("sum", Scalar([](Int128 sum) { return CheckedInteger(sum, kLong); }),
                    {WideSum(call)}, kLong);
}

ExprPtr BindAverage(Call& call) {
  const Type type = call.type(0);
  if (!type.is(kDecimal))
    return CallAggregate(call, {"avg($0)", {call.CastTo(call.args[0], kDouble)}, kDouble});
  const Type result = Type::Decimal(std::min(type.precision() + 4, kMaxDecimalPrecision),
                                    std::min(type.scale() + 4, kMaxDecimalPrecision));
  const ExprPtr count =
      call.CastTo(CallAggregate(call, {"count($0)", call.args, kLong}), AsDecimal(kLong));
  return CallKernel("avg", {[](const Row& row) { return Calculate(Arithmetic::kDivide, row); }},
                    {WideSum(call), count}, result);
}

ExprPtr BindExtreme(Call& call) {
  RequireOrderable(call.args.back()->type, call.function);
  const std::string name = call.function.substr(0, 3);
  return CallAggregate(
      call, {call.args.size() == 1 ? name + "($0)" : "arg_" + name + "_null($0, $1)", call.args,
             call.type(0)});
}

ExprPtr BindFirstOrLast(Call& call) {
  const bool skips_nulls = call.modifiers().ignore_nulls || call.Constant(1) == Value(true);
  const std::string name = call.function.starts_with("last") ? "last" : "first";
  if (call.modifiers().over) {
    return CallAggregate(call, {name + (skips_nulls ? "_value($0 IGNORE NULLS)" : "_value($0)"),
                                {call.args[0]},
                                call.type(0)});
  }
  return CallAggregate(call, {name + "($0)",
                              {call.args[0]},
                              call.type(0),
                              skips_nulls ? IsPresent(call.args[0]) : nullptr});
}

ExprPtr BindCollect(Call& call) {
  const ExprPtr list =
      CallAggregate(call, {"list($0)", call.args, call.result, IsPresent(call.args[0]), true});
  const ExprPtr all = Coalesce({list, MakeArray({}, call.type(0))});
  return call.function == "collect_set" ? call.Invoke("array_distinct", {all}) : all;
}

// Spark has variances of NaN and infinity where the engine refuses them.
ExprPtr BindMoment(Call& call) {
  const std::string name = call.function == "std" ? "stddev" : call.function;
  const ExprPtr finite = Sql("isfinite($0)", call.args, kBoolean);
  const ExprPtr all_finite = CallAggregate(call, {"bool_and($0)", {finite}, kBoolean});
  const ExprPtr moment = CallAggregate(call, {name + "($0)", call.args, kDouble, finite});
  const ExprPtr has_enough = Sql("$0 > $1",
                                 {CallAggregate(call, {"count($0)", call.args, kLong}),
                                  IntLiteral(name.ends_with("pop") ? 0 : 1)},
                                 kBoolean);
  return If(And({Not(all_finite), has_enough}), Literal(double{NAN}, kDouble), moment);
}

ExprPtr Quantile(const Call& call, std::string_view engine_function, const ExprPtr& value,
                 const ExprPtr& fraction) {
  if (!fraction->is_constant())
    throw Error("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "The percentage must be a constant.");
  const bool several = fraction->type.is(kArray);
  const Value single =
      several ? Value(0.0) : Call{call.function, {fraction}, {}, call.scope}.Constant(0);
  if (IsNull(single) || !(std::get<double>(single) >= 0 && std::get<double>(single) <= 1)) {
    throw Error("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The percentage must be from 0 to 1.");
  }
  return CallAggregate(call, {fmt::format("{}($0, $1)", engine_function),
                              {value, fraction},
                              several ? Type::Array(value->type) : value->type});
}

ExprPtr BindPercentile(Call& call) {
  return Quantile(call, "quantile_cont", call.args[0], call.args[1]);
}

// The exact answer is within any accuracy that was asked for.
ExprPtr BindApproximatePercentile(Call& call) {
  return Quantile(call, "quantile_disc", call.args[0], call.args[1]);
}

ExprPtr BindOrderedPercentile(Call& call) {
  const std::vector<sql::SortItem>& order = call.modifiers().within_group;
  if (order.size() != 1)
    throw Error("INVALID_WITHIN_GROUP_EXPRESSION",
                fmt::format("{} needs WITHIN GROUP (ORDER BY one number).", call.function));
  const auto directed = [&](const ExprPtr& value) {
    return order[0].ascending ? value : call.Invoke("negative", {value});
  };
  const ExprPtr value = directed(call.CastTo(BindExpr(*order[0].expr, call.scope), kDouble));
  return directed(Quantile(call,
                           call.function == "percentile_cont" ? "quantile_cont" : "quantile_disc",
                           value, call.args[0]));
}

ExprPtr BindGrouping(Call& call) {
  return Finish({Expr::Kind::kAggregate, call.result, "grouping", "grouping($*)", call.args});
}

}  // namespace

std::vector<Function> AggregateFunctions() {
  return {
      {"count", "any, any... -> bigint", AggregateBinder{BindCount}},
      {"count_if", "boolean -> bigint", EngineAggregate{"count(nullif($0, false))"}},
      {"approx_count_distinct", "any, double=0.05 -> bigint",
       EngineAggregate{"count(DISTINCT $0)"}},
      {"sum try_sum", "numeric -> ?", AggregateBinder{BindSum}},
      {"avg mean try_avg", "numeric -> ?", AggregateBinder{BindAverage}},
      {"min max", "any -> $0", AggregateBinder{BindExtreme}},
      {"min_by max_by", "any, any -> $0", AggregateBinder{BindExtreme}},
      {"first first_value last last_value any_value", "any, boolean=false -> $0",
       AggregateBinder{BindFirstOrLast}},
      {"mode", "any -> $0", EngineAggregate{"mode($0)"}},
      {"bool_and every", "boolean -> boolean", EngineAggregate{"bool_and($0)"}},
      {"bool_or any some", "boolean -> boolean", EngineAggregate{"bool_or($0)"}},
      {"bit_and", "integral -> $0", EngineAggregate{"bit_and($0)"}},
      {"bit_or", "integral -> $0", EngineAggregate{"bit_or($0)"}},
      {"bit_xor", "integral -> $0", EngineAggregate{"bit_xor($0)"}},
      {"collect_list array_agg collect_set", "T -> array<T>", AggregateBinder{BindCollect}},
      {"listagg string_agg", "string, string='' -> string", AggregateBinder{[](Call& call) {
         return CallAggregate(call, {"string_agg($0, $1)",
                                     {call.args[0], Coalesce({call.args[1], TextLiteral("")})},
                                     kString,
                                     nullptr,
                                     true});
       }}},
      {"stddev std stddev_samp stddev_pop variance var_samp var_pop", "double -> double",
       AggregateBinder{BindMoment}},
      {"covar_pop", "double, double -> double", EngineAggregate{"covar_pop($0, $1)"}},
      {"covar_samp", "double, double -> double", EngineAggregate{"covar_samp($0, $1)"}},
      {"corr", "double, double -> double", EngineAggregate{"corr($0, $1)"}},
      {"median", "double -> double", EngineAggregate{"quantile_cont($0, 0.5)"}},
      {"percentile", "double, double -> double", AggregateBinder{BindPercentile}},
      {"percentile", "double, array<double> -> array<double>", AggregateBinder{BindPercentile}},
      {"percentile_approx approx_percentile", "numeric, double, int=10000 -> $0",
       AggregateBinder{BindApproximatePercentile}},
      {"percentile_approx approx_percentile", "numeric, array<double>, int=10000 -> ?",
       AggregateBinder{BindApproximatePercentile}},
      {"percentile_cont percentile_disc", "double -> double",
       AggregateBinder{BindOrderedPercentile}},
      {"grouping", "any -> tinyint", AggregateBinder{BindGrouping}},
      {"grouping_id", "any... -> bigint", AggregateBinder{BindGrouping}},
  };
}

std::vector<Function> WindowFunctions() {
  return {
      {"row_number", "-> int", EngineWindow{"row_number()"}},
      {"rank", "-> int", EngineWindow{"rank()"}},
      {"dense_rank", "-> int", EngineWindow{"dense_rank()"}},
      {"percent_rank", "-> double", EngineWindow{"percent_rank()"}},
      {"cume_dist", "-> double", EngineWindow{"cume_dist()"}},
      {"ntile", "int=1 -> int", EngineWindow{"ntile($0)"}},
      {"lag", "T, int=1, T=NULL -> T", EngineWindow{"lag($0, $1, $2)"}},
      {"lead", "T, int=1, T=NULL -> T", EngineWindow{"lead($0, $1, $2)"}},
      {"nth_value", "any, int -> $0", EngineWindow{"nth_value($0, $1)"}},
  };
}

}  // namespace silt
