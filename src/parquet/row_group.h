#pragma once

#include <vector>

#include "parquet/column_encoder.h"

namespace silt {

// A row group ends at this many rows or encoded bytes: enough for dictionaries to pay, and few
// enough that readers can skip and parallelize within a file.
inline constexpr int64_t kRowGroupRows = 128 << 10;
inline constexpr int64_t kRowGroupBytes = 32 << 20;

// A finished row group that belongs to no file yet.
struct EncodedRowGroup {
  int64_t rows = 0;
  // What its values take in memory, if it was encoded from them.
  int64_t value_bytes = 0;
  std::vector<EncodedChunk> chunks;

  int64_t size() const;
};

class RowGroupEncoder {
 public:
  explicit RowGroupEncoder(const FileLayout& layout);

  // Moves the first `rows` rows out of `block`.
  void Take(LeafBlock& block, size_t rows);

  int64_t rows() const { return group_.rows; }
  int64_t value_bytes() const { return group_.value_bytes; }
  int64_t encoded_size() const;
  int64_t memory() const;

  EncodedRowGroup Finish() &&;

 private:
  const FileLayout& layout_;
  std::vector<ColumnEncoder> columns_;
  EncodedRowGroup group_;
};

}  // namespace silt
