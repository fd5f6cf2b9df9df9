#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/context.h"
#include "log/actions.h"
#include "parquet/parquet_writer.h"
#include "storage/store.h"
#include "write/file_statistics.h"

namespace silt {

// A data file being written.
struct OpenDataFile {
  std::string key;
  AddFile action;
  std::unique_ptr<WritableFile> file;
  std::unique_ptr<ParquetWriter> writer;
};

// The new data files of one operation on a table: how they are stored, named and described. Until
// they are released, they are deleted with it. Thread-safe.
class DataFiles {
 public:
  // Throws if the table's schema cannot be stored.
  DataFiles(const Context& context, std::shared_ptr<Store> store, const Metadata& metadata,
            bool data_change);
  ~DataFiles();

  // It takes batches of the whole logical schema, and leaves the partition columns out.
  const FileLayout& layout() const { return layout_; }
  const std::vector<size_t>& partition_positions() const { return partition_positions_; }

  // `prototype` gives the partition values, in the table's order, and the tags.
  std::unique_ptr<OpenDataFile> Create(const AddFile& prototype);
  // Ends the file and returns its action. The commit makes it durable.
  AddFile Close(std::unique_ptr<OpenDataFile> file);
  int open_count() const { return open_count_; }

  // Makes the closed files the caller's. No other call may be running.
  void Release() { keys_.clear(); }

 private:
  std::string NewKey(const StringPairs& partition_values);

  const std::shared_ptr<Store> store_;
  const std::vector<size_t> partition_positions_;
  const FileLayout layout_;
  const StatisticsFormat statistics_;
  const bool data_change_;
  std::string suffix_;
  size_t random_prefix_length_ = 0;  // 0: Hive-style folders.
  std::atomic<int> created_count_ = 0;
  std::atomic<int> open_count_ = 0;

  std::mutex mutex_;
  std::vector<std::string> keys_;
};

}  // namespace silt
