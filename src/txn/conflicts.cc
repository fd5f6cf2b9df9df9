#include "txn/conflicts.h"

#include <fmt/format.h>

#include <algorithm>

#include "log/replay.h"
#include "log/table_features.h"
#include "log/table_properties.h"
#include "skipping/file_matcher.h"
#include "storage/uri.h"
#include "txn/row_tracking.h"

namespace silt {
namespace {

// A file that the winner added and that may hold rows which we would have read.
const AddFile* FindPhantom(const Context& context, const Metadata& metadata, const ReadSet& reads,
                           const CommitActions& winner) {
  if (winner.adds.empty() || (!reads.whole_table && reads.predicates.empty())) return nullptr;
  if (reads.whole_table) return winner.adds.data();
  const FileSet added({{ToLogDelta(winner, false).files->adds, nullptr, std::ssize(winner.adds)}});
  const FileSelection matching =
      SelectFiles(context, metadata, added, added.All(), Predicate::Or(reads.predicates));
  return matching.empty() ? nullptr : &winner.adds[matching[0]];
}

bool AppendsMatter(IsolationLevel level, const CommitActions& ours, const CommitActions& winner) {
  const bool blind = winner.info && winner.info->is_blind_append.value_or(false);
  return level == IsolationLevel::kSerializable ||
         (level == IsolationLevel::kWriteSerializable && (!blind || ours.metadata));
}

}  // namespace

IsolationLevel IsolationOf(const CommitActions& commit, const Metadata& metadata) {
  const bool changes_data = std::ranges::any_of(commit.adds, &AddFile::data_change) ||
                            std::ranges::any_of(commit.removes, &RemoveFile::data_change);
  if (!changes_data && !commit.metadata && !commit.protocol && commit.transactions.empty())
    return IsolationLevel::kSnapshotIsolation;
  return TableProperties(metadata).Find("delta.isolationLevel") == "WriteSerializable"
             ? IsolationLevel::kWriteSerializable
             : IsolationLevel::kSerializable;
}

void CheckForConflict(const Context& context, const Snapshot& read, const ReadSet& reads,
                      const CommitActions& ours, const CommitActions& winner, Version version) {
  const auto conflict = [&](const char* error_class, std::string_view what) {
    const std::string operation = winner.info.value_or(CommitInfo()).operation.value_or("write");
    return Error(error_class,
                 fmt::format("A concurrent {} (version {}) {}.", operation, version, what),
                 "Nothing was changed. Run the statement again.");
  };
  if (winner.protocol) {
    CheckReadable(*winner.protocol);
    CheckWritable(*winner.protocol);
    if (ours.protocol || !std::ranges::includes(SupportedFeatures(*winner.protocol),
                                                SupportedFeatures(read.protocol()))) {
      throw conflict("DELTA_PROTOCOL_CHANGED", "changed the table's protocol");
    }
  }
  if (winner.metadata) throw conflict("DELTA_METADATA_CHANGED", "changed the table's metadata");
  for (const auto& [domain, unused] : winner.domains) {
    if (domain != kRowTrackingDomain && ours.domains.contains(domain))
      throw conflict("DELTA_CONCURRENT_TRANSACTION", "also changed the domain " + domain);
  }
  for (const auto& [app_id, unused] : winner.transactions) {
    if (reads.app_ids.contains(app_id))
      throw conflict("DELTA_CONCURRENT_TRANSACTION", "also wrote as the application " + app_id);
  }
  if (AppendsMatter(IsolationOf(ours, read.metadata()), ours, winner)) {
    if (const AddFile* file = FindPhantom(context, read.metadata(), reads, winner)) {
      throw conflict(
          "DELTA_CONCURRENT_APPEND",
          fmt::format("added {}, which may hold rows that this statement should have read",
                      file->path));
    }
  }
  if (winner.removes.empty()) return;
  std::unordered_set<std::string> removed;
  for (const RemoveFile& file : winner.removes) {
    if (reads.whole_table ||
        reads.paths.contains(*removed.insert(CanonicalPath(file.path)).first)) {
      throw conflict("DELTA_CONCURRENT_DELETE_READ",
                     fmt::format("removed {}, which this statement read", file.path));
    }
  }
  for (const RemoveFile& file : ours.removes) {
    if (removed.contains(CanonicalPath(file.path)))
      throw conflict("DELTA_CONCURRENT_DELETE_DELETE",
                     fmt::format("removed {}, which this statement also removes", file.path));
  }
}

}  // namespace silt
