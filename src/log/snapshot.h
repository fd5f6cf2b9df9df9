#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "log/actions.h"
#include "log/file_set.h"
#include "storage/store.h"

namespace silt {

class Checkpoint;
class Snapshot;
struct FileChanges;
struct LogDelta;
using SnapshotPtr = std::shared_ptr<const Snapshot>;

// What a version checksum file records about the live files.
struct FileTotals {
  int64_t count = 0;
  int64_t bytes = 0;

  bool operator==(const FileTotals&) const = default;
};

// A table at one version. Immutable and thread-safe.
//
// File actions are reconciled when first asked for, so a blind append never pays for them, and a
// later snapshot shares all the chunks of an earlier one.
class Snapshot {
 public:
  // Where a snapshot stands in the log.
  struct Position {
    Version version = -1;
    // The newest log file that was read. While it is unchanged, so is the history up to here.
    FileInfo anchor;
    // Known without reconciling: from a checksum file, or by adding up our own commits.
    std::optional<FileTotals> totals;
  };

  // The state that `checkpoint`, which may be null, and then `deltas` describe. Throws if it lacks
  // a protocol or metadata, or if Silt cannot read such a table.
  static std::shared_ptr<Snapshot> Build(std::shared_ptr<Store> store,
                                         std::shared_ptr<const Checkpoint> checkpoint,
                                         const std::vector<LogDelta>& deltas, Position position);
  // This state after `deltas`.
  std::shared_ptr<Snapshot> Advance(const Context& context, const std::vector<LogDelta>& deltas,
                                    Position position) const;

  // For a committer, which learns this last, before it shares the snapshot.
  void set_anchor(FileInfo anchor) { position_.anchor = std::move(anchor); }

  const std::shared_ptr<Store>& store() const { return store_; }
  const Position& position() const { return position_; }
  Version version() const { return position_.version; }
  const Protocol& protocol() const { return *actions_->protocol; }
  const Metadata& metadata() const { return *actions_->metadata; }
  const Schema& schema() const { return metadata().schema; }
  const TableActions& actions() const { return *actions_; }

  // The configuration of a domain that is not removed.
  std::optional<std::string> FindDomain(const std::string& domain) const;
  // The version that an application last recorded, unless that has expired.
  std::optional<int64_t> AppVersion(const std::string& app_id) const;

  // Throws DELTA_TXN_LOG_FAILED_INTEGRITY if the files disagree with the version's checksum.
  const FileSet& files(const Context& context) const;
  FileTotals Totals(const Context& context) const;
  // The removals, made at or after `since_ms`, of files that are not live again.
  std::vector<RemoveFile> Tombstones(const Context& context, int64_t since_ms) const;

  // What this snapshot was built on, if anything.
  const std::shared_ptr<const Checkpoint>& checkpoint() const { return checkpoint_; }

 private:
  using Changes = std::vector<std::shared_ptr<const FileChanges>>;
  using Removals = std::shared_ptr<const std::vector<RemoveFile>>;

  Snapshot() = default;
  void Absorb(const std::vector<LogDelta>& deltas);
  void Reconcile(const Context& context) const;

  std::shared_ptr<Store> store_;
  Position position_;
  std::shared_ptr<const TableActions> actions_;
  std::shared_ptr<const Checkpoint> checkpoint_;

  // The files are `files_` after `pending_`. Reconciling empties `pending_` into the other two.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const FileSet> files_;
  mutable std::vector<Removals> removals_;
  mutable Changes pending_;
  mutable bool verified_ = false;
};

}  // namespace silt
