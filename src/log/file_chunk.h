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

// Add actions in columns: a row group of a checkpoint, or those of a run of commits. Immutable and
// thread-safe. What is derived from the columns is computed once, and shared by every snapshot.
class FileChunk {
 public:
  // Gets the position in the list of wanted rows, and the JSON.
  using StatsVisitor = std::function<void(size_t, std::string_view)>;

  // A chunk whose columns are in memory.
  static std::shared_ptr<const FileChunk> Of(AddColumns columns);
  virtual ~FileChunk() = default;

  int64_t rows() const { return rows_; }
  virtual bool in_memory() const = 0;

  // Null if nothing is in it. Statistics are too large to keep, so they come through VisitStats.
  const std::shared_ptr<arrow::Array>& Column(AddField field) const;
  AddColumns ColumnsWithoutStats() const;
  // Calls `visit` for each of these ascending rows that has statistics.
  virtual void VisitStats(std::span<const uint32_t> rows, const StatsVisitor& visit) const = 0;

  // One column per leaf. The leaves must differ from each other.
  std::vector<ScalarColumnPtr> Stats(const Context& context,
                                     std::span<const StatsLeaf> leaves) const;
  // An unknown value here is NULL. A timestamp without a zone is in `zone`.
  ScalarColumnPtr PartitionColumn(const std::string& physical_name, const Type& type,
                                  const TimeZone& zone) const;

  // The row's FileKey, and the std::hash of each row's.
  std::string KeyAt(int64_t row) const;
  const std::vector<uint64_t>& KeyHashes() const;

 protected:
  explicit FileChunk(int64_t rows) : rows_(rows) {}

  virtual std::shared_ptr<arrow::Array> LoadColumn(AddField field) const = 0;
  // A leaf of a checkpoint's stats_parsed, or null if it must come from the JSON.
  virtual std::shared_ptr<arrow::Array> LoadParsedStats(const ColumnPath& /*path*/) const {
    return nullptr;
  }

 private:
  // Computes a value once, or again after a failure.
  template <typename T>
  class Lazy {
   public:
    const T& Get(const auto& compute) const {
      const std::lock_guard lock(mutex_);
      if (!value_) value_ = compute();
      return *value_;
    }

   private:
    mutable std::mutex mutex_;
    mutable std::optional<T> value_;
  };
  using CacheKey = std::pair<ColumnPath, std::string>;

  std::vector<ScalarColumn> ParseJsonStats(const Context& context,
                                           const std::vector<StatsLeaf>& leaves) const;

  const int64_t rows_;
  std::array<Lazy<std::shared_ptr<arrow::Array>>, kAddFieldCount> columns_;
  Lazy<std::vector<uint64_t>> key_hashes_;
  mutable std::mutex typed_mutex_;
  mutable std::map<CacheKey, ScalarColumnPtr> typed_;
};

// The typed values of one partition column in an array of partitionValues, which may be null.
ScalarColumn ParsePartitionColumn(const arrow::Array* partition_values, int64_t rows,
                                  const std::string& physical_name, const Type& type,
                                  const TimeZone& zone);

TimeZone SessionZone(const Context& context);

}  // namespace silt
