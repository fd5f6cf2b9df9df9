#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

namespace silt {

// `array` in layouts that CopyRows takes: its numbers and times as ToArrow has them, or decimal64,
// and no extension types or runs. Strings, lists and dictionaries stay as they are. `column` is for
// errors.
std::shared_ptr<arrow::Array> Normalize(const std::shared_ptr<arrow::Array>& array,
                                        const std::string& column, bool truncate_nanoseconds);

}  // namespace silt
