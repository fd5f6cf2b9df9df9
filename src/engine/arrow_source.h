#pragma once

#include <arrow/type_fwd.h>

#include <duckdb.hpp>
#include <memory>
#include <string>

#include "base/context.h"

namespace silt {

duckdb::TableFunction ArrowScanFunction();

// Each returns the call of that function which scans the data.
std::string AddArrowSource(duckdb::ClientContext& client, const Context& context,
                           std::shared_ptr<arrow::Table> table);
std::string AddArrowSource(duckdb::ClientContext& client, const Context& context,
                           std::shared_ptr<arrow::RecordBatchReader> reader);

}  // namespace silt
