#pragma once

#include <arrow/type_fwd.h>

#include "parquet/leaf.h"

namespace silt {

// Elements of an Arrow array, not counting its offset: a list of them, or else a range.
struct Positions {
  const int64_t* list = nullptr;
  int64_t begin = 0;
  size_t count = 0;

  int64_t operator[](size_t i) const { return list ? list[i] : begin + static_cast<int64_t>(i); }
};

// The chosen elements of a primitive array, none of them null, in the column's Physical type. The
// result points into `array` or `buffer`. Throws, naming `name`, for a value that does not fit.
const uint8_t* ConvertValues(const arrow::ArrayData& array, Positions positions,
                             const LeafColumn& column, const ParquetOptions& options,
                             const std::string& name, LeafBuffer& buffer);

// For an Arrow type that is not a layout of the column's type.
Error WrongArrowType(const arrow::DataType& type, const std::string& name);

}  // namespace silt
