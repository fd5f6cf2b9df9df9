#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parquet/leaf.h"
#include "schema/value.h"

namespace silt {

// What is known about the values of one leaf column, in a chunk or in a whole file.
struct ColumnSummary {
  // They enclose every value. Both are NULL if there is none.
  Value min;
  Value max;
  // The bounds say nothing: there is a NaN, or a string that cannot be shortened.
  bool unbounded = false;
  // The bounds are values of the column, and not shortened strings.
  bool exact = true;
  int64_t null_levels = 0;
  // Rows in which the column that LeafColumn::path names is NULL.
  int64_t null_rows = 0;

  bool has_bounds() const { return !unbounded && !IsNull(min); }

  void AddValues(const LeafColumn& column, const LeafSlice& slice);
  void AddNulls(const LeafColumn& column, const LeafSlice& slice);
  void Merge(const ColumnSummary& other);
  // Cuts long strings down to a size fit for a footer.
  void Shorten(const LeafColumn& column);
};

// Bounds of about `characters` characters for UTF-8 text, as Delta Spark makes them. There is no
// short upper bound for a text that continues with a long run of the last code point.
std::string ShortLowerBound(std::string_view text, size_t characters);
std::optional<std::string> ShortUpperBound(std::string_view text, size_t characters);

}  // namespace silt
