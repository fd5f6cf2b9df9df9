#pragma once

#include <duckdb.hpp>
#include <memory>
#include <string>

#include "engine/engine.h"

namespace silt {

duckdb::TableFunction CsvScanFunction();

// Returns the call of that function which scans the files.
std::string AddCsvScan(duckdb::ClientContext& client, const Context& context,
                       std::shared_ptr<const CsvTable> table);

}  // namespace silt
