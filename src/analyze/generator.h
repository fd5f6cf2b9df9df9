#pragma once

#include <vector>

#include "analyze/scope.h"

namespace silt {

// Whether `expr` calls explode, posexplode, inline, stack, json_tuple or an _outer form.
bool IsGenerator(const sql::Expr& expr);

// The generated columns under their default names. Those of their parts that are named "generator"
// multiply the rows of the projection that they stand in, in step. With `outer`, an empty input
// gives one row of NULLs.
std::vector<NamedExpr> BindGenerator(const sql::Expr& call, const Scope& scope, bool outer);

// `input` with those columns, and the relation that only they make.
Relation ApplyGenerator(PlanPtr input, std::vector<NamedExpr> generated);

}  // namespace silt
