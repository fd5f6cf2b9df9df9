#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>

#include "analyze/plan.h"
#include "engine/engine.h"

// Rows are far quicker to keep as Arrow data than in a temporary table, but only that can spill.
namespace silt {

// All the rows of `reader`, if they take at most `limit` bytes. Otherwise null, and `reader` is
// replaced by one that still gives them all.
std::shared_ptr<arrow::Table> HoldStream(const Progress& progress,
                                         std::shared_ptr<arrow::RecordBatchReader>& reader,
                                         int64_t limit);

// The rows of `sql`, in any order. It stops the query and returns null once they pass `limit`
// bytes.
std::shared_ptr<arrow::Table> HoldResult(EngineStatement& statement, const std::string& sql,
                                         const Schema& schema, int64_t limit);

// `reader` again. Its rows are shown to `inspect` first, many at a time, as a stream that a
// statement lets go of once it is read.
using Inspect = std::function<void(std::shared_ptr<const Source>)>;
std::shared_ptr<arrow::RecordBatchReader> Inspected(
    std::shared_ptr<arrow::RecordBatchReader> reader, Inspect inspect);

// A plan that gives `rows` as `columns`.
PlanPtr ScanOfHeld(std::shared_ptr<arrow::Table> rows, Exprs columns);

}  // namespace silt
