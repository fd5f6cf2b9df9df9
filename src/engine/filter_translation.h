#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/expression.hpp>

#include "base/context.h"
#include "engine/engine.h"
#include "skipping/predicate.h"

namespace silt {

// The files among `candidates` that may hold a row passing all of `filters`. In these, a bound
// reference's index is a position in the table's schema.
//
// Statistics judge comparisons, IN lists and prefixes, also through monotonic casts and functions.
// A deterministic filter on partition columns alone is evaluated exactly, whatever it is.
FileSelection PruneFiles(duckdb::ClientContext& client, const Context& context,
                         const Snapshot& snapshot, std::span<const FileId> candidates,
                         const std::vector<duckdb::unique_ptr<duckdb::Expression>>& filters);

}  // namespace silt
