#include "log/table.h"

#include <fmt/format.h>

#include "log/history.h"
#include "log/log_delta.h"
#include "log/log_listing.h"
#include "log/snapshot_loader.h"

namespace silt {
namespace {

// Further behind than this, a checkpoint is the quicker way forward.
constexpr Version kMaxCommitsToCatchUp = 64;

Error MissingTable(const std::string& location) {
  return Error("DELTA_MISSING_DELTA_TABLE", fmt::format("There is no Delta table at {}.", location),
               "A Delta table has commit files in a _delta_log folder. Check the path.");
}

}  // namespace

SnapshotPtr Table::FindLatest(const Context& context) {
  std::unique_lock lock(mutex_);
  const SnapshotPtr known = latest_;
  lock.unlock();
  SnapshotPtr latest;
  if (known) {
    const Version limit = known->version() + kMaxCommitsToCatchUp;
    Version version = known->version();
    while (version < limit && store_->Stat(CommitKey(version + 1))) ++version;
    try {
      if (version < limit && StillHolds(*known)) {
        latest = version == known->version() ? known : AdvanceSnapshot(context, *known, version);
      }
    } catch (const UnusableLogFile&) {
      latest = nullptr;  // The loader may find a way around it.
    }
  }
  if (!latest) latest = LoadSnapshot(context, store_, std::nullopt);
  lock.lock();
  if (latest_ == known) latest_ = latest;
  return latest;
}

SnapshotPtr Table::Latest(const Context& context) {
  SnapshotPtr snapshot = FindLatest(context);
  if (!snapshot) throw MissingTable(location());
  return snapshot;
}

SnapshotPtr Table::AtVersion(const Context& context, Version version) {
  std::unique_lock lock(mutex_);
  SnapshotPtr snapshot = latest_;
  lock.unlock();
  if (snapshot && snapshot->version() == version && StillHolds(*snapshot)) return snapshot;
  snapshot = LoadSnapshot(context, store_, version);
  if (!snapshot) throw MissingTable(location());
  return snapshot;
}

SnapshotPtr Table::AtTimestamp(const Context& context, int64_t micros) {
  return AtVersion(context, VersionAtTime(*Latest(context), micros));
}

bool Table::StillHolds(const Snapshot& snapshot) const {
  const FileInfo& anchor = snapshot.position().anchor;
  return !anchor.key.empty() && store_->Stat(anchor.key) == anchor;
}

void Table::Remember(SnapshotPtr snapshot) {
  const std::lock_guard lock(mutex_);
  if (!latest_ || latest_->version() < snapshot->version()) latest_ = std::move(snapshot);
}

void Table::Forget() {
  const std::lock_guard lock(mutex_);
  latest_ = nullptr;
}

}  // namespace silt
