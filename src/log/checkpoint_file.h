#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/type.h"
#include "storage/uri.h"

namespace parquet {
class FileMetaData;
namespace arrow {
struct SchemaField;
struct SchemaManifest;
}  // namespace arrow
}  // namespace parquet

namespace silt {

// Consecutive rows of one row group.
struct RowRange {
  int group = 0;
  int64_t first = 0;
  int64_t count = 0;
};

// An open Parquet file of a checkpoint. Other writers put a million actions in one row group, so it
// is read by ranges of rows, skipping the pages outside them. Thread-safe. Damage throws
// DELTA_CORRUPT_LOG_FILE.
class CheckpointFile {
 public:
  explicit CheckpointFile(StoredFile file);
  ~CheckpointFile();

  const StoredFile& stored() const { return stored_; }
  const std::shared_ptr<arrow::io::RandomAccessFile>& input() const { return input_; }
  const parquet::FileMetaData& footer() const { return *footer_; }

  bool Has(const ColumnPath& path) const { return Find(path) != nullptr; }
  // False if the file lacks the column, or its footer shows that the row group has nothing in it.
  bool MayHaveValues(int group, const ColumnPath& path) const;
  // By the footer, the least and the greatest value of a leaf in a row group, as an array of two.
  // Null if the footer does not say, or if the leaf has nulls there.
  std::shared_ptr<arrow::Array> Extremes(int group, const ColumnPath& path) const;
  // Ranges of a size fit for one task, which cover the row groups that may have such values.
  std::vector<RowRange> RangesWith(const ColumnPath& path) const;

  // The offsets in `range` of the rows that hold this kind of action, or nothing if all do.
  std::optional<std::vector<uint32_t>> RowsWith(RowRange range, const std::string& action) const;

  // The column at a path through structs, which must exist. It is null wherever a parent is.
  std::shared_ptr<arrow::Array> Read(RowRange range, const ColumnPath& path) const;

  // Calls visit(i, text) for each of these ascending offsets in `range` where a string column is
  // not null, without gathering the strings.
  void VisitStrings(RowRange range, const ColumnPath& path, std::span<const uint32_t> rows,
                    const std::function<void(size_t, std::string_view)>& visit) const;

 private:
  const parquet::arrow::SchemaField* Find(const ColumnPath& path) const;
  auto Guard(const auto& read) const;

  const StoredFile stored_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::unique_ptr<parquet::arrow::SchemaManifest> manifest_;
};

}  // namespace silt
