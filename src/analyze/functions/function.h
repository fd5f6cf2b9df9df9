#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "analyze/scope.h"

namespace silt {

// One call being bound. Its arguments have the types of the overload that was chosen.
struct Call {
  const std::string& function;
  Exprs args;
  // The signature's result type, or VOID if the signature leaves it open.
  Type result;
  const Scope& scope;
  // Null where an expression is built instead of parsed.
  const sql::Expr* syntax;

  const Type& type(size_t i) const { return args[i]->type; }
  const TimeZone& zone() const { return scope.environment.zone(); }
  const sql::CallModifiers& modifiers() const;

  // Calls another function of the table.
  ExprPtr Invoke(const std::string& name, Exprs arguments) const;
  ExprPtr CastTo(const ExprPtr& value, const Type& to) const;
  // `kernel` over this call's arguments.
  ExprPtr Run(Kernel kernel, const Type& to) const;
  // The value of an argument that must be constant.
  Value Constant(size_t i) const;
  // Binds the lambda that stands as argument `i`, given as many of `parameters` as it takes.
  ExprPtr BindLambda(size_t i, std::span<const Type> parameters, size_t required) const;
  Error Mismatch(std::string_view needs) const;
};

// A fragment of the engine's SQL (see Expr), where its function agrees with Spark's.
struct EngineSql {
  const char* text;
};

// An expression in Databricks SQL of the arguments a, b, c and so on.
struct Defined {
  const char* text;
};

// An aggregate function of the engine, such as "min($0)". It takes DISTINCT, FILTER and OVER.
struct EngineAggregate {
  const char* text;
};

// A window function of the engine, which needs an ordered window.
struct EngineWindow {
  const char* text;
};

using Binder = ExprPtr (*)(Call&);

// A function that binds itself, and takes DISTINCT, FILTER or OVER.
struct AggregateBinder {
  Binder bind;
};

// One overload. The first whose types fit as they are is chosen, and otherwise the first that fits
// with implicit casts.
//
// A signature reads "string, int=1, T... -> array<T>". A parameter may have a default, and the
// last may repeat, zero or more times. Beside SQL's types there are:
//   T, K, V    the common type of all that stands for the letter; also in array<T> and map<K,V>
//   any        whatever is given; array and map likewise
//   numeric    any number; integral and decimal likewise
//   datetime   either kind of timestamp
//   lambda     left for Call::BindLambda
// The result may be $0, the type of that argument, or ?, whatever the implementation gives.
struct Function {
  // Separated by spaces. A name that starts with an underscore is for other entries only.
  std::string_view names;
  std::string_view signature;
  std::variant<EngineSql, Defined, Kernel, Binder, EngineAggregate, EngineWindow, AggregateBinder>
      implementation;
};

struct FunctionGroup {
  std::string_view title;
  std::vector<Function> functions;
};

// Everything that Silt can call. Anything else is UNRESOLVED_ROUTINE.
const std::vector<FunctionGroup>& AllFunctions();

ExprPtr BindCall(const sql::Expr& call, const Scope& scope);
ExprPtr CallFunction(const std::string& name, Exprs args, const Scope& scope);

}  // namespace silt
