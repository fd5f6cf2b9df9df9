#pragma once

#include <string>
#include <vector>

#include "base/context.h"
#include "log/snapshot.h"

namespace silt {

enum class GarbageSearch { kByListing, kInLog };

struct Garbage {
  std::vector<FileInfo> files;
  // Old folders, parents first, to delete if they turn out empty.
  std::vector<std::string> folders;
  int64_t listed_folders = 0;
  // The newest commit from before the cutoff, or -1.
  Version covered_version = -1;
};

// The files under the table's root that neither `latest` nor any version since the cutoff needs. A
// removed file ages from its removal, and one that the log never mentioned from its last change.
// Links, hidden names and other tables inside the root are left alone. A search in the log throws
// DELTA_CANNOT_VACUUM_LITE if commits have gone that no earlier VACUUM saw.
Garbage FindGarbage(const Context& context, const Snapshot& latest, int64_t cutoff_ms,
                    GarbageSearch search);

// Call once the garbage is deleted, so that a later search in the log knows where to start.
void RecordVacuumedVersion(Store& store, const Garbage& garbage);

}  // namespace silt
