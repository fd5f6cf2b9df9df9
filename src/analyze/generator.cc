#include "analyze/generator.h"

#include <fmt/format.h>

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/functions/function.h"
#include "analyze/operators.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr Unnest(const ExprPtr& array, bool outer) {
  return Sql(outer ? "unnest(CASE WHEN len($0) > 0 THEN $0 ELSE [NULL] END)" : "unnest($0)",
             {array}, array->type.element(), "generator");
}

Error BadInput(const std::string& function, std::string_view needs) {
  return Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
               fmt::format("{} needs {}.", function, needs));
}

std::vector<NamedExpr> Explode(const ExprPtr& input, bool with_position, bool outer) {
  const bool is_map = input->type.is(kMap);
  const ExprPtr array = is_map ? MapKeys(input) : input;
  std::vector<NamedExpr> columns;
  if (with_position)
    columns.push_back(
        {"pos", Unnest(Sql("range(len($0))", {array}, Type::Array(kInteger)), outer)});
  columns.push_back({is_map ? "key" : "col", Unnest(array, outer)});
  if (is_map) columns.push_back({"value", Unnest(MapValues(input), outer)});
  return columns;
}

std::vector<NamedExpr> Inline(const ExprPtr& array, bool outer) {
  const ExprPtr element = Unnest(array, outer);
  std::vector<NamedExpr> columns;
  for (const Field& field : element->type.fields())
    columns.push_back({field.name, GetField(element, columns.size())});
  return columns;
}

std::vector<NamedExpr> Stack(const Exprs& args, Environment& environment) {
  const Value count = ConstantValue(args[0], kInteger, environment, "The first argument of stack");
  const int64_t rows = IsNull(count) ? 0 : std::get<int64_t>(count);
  if (rows < 1 || rows >= std::ssize(args))
    throw BadInput("stack", "a row count from 1 to the number of values");
  const size_t width = (args.size() - 1 + rows - 1) / rows;
  std::vector<NamedExpr> columns;
  for (size_t column = 0; column < width; ++column) {
    Exprs values;
    for (size_t i = 1 + column; std::ssize(values) < rows; i += width)
      values.push_back(i < args.size() ? args[i] : NullOf(kVoid));
    values = Unify(values, "stack", environment.zone());
    columns.push_back(
        {fmt::format("col{}", column), Unnest(MakeArray(values, values[0]->type), false)});
  }
  return columns;
}

std::vector<NamedExpr> JsonTuple(const Exprs& args, const Scope& scope) {
  std::vector<NamedExpr> columns;
  for (size_t i = 1; i < args.size(); ++i) {
    const ExprPtr path =
        CallFunction("concat", {TextLiteral("$['"), args[i], TextLiteral("']")}, scope);
    columns.push_back(
        {fmt::format("c{}", i - 1), CallFunction("get_json_object", {args[0], path}, scope)});
  }
  return columns;
}

std::string_view WithoutOuter(std::string_view function) {
  return function.substr(0, function.rfind("_outer"));
}

}  // namespace

bool IsGenerator(const sql::Expr& expr) {
  if (expr.kind != sql::Expr::Kind::kCall) return false;
  const std::string_view function = WithoutOuter(expr.name[0]);
  return function == "explode" || function == "posexplode" || function == "inline" ||
         expr.IsCall("stack") || expr.IsCall("json_tuple");
}

std::vector<NamedExpr> BindGenerator(const sql::Expr& call, const Scope& scope, bool outer) {
  return WithPosition(call.position, [&] {
    if (!IsGenerator(call))
      throw Error("UNSUPPORTED_GENERATOR", "This is not a generator.",
                  "Use explode, posexplode, inline, stack or json_tuple.");
    const std::string& function = call.name[0];
    Exprs args;
    for (const sql::ExprPtr& arg : call.args) args.push_back(BindExpr(*arg, scope));
    const bool variadic = function == "stack" || function == "json_tuple";
    if (variadic ? args.size() < 2 : args.size() != 1) {
      throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                  fmt::format("{} cannot take {} arguments.", function, args.size()));
    }
    if (variadic)
      return function == "stack" ? Stack(args, scope.environment) : JsonTuple(args, scope);
    outer |= function.ends_with("_outer");
    const Type& type = args[0]->type;
    if (function.starts_with("inline")) {
      if (!type.is(kArray) || !type.element().is(kStruct))
        throw BadInput(function, "an array of structs");
      return Inline(args[0], outer);
    }
    if (!type.is(kArray) && !type.is(kMap)) throw BadInput(function, "an array or a map");
    return Explode(args[0], function.starts_with("pos"), outer);
  });
}

Relation ApplyGenerator(PlanPtr input, std::vector<NamedExpr> generated) {
  Relation result{std::move(input), std::move(generated)};
  const Exprs columns = Extend(result.plan, result.exprs());
  for (size_t i = 0; i < columns.size(); ++i) result.columns[i].expr = columns[i];
  return result;
}

}  // namespace silt
