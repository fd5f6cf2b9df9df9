#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "schema/type.h"
#include "storage/uri.h"

namespace parquet {
class FileMetaData;
namespace arrow {
class FileReader;
}
}  // namespace parquet

namespace silt {

// An open Parquet file of a checkpoint, read a column of a row group at a time. Thread-safe. Damage
// throws DELTA_CORRUPT_LOG_FILE.
class CheckpointFile {
 public:
  explicit CheckpointFile(StoredFile file);
  ~CheckpointFile();

  const StoredFile& stored() const { return stored_; }
  const std::shared_ptr<arrow::io::RandomAccessFile>& input() const { return input_; }
  const std::shared_ptr<parquet::FileMetaData>& footer() const { return footer_; }
  int row_groups() const;
  int64_t Rows(int group) const;

  bool Has(const ColumnPath& path) const;
  // These two go by the footer. When it does not say, the first is true and the second false.
  bool MayHaveValues(int group, const ColumnPath& path) const;
  bool HasNoNulls(int group, const ColumnPath& leaf) const;

  // The first `depth` names of `path` say which struct field to return, and the rest which of its
  // own fields to read. It is null in rows where a parent is. The path must exist.
  std::shared_ptr<arrow::Array> Read(int group, const ColumnPath& path,
                                     size_t depth = SIZE_MAX) const;

  // Calls visit(i, text) for each of these ascending rows where a string leaf is not null. Pages
  // that hold none of them are not read, and nothing is kept.
  void VisitStrings(int group, const ColumnPath& leaf, std::span<const uint32_t> rows,
                    const std::function<void(size_t, std::string_view)>& visit) const;

 private:
  std::vector<int> LeavesUnder(const ColumnPath& path) const;
  std::optional<int64_t> NullCount(int group, int leaf) const;
  auto Guard(const auto& read) const;

  const StoredFile stored_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::map<ColumnPath, int> leaves_;
};

}  // namespace silt
