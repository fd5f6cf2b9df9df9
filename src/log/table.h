#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/context.h"
#include "log/snapshot.h"
#include "storage/store.h"

namespace silt {

// The Delta table at one location, which need not exist yet. It remembers the newest snapshot, so
// keep one handle per location. Thread-safe.
class Table {
 public:
  // Neither does any I/O.
  explicit Table(std::shared_ptr<Store> store) : store_(std::move(store)) {}
  explicit Table(std::string_view location) : Table(OpenStore(location)) {}

  const std::shared_ptr<Store>& store() const { return store_; }
  const std::string& location() const { return store_->location(); }

  // The newest version, or null if there is no table here. If nothing changed this costs two
  // look-ups; otherwise it reads only the new commits, unless the log was cleaned or replaced.
  SnapshotPtr FindLatest(const Context& context);
  // The same, but it throws DELTA_MISSING_DELTA_TABLE.
  SnapshotPtr Latest(const Context& context);

  // Throws DELTA_VERSION_NOT_FOUND.
  SnapshotPtr AtVersion(const Context& context, Version version);
  // The newest version committed at or before an instant. Throws
  // DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION or DELTA_TIMESTAMP_GREATER_THAN_COMMIT.
  SnapshotPtr AtTimestamp(const Context& context, int64_t micros);

  // Whether the log file that `snapshot` last read is still there, unchanged. If not, the log was
  // cleaned past it or the table was replaced, and a free name is no proof of the next version.
  bool StillHolds(const Snapshot& snapshot) const;

  // Offers a snapshot that a commit just made, to save reading it back.
  void Remember(SnapshotPtr snapshot);
  // Makes the next refresh start from the newest checkpoint.
  void Forget();

 private:
  const std::shared_ptr<Store> store_;
  std::mutex mutex_;
  SnapshotPtr latest_;
};

}  // namespace silt
