#pragma once

#include <string>

#include "analyze/plan.h"
#include "engine/engine.h"

namespace silt {

// The DuckDB query that computes `plan`. Its sources and kernels are added to `statement`.
std::string Lower(const Plan& plan, EngineStatement& statement);

// A DuckDB literal, for types that are not nested and for NULL.
std::string LowerLiteral(const Value& value, const Type& type);
// A list of locations, for one of DuckDB's readers.
std::string LowerFileList(const std::vector<std::string>& files);
std::string LowerType(const Type& type);

}  // namespace silt
