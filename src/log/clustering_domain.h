#pragma once

#include <string>
#include <vector>

#include "log/snapshot.h"

namespace silt {

inline constexpr char kClusteringDomain[] = "delta.clustering";

// The logical paths of a table's clustering columns. Empty if it has none.
std::vector<ColumnPath> ClusteringColumns(const Snapshot& snapshot);

// The domain's configuration for these logical paths, which must exist.
std::string ClusteringConfiguration(const Metadata& metadata,
                                    const std::vector<ColumnPath>& columns);

}  // namespace silt
