#pragma once

#include <map>
#include <string>

#include "analyze/scope.h"
#include "engine/plan_runner.h"

namespace silt {

// The rows of a file, a folder or a glob of Parquet, CSV or JSON files, as read_files gives them.
// The names of the options are in lower case.
Relation ReadFiles(const std::string& path, std::map<std::string, std::string> options,
                   PlanRunner& runner, Environment& environment);

}  // namespace silt
