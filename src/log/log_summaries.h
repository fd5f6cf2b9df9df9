#pragma once

#include <optional>

#include "base/context.h"
#include "log/snapshot.h"
#include "storage/store.h"

// The two optional files that summarize a log: _last_checkpoint and version checksums. Neither is
// synced, so one that cannot be parsed counts as absent.
namespace silt {

struct LastCheckpoint {
  Version version = 0;
  // Actions, in all parts and sidecars.
  int64_t size = 0;
  std::optional<int64_t> parts;
  std::optional<int64_t> add_files;
};

std::optional<LastCheckpoint> ReadLastCheckpoint(Store& store);
// Does nothing if the file already points at a later version.
void WriteLastCheckpoint(Store& store, const LastCheckpoint& checkpoint);

struct VersionChecksum {
  FileTotals totals;
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
};

std::optional<VersionChecksum> ReadChecksum(Store& store, Version version);
// `info` is that of the snapshot's own commit.
void WriteChecksum(const Context& context, const Snapshot& snapshot, const CommitInfo& info);

// DELTA_TXN_LOG_FAILED_INTEGRITY, naming the checksum file.
Error ChecksumMismatch(const Snapshot& snapshot, std::string_view difference);
// Compares all but the totals, which Snapshot::files checks.
void VerifyTableActions(const Snapshot& snapshot, const VersionChecksum& checksum);

}  // namespace silt
