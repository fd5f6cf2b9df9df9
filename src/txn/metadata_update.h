#pragma once

#include "base/context.h"
#include "log/snapshot.h"

namespace silt {

// Checks the metadata that is to follow `previous`, which is null for a new table, and fills in
// what the engine maintains. See Transaction::UpdateMetadata.
void PrepareMetadata(const Context& context, const Snapshot* previous, Metadata& metadata);

}  // namespace silt
