#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "parquet/file_layout.h"
#include "parquet/pod_vector.h"
#include "schema/value.h"

// Rows taken apart into Parquet's levels and values. Arrow arrays and Parquet pages are both
// turned into this form, and everything downstream works on it alone.

namespace silt {

// Whole rows of one leaf column. It borrows its memory.
struct LeafSlice {
  size_t rows = 0;
  size_t levels = 0;
  size_t values = 0;              // The levels that are fully defined.
  const uint8_t* def = nullptr;   // Null if all are.
  const uint8_t* rep = nullptr;   // Null outside arrays and maps.
  const uint8_t* data = nullptr;  // `values` of the column's Physical type, without gaps.

  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(data), values};
  }
};

// The same rows of every leaf of a layout.
using LeafBlock = std::vector<LeafSlice>;

// A block of this many ordinary rows stays in the second-level cache.
inline constexpr int64_t kCachedBlockRows = 2 << 10;

// Rows per block, given the size of one: `most`, unless they are very wide.
inline int64_t BlockRows(int64_t row_bytes, int64_t most) {
  return std::clamp<int64_t>((16 << 20) / row_bytes, 1, most);
}

// Reusable memory behind a LeafSlice.
struct LeafBuffer {
  Bytes def;
  Bytes rep;
  Bytes data;
  // Padded copies of the last bytes of foreign string buffers, by where those end.
  std::map<const char*, std::array<char, 2 * kPadding>> tails;

  template <typename T>
  T* Values(size_t count) {
    return reinterpret_cast<T*>(data.Resize(count * sizeof(T)));
  }
};

size_t CountEqual(const uint8_t* levels, size_t count, uint8_t level);
size_t CountBelow(const uint8_t* levels, size_t count, uint8_t level);

// Removes the first `rows` rows from `rest`, and returns them.
LeafSlice TakeRows(const LeafColumn& column, LeafSlice& rest, size_t rows);

// Copies the values at the indices in `order`. `width` is a WidthOf.
void GatherValues(size_t width, const uint8_t* from, std::span<const uint32_t> order, uint8_t* out);

// The rows of `slice` in the given order, which names each row at most once. Strings still point
// to where they did.
LeafSlice GatherRows(const LeafColumn& column, const LeafSlice& slice,
                     std::span<const uint32_t> order, LeafBuffer& out);

// The size of the values in memory, strings included.
int64_t ValueBytes(const LeafColumn& column, const LeafSlice& slice);

// The value at `index` of the slice's data.
Value LeafValue(const LeafColumn& column, const LeafSlice& slice, size_t index);

// For a column outside arrays and maps: spreads `dense`, which has an element per value, to `out`,
// which has one per row. `dense` must be readable one element past its end.
template <typename T>
void SpreadToRows(const LeafColumn& column, const LeafSlice& slice, const T* dense, T null,
                  T* out) {
  if (!slice.def) {
    std::copy_n(dense, slice.rows, out);
    return;
  }
  for (size_t row = 0; row < slice.rows; ++row) {
    const bool present = slice.def[row] == column.max_def;
    const T value = *dense;
    out[row] = present ? value : null;
    dense += present;
  }
}

}  // namespace silt
