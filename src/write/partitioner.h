#pragma once

#include <arrow/type_fwd.h>

#include <span>
#include <vector>

#include "log/actions.h"
#include "parquet/shredder.h"

namespace silt {

// Finds the partitions of a block of rows. Used by one thread at a time.
class Partitioner {
 public:
  // `positions` are those of the partition columns in the schema.
  Partitioner(const Metadata& metadata, const std::vector<size_t>& positions,
              const ParquetOptions& options);

  // Takes fewer than 65,535 rows. Throws for a NULL or an empty string in a NOT NULL column.
  void Classify(const arrow::RecordBatch& batch, int64_t offset, int64_t rows);

  // For each row, an index into partitions().
  std::span<const uint32_t> keys() const { return keys_; }
  // Values as the log spells them. Two entries may be equal, such as for '' and NULL.
  const std::vector<StringPairs>& partitions() const { return partitions_; }

 private:
  void Refine(const LeafColumn& column, const LeafSlice& slice);

  const std::vector<size_t>& positions_;
  const FileLayout layout_;
  Shredder shredder_;
  PodVector<uint32_t> keys_;
  std::vector<StringPairs> partitions_;
};

}  // namespace silt
