#include "analyze/functions/groups.h"
namespace silt {
std::vector<Function> ArrayFunctions() { return {}; }
std::vector<Function> DatetimeFunctions() { return {}; }
std::vector<Function> EncodingFunctions() { return {}; }
std::vector<Function> JsonFunctions() { return {}; }
std::vector<Function> LambdaFunctions() { return {}; }
std::vector<Function> MapFunctions() { return {}; }
std::vector<Function> PatternFunctions() { return {}; }
std::vector<Function> StringFunctions() { return {}; }
}  // namespace silt
