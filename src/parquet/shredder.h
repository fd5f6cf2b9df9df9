#pragma once

#include <arrow/type_fwd.h>

#include <functional>

#include "parquet/leaf.h"

namespace silt {

// Takes Arrow arrays apart into leaves. It accepts every Arrow layout of a column's type, and the
// null type for any column. Used by one thread at a time.
class Shredder {
 public:
  explicit Shredder(const FileLayout& layout)
      : layout_(layout), buffers_(layout.leaves().size()), block_(layout.leaves().size()) {}

  // `columns` has an array for each field of the layout's schema. The result borrows from them,
  // and lasts until the next call. Throws DELTA_NOT_NULL_CONSTRAINT_VIOLATED, or an error for a
  // value that Delta cannot hold.
  const LeafBlock& Shred(const arrow::ArrayDataVector& columns, int64_t offset, int64_t rows);
  // The same for one leaf. Threads may shred different leaves at once.
  const LeafSlice& ShredLeaf(const arrow::ArrayDataVector& columns, size_t leaf, int64_t offset,
                             int64_t rows);

  // Calls consume(block, offset) for the rows of `batch`, at most `most_rows` at a time.
  void ForEachBlock(const arrow::RecordBatch& batch, int64_t most_rows,
                    const std::function<void(const LeafBlock&, int64_t)>& consume);

  // What a row takes in memory, judged by the first few. It invalidates the last block.
  int64_t EstimateRowBytes(const arrow::RecordBatch& batch);

 private:
  void ShredLeaves(const arrow::ArrayDataVector& columns, size_t first_leaf, size_t end_leaf,
                   int64_t offset, int64_t rows);

  const FileLayout& layout_;
  std::vector<LeafBuffer> buffers_;
  LeafBlock block_;
};

Error NotNullViolation(const std::string& column);

}  // namespace silt
