#pragma once

#include <cstdint>
#include <string>

#include "base/context.h"
#include "log/snapshot.h"

namespace silt {

struct CheckpointSummary {
  // "classic", "multi-part" or "v2".
  std::string kind;
  // Parts, or sidecars.
  int64_t parts = 0;
  int64_t actions = 0;
  // Live files whose actions were encoded, rather than carried over in a row group or a sidecar of
  // the previous checkpoint.
  int64_t encoded_files = 0;
  int64_t deleted_log_files = 0;
};

// Writes the kind of checkpoint that the table and the settings ask for, then _last_checkpoint. If
// it throws, no whole checkpoint has appeared and the pointer has not moved.
CheckpointSummary WriteCheckpoint(const Context& context, const Snapshot& snapshot);

}  // namespace silt
