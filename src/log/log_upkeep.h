#pragma once

#include <cstdint>
#include <string>

#include "base/context.h"
#include "log/snapshot.h"

namespace silt {

// Writes the log compaction file of commits `first` to `last`, unless it exists. Returns its key,
// or nothing if those commits changed nothing.
std::string WriteLogCompaction(const Context& context, Store& store, Version first, Version last);

// Deletes the log files that no version within delta.logRetentionDuration needs, if the table
// allows that. Returns how many went.
int64_t CleanUpLog(const Context& context, const Snapshot& latest, int64_t now_ms);

}  // namespace silt
