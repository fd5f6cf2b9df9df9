#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <span>
#include <string>

#include "commands/rewrite_run.h"

namespace silt {

// The operationMetrics of one OPTIMIZE commit.
std::map<std::string, int64_t> CommitMetrics(std::span<const AddFile> added,
                                             std::span<const AddFile> removed);

// The row that OPTIMIZE returns. `considered` are the files that passed its WHERE.
std::shared_ptr<arrow::Table> OptimizeResult(const Context& context, const Snapshot& snapshot,
                                             const FileSelection& considered,
                                             RewriteGoal::Kind kind, const RewriteOutcome& outcome,
                                             int64_t start_ms);

}  // namespace silt
