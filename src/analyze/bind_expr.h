#pragma once

#include <string_view>

#include "analyze/scope.h"

namespace silt {

// Resolves and types an expression. Errors carry its position.
ExprPtr BindExpr(const sql::Expr& expr, const Scope& scope);

// The same, refusing aggregates, windows and generators, which `clause` cannot hold.
ExprPtr BindScalar(const sql::Expr& expr, const Scope& scope, std::string_view clause);
ExprPtr BindCondition(const sql::Expr& expr, const Scope& scope, std::string_view clause);

// Throws if `expr` has one of the `forbidden` traits.
void Forbid(const Expr& expr, uint8_t forbidden, std::string_view clause, SourcePosition position);

// The columns that *, t.* or a struct's s.* stands for, less those after EXCEPT.
std::vector<NamedExpr> ExpandStar(const sql::Expr& star, const Scope& scope);

// The value of a constant, cast to `type`. Throws if it is not constant, naming `what` it is.
Value ConstantValue(const ExprPtr& expr, const Type& type, Environment& environment,
                    std::string_view what);

PointInTime BindTimeTravel(const sql::TimeTravel& as_of, Environment& environment);

// Runs `bind`, and gives its errors a position if they have none.
template <typename Bind>
auto WithPosition(SourcePosition position, Bind bind) {
  try {
    return bind();
  } catch (const Error& error) {
    if (error.position()) throw;
    throw error.At(position);
  }
}

}  // namespace silt
