#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/context.h"
#include "log/file_set.h"
#include "log/log_delta.h"

namespace silt {

// The live files after `changes`, oldest first: the newest action on each file wins. If the number
// of files afterwards is known, it can prove that none of `base` is touched, and spare reading it.
FileSet ReplayFiles(const Context& context, const FileSet& base,
                    std::span<const std::shared_ptr<const FileChanges>> changes,
                    std::optional<int64_t> expected_count = std::nullopt);

// Of `removals`, oldest first, the newest for each file that no commit has made live again.
std::vector<RemoveFile> ReplayRemovals(std::vector<RemoveFile> removals, const FileSet& live);

}  // namespace silt
