#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/context.h"
#include "log/table.h"

namespace silt {

// CHECKPOINT: writes one for the latest version, and cleans the log up.
std::shared_ptr<arrow::Table> CheckpointTable(const Context& context, Table& table);

// COMPACT LOG: writes one log compaction file for the commits since the last checkpoint.
std::shared_ptr<arrow::Table> CompactLog(const Context& context, Table& table);

}  // namespace silt
