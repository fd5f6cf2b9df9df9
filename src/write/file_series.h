#pragma once

#include <condition_variable>

#include <map>
#include <mutex>
#include <vector>

#include "write/data_files.h"

namespace silt {

// Row groups of one partition on their way into files. It starts another file where the next row
// group would take one past the limits. Thread-safe, and no thread waits for another's writing
// unless the store falls behind.
class FileSeries {
 public:
  FileSeries(DataFiles& files, AddFile prototype, SizeLimits limits = {})
      : files_(files), prototype_(std::move(prototype)), limits_(limits) {}

  // Row groups are written in the order of their turns. Every turn taken must be given to Append.
  size_t TakeTurn() { return turns_taken_++; }
  void Append(size_t turn, std::vector<EncodedRowGroup> groups);
  void Append(EncodedRowGroup group);
  // Instead of those, for a file of one row group. It is written while `produce` makes its chunks,
  // so that the disk is nearly done when that is.
  void WriteAlone(int64_t rows,
                  const std::function<void(const std::function<void(EncodedChunk)>&)>& produce);

  bool is_open() const { return is_open_; }
  // Ends the current file, once any running Append has. A later Append starts another.
  void CloseFile();
  // The closed files. No other call may be running.
  std::vector<AddFile> TakeFiles() { return std::move(closed_); }

 private:
  void Write(const EncodedRowGroup& group);
  void EndFile();

  DataFiles& files_;
  const AddFile prototype_;
  const SizeLimits limits_;
  std::atomic<size_t> turns_taken_ = 0;
  std::atomic<bool> is_open_ = false;

  std::mutex mutex_;
  std::condition_variable progressed_;
  std::map<size_t, std::vector<EncodedRowGroup>> waiting_;
  size_t next_turn_ = 0;
  bool writing_ = false;
  std::exception_ptr failure_;

  // These belong to the thread that is writing.
  std::unique_ptr<OpenDataFile> open_;
  int64_t open_value_bytes_ = 0;
  std::vector<AddFile> closed_;
};

}  // namespace silt
