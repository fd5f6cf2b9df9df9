
#include "analyze/cast.h"
#include "analyze/comparison.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "sql/parser.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr BindComparison(Call& call) {
  return Compare(call.function, call.args[0], call.args[1], call.zone());
}

ExprPtr BindBetween(Call& call) {
  if (call.args[0]->has(kIsVolatile)) {
    return Sql("$0 BETWEEN $1 AND $2", UnifyForComparison(call.args, "BETWEEN", call.zone()),
               kBoolean);
  }
  return And({Compare(">=", call.args[0], call.args[1], call.zone()),
              Compare("<=", call.args[0], call.args[2], call.zone())});
}

ExprPtr BindIn(Call& call) {
  return Sql("$0 IN (" + Placeholders(1, call.args.size() - 1) + ")",
             UnifyForComparison(call.args, "IN", call.zone()), kBoolean, "in");
}

ExprPtr BindCase(Call& call) {
  const auto is_result = [&](size_t i) { return i % 2 == 1 || i + 1 == call.args.size(); };
  Exprs results;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (is_result(i)) results.push_back(call.args[i]);
  }
  const Type common = CommonType(results, "CASE");
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!is_result(i) && !call.type(i).is(kBoolean) && !call.type(i).is(kVoid))
      throw call.Mismatch("a BOOLEAN after WHEN");
    call.args[i] = call.CastTo(call.args[i], is_result(i) ? common : kBoolean);
  }
  return Case(call.args);
}

// decode(subject, key, result, ... [, otherwise]), where NULL matches NULL.
ExprPtr BindDecode(Call& call) {
  Exprs branches(call.args.begin() + 1, call.args.end());
  for (size_t i = 0; i + 1 < branches.size(); i += 2)
    branches[i] = Compare("<=>", call.args[0], branches[i], call.zone());
  return call.Invoke("case", std::move(branches));
}

ExprPtr BindExtreme(Call& call) {
  RequireOrderable(call.result, call.function);
  return Sql(call.function + "($*)", call.args, call.result);
}

}  // namespace

std::vector<Function> ConditionalFunctions() {
  return {
      {"= != < <= > >= <=>", "any, any -> boolean", BindComparison},
      {"equal_null", "any, any -> boolean", Defined{"a <=> b"}},
      {"between", "any, any, any -> boolean", BindBetween},
      {"in", "any, any, any... -> boolean", BindIn},
      {"and", "boolean, boolean... -> boolean", +[](Call& call) { return And(call.args); }},
      {"or", "boolean, boolean... -> boolean", +[](Call& call) { return Or(call.args); }},
      {"not", "boolean -> boolean", +[](Call& call) { return Not(call.args[0]); }},
      {"isnull", "any -> boolean", +[](Call& call) { return IsNullTest(call.args[0]); }},
      {"isnotnull", "any -> boolean", +[](Call& call) { return Not(IsNullTest(call.args[0])); }},
      {"isnan", "double -> boolean", EngineSql{"coalesce(isnan($0), false)"}},
      {"case", "any, any, any... -> ?", BindCase},
      {"if iff", "boolean, T, T -> T", +[](Call& call) { return Case(call.args); }},
      {"coalesce", "T, T... -> T", EngineSql{"coalesce($*)"}},
      {"nvl ifnull", "T, T -> T", EngineSql{"coalesce($*)"}},
      {"nvl2", "any, T, T -> T", Defined{"if(a IS NOT NULL, b, c)"}},
      {"nullif", "any, any -> $0", Defined{"if(a = b, NULL, a)"}},
      {"nullifzero", "numeric -> $0", Defined{"nullif(a, 0)"}},
      {"zeroifnull", "any -> ?", Defined{"coalesce(a, 0)"}},
      {"nanvl", "double, double -> double", Defined{"if(isnan(a), b, a)"}},
      {"nanvl", "float, float -> float", Defined{"if(isnan(a), b, a)"}},
      {"decode", "any, any, any, any... -> ?", BindDecode},
      {"greatest least", "T, T, T... -> T", BindExtreme},
      {"raise_error", "string -> ?",
       +[](Call& call) {
         return Fail(kVoid, call.args, [](const Row& row) {
           return Error("USER_RAISED_EXCEPTION", std::string(row.IsNull(0) ? "" : row.Text(0)));
         });
       }},
      {"_require", "boolean, string, string -> boolean",
       +[](Call& call) {
         const auto describe = [](const Row& row) {
           return Error(std::string(row.Text(0)), std::string(row.Text(1)));
         };
         return If(call.args[0], BoolLiteral(true),
                   Fail(kBoolean, {call.args[1], call.args[2]}, describe));
       }},
      {"assert_true", "boolean, string='The assertion is not true.' -> ?",
       Defined{"if(a, NULL, raise_error(b))"}},
      {"boolean tinyint smallint int bigint float double decimal string binary date timestamp",
       "any -> ?",
       +[](Call& call) { return call.CastTo(call.args[0], sql::ParseType(call.function)); }},
  };
}

}  // namespace silt
