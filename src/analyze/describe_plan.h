#pragma once

#include <string>

#include "analyze/plan.h"

namespace silt {

// The operators of a plan, one to a line, each above its inputs.
std::string DescribePlan(const Plan& plan);

}  // namespace silt
