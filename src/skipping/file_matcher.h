#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.h"
#include "log/file_set.h"
#include "skipping/predicate.h"

namespace silt {

// For how many of a file's rows a predicate is true, as far as the log can tell.
enum class Match : uint8_t { kNoRows, kMaybe, kAllRows };

// One verdict per candidate. A predicate on partition columns alone, with no Unknown in it, never
// gives kMaybe. Statistics are read only for the columns that it names.
std::vector<Match> MatchFiles(const Context& context, const Metadata& metadata,
                              const FileSet& files, std::span<const FileId> candidates,
                              const Predicate& predicate);

// The candidates that may hold a row for which `predicate` is true.
FileSelection SelectFiles(const Context& context, const Metadata& metadata, const FileSet& files,
                          std::span<const FileId> candidates, const Predicate& predicate);

}  // namespace silt
