#pragma once

#include "analyze/bind_query.h"

namespace silt {

// A SELECT together with the ORDER BY and LIMIT of its `query`, which may use its input's columns.
Relation BindSelect(const sql::Select& select, const sql::Query& query, const Scope& outer,
                    const DefaultProvider& defaults);

// The ORDER BY and LIMIT of any other `query`.
Relation OrderAndLimit(Relation body, const sql::Query& query, const Scope& outer);

}  // namespace silt
