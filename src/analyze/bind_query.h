#pragma once

#include <functional>

#include "analyze/scope.h"

namespace silt {

// The value that DEFAULT has in an INSERT's source, for the column at an index or with an alias.
using DefaultProvider = std::function<ExprPtr(size_t index, const std::string& alias)>;

// Resolves and types a query. The result's columns are exactly its plan's output.
Relation BindQuery(const sql::Query& query, const Scope& outer,
                   const DefaultProvider& defaults = {});

// Gives a relation's columns other names, if `aliases` has any.
Relation RenameColumns(Relation relation, const sql::Name& aliases);

}  // namespace silt
