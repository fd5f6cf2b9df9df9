#pragma once

#include "engine/file_sources.h"

namespace silt {

// Each file may have its own separator, title and order of columns.
Relation ReadCsv(const std::vector<std::string>& files, OptionMap& options,
                 const WantedColumns& wanted, const TimeZone& zone, ThreadPool& pool);

}  // namespace silt
