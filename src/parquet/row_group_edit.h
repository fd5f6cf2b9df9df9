#pragma once

#include <functional>
#include <vector>

#include "base/thread_pool.h"
#include "parquet/parquet_source.h"
#include "parquet/row_group.h"

namespace silt {

// Changes to the rows of one row group. Offsets ascend, and none is in both lists.
struct RowGroupEdit {
  std::vector<uint32_t> removed;
  std::vector<uint32_t> replaced;
  // Gives a leaf's new values for `count` of `replaced`, from the `first` on, until its next call.
  using Values = std::function<LeafSlice(size_t first, size_t count)>;
  // One for each leaf of the layout, which is null unless that changes.
  std::vector<Values> values;
};

// Gives `consume` the chunks of the row group after `edit`, which must leave it a row: in order,
// one at a time, and each as early as it can. Unless rows are removed, the columns that do not
// change are copied instead of decoded.
void EditRowGroup(const FileLayout& layout, const SourceRowGroup& input, const RowGroupEdit& edit,
                  ThreadPool& pool, const std::function<void(EncodedChunk)>& consume);

}  // namespace silt
