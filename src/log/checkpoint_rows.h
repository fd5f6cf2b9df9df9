#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>

#include "base/datetime.h"
#include "log/file_set.h"

namespace silt {

// Turns actions into the rows of a table's checkpoint. Immutable and thread-safe.
class CheckpointRows {
 public:
  // A sidecar has only the columns "add" and "remove".
  CheckpointRows(const Metadata& metadata, TimeZone zone, bool for_sidecar);

  const Schema& schema() const { return schema_; }
  bool has_json_stats() const { return json_stats_; }

  // Each batch has the columns of schema(), of the null type where they are empty.
  std::shared_ptr<arrow::RecordBatch> Adds(const FileChunk& chunk,
                                           std::span<const uint32_t> rows) const;
  std::shared_ptr<arrow::RecordBatch> Removes(std::span<const RemoveFile> files) const;
  std::shared_ptr<arrow::RecordBatch> FromJsonLines(const std::string& table_actions) const;

 private:
  std::shared_ptr<arrow::RecordBatch> Batch(size_t first_column,
                                            const arrow::ArrayVector& columns) const;

  const TimeZone zone_;
  const bool json_stats_;
  // Void where the table does not want them.
  Type parsed_stats_;
  Type parsed_partitions_;
  Schema schema_;
};

}  // namespace silt
