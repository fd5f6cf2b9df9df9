#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace silt {

// Indices of the files that are rewritten together, ascending.
using Bin = std::vector<size_t>;

// What the planners know of a file. Files are given oldest first.
struct FileFacts {
  int64_t size = 0;  // Less its share of deleted rows.
  bool needs_purge = false;
  // The group that it was clustered with, if any.
  std::optional<std::string> cube;
  // Clustered on other columns, or by another provider.
  bool foreign_cube = false;
};

// Packs the files smaller than `min_size`, and those to purge, into few bins of even size up to
// `max_size`. Each bin lowers the file count or purges rows, so the plan is empty just when no two
// such files fit together. Where it costs no evenness, neighbours share a bin, which keeps the
// bounds of data that arrived in order narrow.
std::vector<Bin> PlanCompaction(std::span<const FileFacts> files, int64_t min_size,
                                int64_t max_size);

struct CubeSizes {
  int64_t file;    // A cube no larger than this is always worth merging with new data.
  int64_t stable;  // One this large never is.
  int64_t target;
};

// The bins that each become a cube. New files take along only cubes that are not much larger than
// they are together, so a row is rewritten a logarithmic number of times. A `full` run takes every
// cube that is not stable, and the foreign ones.
std::vector<Bin> PlanClustering(std::span<const FileFacts> files, const CubeSizes& sizes,
                                bool full);

}  // namespace silt
