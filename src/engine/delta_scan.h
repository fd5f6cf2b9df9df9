#pragma once

#include <duckdb.hpp>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace silt {

// DuckDB's Parquet scan, reading the files and the schema of a snapshot. It prunes files by the
// query's filters when it is planned, and again by join keys when it starts.
duckdb::TableFunction DeltaScanFunction(duckdb::DatabaseInstance& database);

// Returns the FROM item that scans `request`. With `reports_progress`, it counts bytes in
// context.progress.
std::string AddDeltaScan(duckdb::ClientContext& client, const Context& context, ScanRequest request,
                         bool reports_progress);

std::vector<ScanReport> DeltaScanReports(duckdb::ClientContext& client);

}  // namespace silt
