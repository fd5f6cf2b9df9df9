#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>

#include "base/context.h"
#include "log/table.h"

namespace silt {

// DESCRIBE HISTORY: a row for each commit that is still in the log, newest first.
std::shared_ptr<arrow::Table> DescribeHistory(const Context& context, Table& table,
                                              std::optional<int64_t> limit);

// DESCRIBE DETAIL: one row. `name` is the table's name in the catalog, if it has one.
std::shared_ptr<arrow::Table> DescribeDetail(const Context& context, Table& table,
                                             const std::optional<std::string>& name);

}  // namespace silt
