#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/settings.h"
#include "log/actions.h"
#include "parquet/bounds.h"

namespace silt {

// Writes the `stats` of a table's new files. It borrows the layout.
class StatisticsFormat {
 public:
  StatisticsFormat(const FileLayout& layout, const Metadata& metadata, const Settings& settings);

  // `summaries` has one for each leaf. Empty if statistics are turned off.
  std::string ToJson(int64_t rows, std::span<const ColumnSummary> summaries) const;

 private:
  const FileLayout& layout_;
  bool enabled_;
  size_t prefix_length_;
  std::vector<size_t> indexed_leaves_;
};

}  // namespace silt
