#pragma once

#include "commands/workspace.h"
#include "silt/session.h"

namespace silt {

// Session::Write: an INSERT ... BY NAME of `data` or, for a new table or schema, a CREATE TABLE AS.
Result WriteData(Workspace& workspace, std::string_view table,
                 std::shared_ptr<arrow::RecordBatchReader> data, const WriteOptions& options);

}  // namespace silt
