#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "schema/type.h"

// Arrow has many layouts for one type, and the engine's scan reads only the plainest.
namespace silt {

// `array` in the layout that ToArrow gives the field's type, except that decimal64 stays.
std::shared_ptr<arrow::Array> Normalize(std::shared_ptr<arrow::Array> array, const Field& field,
                                        bool truncate_nanoseconds);

// The values of `indexed`, taken from `dictionary`, which is its own in a plain layout.
std::shared_ptr<arrow::Array> Decode(const arrow::DictionaryArray& indexed,
                                     const std::shared_ptr<arrow::Array>& dictionary);

}  // namespace silt
