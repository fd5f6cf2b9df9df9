#include "analyze/cast.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"

namespace silt {
namespace {

using enum TypeKind;

// x -> ... or (x, index) -> ..., where the engine counts from 1 and Spark from 0.
ExprPtr BindElementLambda(const Call& call, bool is_condition) {
  const Type parameters[] = {call.type(0).element(), kInteger};
  const ExprPtr lambda = call.BindLambda(1, parameters, 1);
  Exprs variables = {lambda->args[0], NewVariable(kLong)};
  const ExprPtr body = ApplyLambda(lambda, {variables[0], Sql("$0 - 1", {variables[1]}, kInteger)});
  variables.resize(lambda->args.size() - 1);
  return Lambda(std::move(variables), is_condition ? AsCondition(body, call.function) : body);
}

ExprPtr BindTransform(Call& call) {
  const ExprPtr lambda = BindElementLambda(call, call.function != "transform");
  return Sql("list_transform($0, $1)", {call.args[0], lambda}, Type::Array(lambda->type));
}

ExprPtr BindExists(Call& call) {
  return call.Invoke("array_contains", {BindTransform(call), BoolLiteral(true)});
}
ExprPtr BindForAll(Call& call) {
  return Not(call.Invoke("array_contains", {BindTransform(call), BoolLiteral(false)}));
}

ExprPtr BindAggregate(Call& call) {
  const Type parameters[] = {call.type(1), call.type(0).element()};
  const ExprPtr merge = call.BindLambda(2, parameters, 2);
  if (merge->type != call.type(1))
    throw call.Mismatch("a lambda that gives the type of its starting value");
  const ExprPtr folded = Fold(call.args[0], call.args[1], merge);
  if (call.args.size() == 3) return folded;
  return NullWhereNull(
      call.args[0], ApplyLambda(call.BindLambda(3, std::span(parameters).first(1), 1), {folded}));
}

// Each entry is a struct, whose fields are the lambda's parameters.
ExprPtr OverEntries(const Call& call, size_t lambda_at, const ExprPtr& entries) {
  const Schema& fields = entries->type.element().fields();
  const Type parameters[] = {fields[0].type, fields[1].type};
  const ExprPtr lambda = call.BindLambda(lambda_at, parameters, 2);
  return Transform(entries, [&](const ExprPtr& entry) {
    return ApplyLambda(lambda, {GetField(entry, 0), GetField(entry, 1)});
  });
}

ExprPtr BindTransformMap(Call& call) {
  const ExprPtr& map = call.args[0];
  const ExprPtr changed = OverEntries(call, 1, MapEntries(map));
  if (call.function == "transform_keys") return MakeMap(changed, MapValues(map));
  if (call.function == "transform_values") return MakeMap(MapKeys(map), changed);
  const ExprPtr wanted = Transform(changed, [&](const ExprPtr& truth) {
    return Not(IsNotTrue(AsCondition(truth, call.function)));
  });
  return Sql("map_from_entries(list_where($0, $1))", {MapEntries(map), wanted}, map->type);
}

}  // namespace

std::vector<Function> LambdaFunctions() {
  return {
      {"transform", "array, lambda -> ?", BindTransform},
      {"filter", "array, lambda -> $0",
       +[](Call& call) {
         return Sql("list_filter($0, $1)", {call.args[0], BindElementLambda(call, true)},
                    call.result);
       }},
      {"exists", "array, lambda -> boolean", BindExists},
      {"forall", "array, lambda -> boolean", BindForAll},
      {"aggregate reduce", "array, any, lambda -> $1", BindAggregate},
      {"aggregate reduce", "array, any, lambda, lambda -> ?", BindAggregate},
      {"zip_with", "array, array, lambda -> ?",
       +[](Call& call) {
         return OverEntries(call, 2, call.Invoke("arrays_zip", {call.args[0], call.args[1]}));
       }},
      {"transform_keys transform_values map_filter", "map, lambda -> ?", BindTransformMap},
  };
}

}  // namespace silt
