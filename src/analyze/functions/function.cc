#include "analyze/functions/function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <unordered_map>

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/comparison.h"
#include "analyze/functions/groups.h"
#include "analyze/functions/over_clause.h"
#include "analyze/functions/signature.h"
#include "analyze/generator.h"
#include "analyze/operators.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "sql/parser.h"

namespace silt {
namespace {

using Syntax = sql::Expr::Kind;
using Overloads = std::vector<const Function*>;

const std::unordered_map<std::string, Overloads>& FunctionsByName() {
  static const auto kByName = [] {
    std::unordered_map<std::string, Overloads> by_name;
    for (const FunctionGroup& group : AllFunctions()) {
      for (const Function& function : group.functions) {
        for (std::string& name : Split(function.names, ' '))
          by_name[std::move(name)].push_back(&function);
      }
    }
    return by_name;
  }();
  return kByName;
}

const Overloads& FindOverloads(const std::string& name) {
  if (const auto found = FunctionsByName().find(name); found != FunctionsByName().end())
    return found->second;
  std::vector<std::string> names;
  for (const auto& [known, overloads] : FunctionsByName()) {
    if (!known.starts_with('_')) names.push_back(known);
  }
  std::ranges::sort(names);
  throw Error("UNRESOLVED_ROUTINE", fmt::format("Silt has no function {}.", name),
              DidYouMean(name, names, "SHOW FUNCTIONS lists those it has."));
}

Error NoOverload(const Call& call, const Overloads& overloads) {
  std::vector<std::string> given;
  for (const ExprPtr& arg : call.args) given.push_back(arg ? arg->type.ToString() : "lambda");
  std::vector<std::string> forms;
  bool count_fits = false;
  for (const Function* function : overloads) {
    forms.push_back(
        fmt::format("{}({})", call.function,
                    Trim(function->signature.substr(0, function->signature.find("->")))));
    count_fits |= Signature(function->signature).TakesCount(call.args.size());
  }
  return Error(
      count_fits ? "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE" : "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
      fmt::format("{} cannot take ({}).", call.function, fmt::join(given, ", ")),
      fmt::format("It takes {}.", fmt::join(forms, " or ")));
}

const Function& ChooseOverload(Call& call) {
  const Overloads& overloads = FindOverloads(call.function);
  for (const bool with_casts : {false, true}) {
    for (const Function* function : overloads) {
      if (Signature(function->signature).Apply(call, with_casts)) return *function;
    }
  }
  throw NoOverload(call, overloads);
}

ExprPtr Expand(const Defined& definition, Call call, size_t next = 0) {
  if (next < call.args.size()) {
    return Once(ExprPtr(call.args[next]), [&](const ExprPtr& value) {
      call.args[next] = value;
      return Expand(definition, call, next + 1);
    });
  }
  std::vector<NamedExpr> parameters;
  for (const ExprPtr& arg : call.args)
    parameters.push_back({std::string(1, static_cast<char>('a' + parameters.size())), arg});
  try {
    const ExprPtr body =
        BindExpr(*sql::ParseExpression(definition.text).expr, {call.scope.environment, parameters});
    return call.result.is(TypeKind::kVoid) ? body : call.CastTo(body, call.result);
  } catch (const Error& error) {
    // Its position is in the definition, not in the user's text.
    throw Error(error.error_class(), error.message(), error.hint());
  }
}

// Those that leave it to the engine to compare values of any type.
bool ComparesValues(const Call& call) {
  static const std::set<std::string_view> kNames = {"_position",
                                                    "approx_count_distinct",
                                                    "array_contains",
                                                    "array_max",
                                                    "array_min",
                                                    "array_position",
                                                    "mode"};
  return kNames.contains(call.function) || call.modifiers().distinct;
}

ExprPtr Instantiate(const Function& function, Call& call) {
  for (const ExprPtr& arg : call.args) {
    if (arg && ComparesValues(call)) RequireNoVariant(arg->type, "this function");
  }
  return std::visit(Overloaded{[&](const EngineSql& sql) {
                                 return Sql(sql.text, call.args, call.result, call.function);
                               },
                               [&](const Defined& definition) { return Expand(definition, call); },
                               [&](const Kernel& kernel) { return call.Run(kernel, call.result); },
                               [&](Binder bind) { return bind(call); },
                               [&](const EngineAggregate& sql) {
                                 return CallAggregate(call, {sql.text, call.args, call.result});
                               },
                               [&](const EngineWindow& sql) { return CallWindow(call, sql.text); },
                               [&](const AggregateBinder& binder) { return binder.bind(call); }},
                    function.implementation);
}

bool IsAggregate(const Function& function) {
  return std::holds_alternative<EngineAggregate>(function.implementation) ||
         std::holds_alternative<AggregateBinder>(function.implementation);
}

// A lambda is left as null, for the function to bind.
Exprs BindArguments(const sql::Expr& call, const Scope& scope) {
  Exprs args;
  for (const sql::ExprPtr& arg : call.args) {
    if (arg->kind == Syntax::kStar && call.IsCall("count") && arg->name.empty() &&
        !(call.modifiers && call.modifiers->distinct)) {
      args.push_back(IntLiteral(1));
    } else if (arg->kind == Syntax::kStar) {
      for (const NamedExpr& column : ExpandStar(*arg, scope)) args.push_back(column.expr);
    } else if (arg->kind == Syntax::kNamedArgument && call.IsCall("struct")) {
      args.push_back(BindExpr(*arg->args[0], scope));
    } else {
      args.push_back(arg->kind == Syntax::kLambda ? nullptr : BindExpr(*arg, scope));
    }
  }
  return args;
}

}  // namespace

const sql::CallModifiers& Call::modifiers() const {
  static const sql::CallModifiers kNone;
  return syntax && syntax->modifiers ? *syntax->modifiers : kNone;
}

ExprPtr Call::Invoke(const std::string& name, Exprs arguments) const {
  return CallFunction(name, std::move(arguments), scope);
}

ExprPtr Call::CastTo(const ExprPtr& value, const Type& to) const {
  return Cast(value, to, {zone()});
}

ExprPtr Call::Run(Kernel kernel, const Type& to) const {
  return CallKernel(function, std::move(kernel), args, to, zone());
}

Value Call::Constant(size_t i) const {
  return ConstantValue(args[i], type(i), scope.environment,
                       fmt::format("Argument {} of {}", i + 1, function));
}

ExprPtr Call::BindLambda(size_t i, std::span<const Type> parameters, size_t required) const {
  const sql::Expr& lambda = *syntax->args[i];
  if (lambda.name.size() < required || lambda.name.size() > parameters.size()) {
    throw Error(
        "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
        fmt::format("The lambda of {} cannot have {} parameters.", function, lambda.name.size()),
        {}, lambda.position);
  }
  Relation variables;
  for (const std::string& name : lambda.name)
    variables.columns.push_back({name, NewVariable(parameters[variables.columns.size()])});
  Scope inner = scope.Nested(variables.columns);
  inner.allows_subqueries = false;
  return Lambda(variables.exprs(), BindExpr(*lambda.args[0], inner));
}

Error Call::Mismatch(std::string_view needs) const {
  return Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
               fmt::format("{} needs {}.", function, needs));
}

