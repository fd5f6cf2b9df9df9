#pragma once

#include <memory>
#include <optional>

#include "base/context.h"
#include "log/snapshot.h"
#include "storage/store.h"

namespace silt {

// Loads a version, or the newest, from the newest usable checkpoint and the files after it. A
// damaged file is worked around where the rest of the log determines the state, and is named in an
// error otherwise. Returns null if there is no log.
SnapshotPtr LoadSnapshot(const Context& context, const std::shared_ptr<Store>& store,
                         std::optional<Version> version);

// `base` after the commits up to `version`. Throws UnusableLogFile.
SnapshotPtr AdvanceSnapshot(const Context& context, const Snapshot& base, Version version);

}  // namespace silt
