#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"
#include "log/action_parser.h"
#include "log/file_columns.h"
#include "log/file_set.h"
#include "storage/store.h"

namespace silt {

// The file actions of a run of commits, in order and not yet reconciled.
struct FileChanges {
  // Null if there are none.
  std::shared_ptr<const FileChunk> adds;
  std::vector<RemoveFile> removes;
  // For each removal, how many of the adds came before it.
  std::vector<uint32_t> adds_before;
  // Whether the adds are known to have names that the table never had.
  bool adds_are_new = false;
};

// What a run of commits does to a table.
struct LogDelta {
  TableActions actions;
  std::shared_ptr<const FileChanges> files;
};

class LogDeltaBuilder : public ActionVisitor {
 public:
  void OnAdd(const AddFile& file) override { adds_.Append(file); }
  void OnRemove(RemoveFile file) override;
  TableActions& table_actions() override { return actions_; }

  // Returns what came so far, and starts again.
  LogDelta Finish(bool adds_are_new = false);

 private:
  TableActions actions_;
  AddColumnsBuilder adds_;
  FileChanges changes_;
};

LogDelta ToLogDelta(const CommitActions& commit, bool adds_are_new);

// Throws FILE_NOT_FOUND.
FileContents ReadLogFile(Store& store, const std::string& key);

// A log file that is missing or malformed, so that a loader can try to do without it.
class UnusableLogFile : public Error {
 public:
  UnusableLogFile(const Error& cause, std::string key) : Error(cause), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

  // Runs `read`, and reports damage as this exception. A storage failure is no damage.
  static auto Guard(const std::string& key, const auto& read) {
    try {
      return read();
    } catch (const Error& error) {
      if (error.error_class() != "DELTA_CORRUPT_LOG_FILE" &&
          error.error_class() != "FILE_NOT_FOUND")
        throw;
      throw UnusableLogFile(error, key);
    }
  }

 private:
  std::string key_;
};

struct LogTail {
  std::vector<LogDelta> deltas;
  FileInfo last_file;
};

// Reads and parses commit or log compaction files in parallel. Throws UnusableLogFile.
LogTail ReadLogTail(const Context& context, Store& store, std::span<const std::string> keys);

}  // namespace silt
