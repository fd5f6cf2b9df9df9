#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "log/actions.h"
#include "storage/store.h"

namespace silt {

inline constexpr char kLogFolder[] = "_delta_log";
inline constexpr char kSidecarFolder[] = "_delta_log/_sidecars";
inline constexpr char kLastCheckpointKey[] = "_delta_log/_last_checkpoint";

// The key of a version's file that ends in `suffix`.
std::string LogKey(Version version, std::string_view suffix);
inline std::string CommitKey(Version version) { return LogKey(version, ".json"); }
inline std::string ChecksumKey(Version version) { return LogKey(version, ".crc"); }
std::string CompactionKey(Version first, Version last);
// Parts count from 1. One of one is a classic checkpoint.
std::string CheckpointKey(Version version, int64_t part, int64_t parts);

// A file of the log, as its name describes it.
struct LogFile {
  enum class Kind { kCommit, kChecksum, kCompaction, kCheckpointPart, kCheckpoint };

  // Nothing for a name that the protocol does not define.
  static std::optional<LogFile> Recognize(FileInfo info);

  FileInfo info;
  Kind kind = Kind::kCommit;
  Version version = 0;
  // Differs from `version` only for a compaction.
  Version last_version = 0;
  int64_t part = 1;
  int64_t parts = 1;
};

// All the parts of one checkpoint.
struct CheckpointFiles {
  Version version = 0;
  std::vector<std::string> keys;
};

// The log's files from some version on, each list in ascending order.
struct LogListing {
  std::vector<LogFile> commits;
  std::vector<LogFile> compactions;
  // Checksums and the files of checkpoints, whole or not.
  std::vector<LogFile> others;
  // Whole ones only. Among those of a version, the last is to be preferred.
  std::vector<CheckpointFiles> checkpoints;

  // The newest version that any file shows to have been committed, or -1.
  Version NewestVersion() const;
  bool HasCommit(Version version) const;
};

LogListing ListLog(Store& store, Version from, ListDetail detail = ListDetail::kNames);

}  // namespace silt
