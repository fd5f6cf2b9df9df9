#pragma once

#include <arrow/type_fwd.h>

#include <duckdb.hpp>

namespace silt {

// Fills a flat vector with `count` rows of `array`, which Normalize has made. Strings are not
// copied. `column` is for errors.
void CopyRows(const arrow::Array& array, int64_t first, duckdb::idx_t count,
              const std::string& column, duckdb::Vector& vector);

}  // namespace silt
