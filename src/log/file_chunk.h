#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/datetime.h"
#include "log/file_columns.h"
#include "log/file_stats.h"
#include "log/scalar_column.h"

namespace silt {

using ScalarColumnPtr = std::shared_ptr<const ScalarColumn>;

// Add actions in columns: some rows of a checkpoint, or those of a run of commits. Immutable,
// thread-safe, and shared by every snapshot that has them.
//
// What is decoded from a large chunk is kept from its second use on. So one pass over a million
// files needs memory for only a few chunks, and a session that goes on querying them soon has what
// it needs at hand.
class FileChunk {
 public:
  // Gets a position in a list of rows, and that row's text.
  using TextVisitor = std::function<void(size_t, std::string_view)>;

  // A chunk whose columns are in memory.
  static std::shared_ptr<const FileChunk> Of(AddColumns columns);
  virtual ~FileChunk() = default;

  int64_t rows() const { return rows_; }
  virtual bool in_memory() const = 0;

  // Null if nothing is in it. Statistics are too large to keep, so they come through VisitStats.
  std::shared_ptr<arrow::Array> Column(AddField field) const;
  // The same for `count` rows from `first` on. A large chunk that has not kept the column decodes
  // only those, if they are few.
  std::shared_ptr<arrow::Array> Column(AddField field, int64_t first, int64_t count) const;
  // The same column for a caller that will not come back, so that it does not count as a use.
  std::shared_ptr<arrow::Array> LoadColumn(AddField field) const {
    return LoadRows(field, 0, rows_);
  }
  // Calls `visit` for each of these ascending rows that has statistics.
  virtual void VisitStats(std::span<const uint32_t> rows, const TextVisitor& visit) const = 0;

  // One column per leaf. The leaves must differ from each other.
  std::vector<ScalarColumnPtr> Stats(std::span<const StatsLeaf> leaves) const;
  // The least and the greatest value of a leaf, if every file has one and they are known without
  // reading the leaf. They may also cover files outside the chunk.
  virtual std::shared_ptr<arrow::Array> StatsExtremes(const StatsLeaf& /*leaf*/) const {
    return nullptr;
  }
  // An unknown value here is NULL. A timestamp without a zone is in `zone`.
  ScalarColumnPtr PartitionColumn(const std::string& physical_name, const Type& type,
                                  const TimeZone& zone) const;

  // The row's FileKey, and the std::hash of each row's.
  std::string KeyAt(int64_t row) const;
  std::shared_ptr<const std::vector<uint64_t>> KeyHashes() const;

 protected:
  explicit FileChunk(int64_t rows) : rows_(rows) {}
  std::vector<uint32_t> AllRows() const;

  virtual std::shared_ptr<arrow::Array> LoadRows(AddField field, int64_t first,
                                                 int64_t count) const = 0;
  // Calls visit(row, path) for each row that has one.
  virtual void VisitPaths(const TextVisitor& visit) const = 0;
  // A leaf of a checkpoint's stats_parsed, or null if it must come from the JSON.
  virtual std::shared_ptr<arrow::Array> LoadParsedStats(const ColumnPath& /*path*/) const {
    return nullptr;
  }

 private:
  template <typename T>
  struct Cached {
    std::optional<std::shared_ptr<T>> kept;
    bool used = false;
    int excerpts = 0;
  };

  template <typename T>
  std::shared_ptr<T> Offer(Cached<T>& cached, std::shared_ptr<T> value) const;

  const int64_t rows_;
  mutable std::recursive_mutex mutex_;
  mutable std::array<Cached<arrow::Array>, kAddFieldCount> columns_;
  mutable Cached<const std::vector<uint64_t>> key_hashes_;
  // By path and type.
  mutable std::map<std::pair<ColumnPath, std::string>, Cached<const ScalarColumn>> typed_;
};

// The typed values of one partition column in an array of partitionValues, which may be null.
ScalarColumn ParsePartitionColumn(const arrow::Array* partition_values, int64_t rows,
                                  const std::string& physical_name, const Type& type,
                                  const TimeZone& zone);

}  // namespace silt
