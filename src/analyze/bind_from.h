#pragma once

#include "analyze/scope.h"

namespace silt {

// Resolves a FROM clause.
Relation BindFrom(const sql::Relation& from, const Scope& outer);

}  // namespace silt