const std::vector<FunctionGroup>& AllFunctions() {
  static const std::vector<FunctionGroup> kGroups = {
      {"Conditions and comparisons", ConditionalFunctions()},
      {"Arithmetic", ArithmeticFunctions()},
      {"Mathematics", MathFunctions()},
      {"Strings", StringFunctions()},
      {"Patterns and regular expressions", PatternFunctions()},
      {"Encodings and hashes", EncodingFunctions()},
      {"Dates and times", DatetimeFunctions()},
      {"Arrays", ArrayFunctions()},
      {"Maps and structs", MapFunctions()},
      {"Functions that take a lambda", LambdaFunctions()},
      {"JSON", JsonFunctions()},
      {"Aggregates", AggregateFunctions()},
      {"Window functions", WindowFunctions()},
      {"Session and random values", SessionFunctions()}};
  return kGroups;
}

ExprPtr BindCall(const sql::Expr& syntax, const Scope& scope) {
  const std::string& name = syntax.name[0];
  if (IsGenerator(syntax)) {
    throw Error("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
                fmt::format("{} is not allowed here.", name),
                "Make it a whole item of a select list, or use LATERAL VIEW.");
  }
  const Function& first = *FindOverloads(name).front();
  const bool is_window = std::holds_alternative<EngineWindow>(first.implementation);
  if (syntax.modifiers && !IsAggregate(first) && !is_window) {
    throw Error(
        syntax.modifiers->over ? "UNSUPPORTED_EXPR_FOR_WINDOW"
                               : "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
        fmt::format("{} is not an aggregate, so it takes no DISTINCT, FILTER or OVER.", name));
  }
  const Scope& inner = IsAggregate(first) && scope.in_aggregates ? *scope.in_aggregates : scope;
  Call call{name, BindArguments(syntax, inner), {}, inner, &syntax};
  return Instantiate(ChooseOverload(call), call);
}

ExprPtr CallFunction(const std::string& name, Exprs args, const Scope& scope) {
  Call call{name, std::move(args), {}, scope, nullptr};
  return Instantiate(ChooseOverload(call), call);
}

}  // namespace silt
