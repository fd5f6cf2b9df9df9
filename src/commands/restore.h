#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/context.h"
#include "log/table.h"

namespace silt {

// RESTORE: one new commit gives the table the files and the metadata of `target`, which comes from
// Table::AtVersion or Table::AtTimestamp.
std::shared_ptr<arrow::Table> Restore(const Context& context, Table& table, const Snapshot& target);

}  // namespace silt
