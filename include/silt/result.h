#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

namespace silt {

// What a finished statement returned. Statements such as CREATE TABLE return no columns.
struct Result {
  // Never null. Timestamps carry the session's time zone.
  std::shared_ptr<arrow::Table> table;
  // The SQL type of each column, such as "decimal(10,2)" or "array<string>".
  std::vector<std::string> types;
  // Remarks for the user that are not errors, such as a setting that has no effect here.
  std::vector<std::string> notices;
};

}  // namespace silt
