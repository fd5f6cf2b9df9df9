#pragma once

#include <iosfwd>

#include "silt/result.h"

namespace silt {

enum class OutputFormat {
  kTable,  // Aligned columns in a frame. Control characters are escaped.
  kCsv,    // RFC 4180 with a header. NULL is an empty field, and the empty string is "".
  kJson,   // One object per row per line.
};

// Prints values as Spark does. A result without columns prints nothing.
void PrintResult(const Result& result, OutputFormat format, std::ostream& out);

}  // namespace silt
