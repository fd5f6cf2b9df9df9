#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "parquet/parquet_source.h"
#include "parquet/row_group.h"

namespace silt {

// Row groups that must wait on local disk. Each is a small Parquet file of its own inside one
// nameless file, so spilled rows are already compressed, and come back by the way that OPTIMIZE
// reads. Thread-safe. It must outlive what it returns.
class SpillFile {
 public:
  struct Entry {
    int64_t offset;
    int64_t size;
    int64_t rows;
    int64_t value_bytes;
    // Set if it is held in memory instead.
    std::shared_ptr<arrow::Buffer> bytes;
  };

  // The file is made on first use.
  SpillFile(const FileLayout& layout, std::string directory)
      : layout_(layout), directory_(std::move(directory)) {}

  Entry Write(const EncodedRowGroup& group);
  // An entry that stays in memory, for a group that is about to be merged.
  Entry Hold(const EncodedRowGroup& group) const;
  SourceRowGroup Open(const Entry& entry) const;

 private:
  Error Failure() const;

  const FileLayout& layout_;
  const std::string directory_;
  std::mutex mutex_;
  int descriptor_ = -1;  // `reader_` closes it.
  std::shared_ptr<arrow::io::RandomAccessFile> reader_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace silt
