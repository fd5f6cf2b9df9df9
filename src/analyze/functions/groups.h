#pragma once

#include <vector>

#include "analyze/functions/function.h"

// The parts of the function table, one file each.
namespace silt {

std::vector<Function> AggregateFunctions();
std::vector<Function> ArithmeticFunctions();
std::vector<Function> ArrayFunctions();
std::vector<Function> ConditionalFunctions();
std::vector<Function> DatetimeFunctions();
std::vector<Function> EncodingFunctions();
std::vector<Function> JsonFunctions();
std::vector<Function> LambdaFunctions();
std::vector<Function> MapFunctions();
std::vector<Function> MathFunctions();
std::vector<Function> PatternFunctions();
std::vector<Function> SessionFunctions();
std::vector<Function> StringFunctions();
std::vector<Function> WindowFunctions();

}  // namespace silt
