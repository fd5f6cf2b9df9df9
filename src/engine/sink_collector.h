#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <duckdb.hpp>
#include <duckdb/main/client_config.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "base/batch_sink.h"
#include "engine/engine.h"

namespace silt {

// Where the rows of one query go.
struct QueryOutput {
  Schema schema;
  std::shared_ptr<arrow::Schema> layout;
  RowOrder order = RowOrder::kAny;
  // If null, the batches are kept below, under keys that sort in the query's order.
  BatchSink* sink = nullptr;

  std::mutex mutex;
  std::multimap<uint64_t, std::shared_ptr<arrow::RecordBatch>> batches;
  std::atomic<int64_t> rows = 0;
};

// Ends a query's plan in an operator that turns chunks into Arrow on the threads that make them.
// It borrows `output`.
duckdb::get_result_collector_t CollectInto(QueryOutput& output);

}  // namespace silt
