#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>

#include "base/context.h"
#include "log/table.h"

namespace silt {

struct VacuumRequest {
  // Unset: the table's delta.deletedFileRetentionDuration.
  std::optional<double> retain_hours;
  bool dry_run = false;
  // Find the files in the log instead of listing the table's folders.
  bool lite = false;
};

// VACUUM: deletes the files under the table's root that no version within the retention needs. The
// result is the table's path or, for a dry run, the path of each file that would go.
std::shared_ptr<arrow::Table> Vacuum(const Context& context, Table& table,
                                     const VacuumRequest& request);

}  // namespace silt
