#include "parquet/leaf.h"

#include <string_view>

#include "parquet/hot_loop.h"

namespace silt {
namespace {

template <size_t kWidth>
void Gather(const uint8_t* from, std::span<const uint32_t> order, uint8_t* __restrict out) {
  for (size_t i = 0; i < order.size(); ++i)
    std::memcpy(out + i * kWidth, from + order[i] * kWidth, kWidth);
}

// The levels that make up the rows in `order`.
std::span<const uint32_t> LevelsOfRows(const LeafSlice& slice, std::span<const uint32_t> order) {
  thread_local PodVector<uint32_t> start_buffer;
  thread_local PodVector<uint32_t> level_buffer;
  uint32_t* starts = start_buffer.Resize(slice.rows + 1);
  for (uint32_t level = 0, row = 0; level < slice.levels; ++level) {
    starts[row] = level;
    row += slice.rep[level] == 0;
  }
  starts[slice.rows] = slice.levels;
  uint32_t* const first = level_buffer.Resize(slice.levels);
  uint32_t* out = first;
  for (const uint32_t row : order) {
    const uint32_t start = starts[row];
    const uint32_t count = starts[row + 1] - start;
    for (uint32_t done = 0; done < count; done += 8) {
      for (uint32_t i = 0; i < 8; ++i) out[done + i] = start + done + i;
    }
    out += count;
  }
  return {first, out};
}

// The values that belong to the levels in `order`.
std::span<const uint32_t> ValuesOfLevels(const LeafSlice& slice, uint8_t max_def,
                                         std::span<const uint32_t> order) {
  thread_local PodVector<uint32_t> index_buffer;
  thread_local PodVector<uint32_t> value_buffer;
  uint32_t* index = index_buffer.Resize(slice.levels);
  for (uint32_t level = 0, value = 0; level < slice.levels; ++level) {
    index[level] = value;
    value += slice.def[level] == max_def;
  }
  uint32_t* const first = value_buffer.Resize(order.size());
  uint32_t* out = first;
  for (const uint32_t level : order) {
    *out = index[level];
    out += slice.def[level] == max_def;
  }
  return {first, out};
}

// Counts in bytes, which vectorizes four times as wide as counting in words.
template <typename Predicate>
SILT_HOT_LOOP size_t CountLevels(const uint8_t* levels, size_t count, Predicate matches) {
  constexpr size_t kStep = 224;
  size_t total = 0;
  for (size_t begin = 0; begin < count; begin += kStep) {
    uint8_t found = 0;
    for (size_t i = begin; i < std::min(count, begin + kStep); ++i) found += matches(levels[i]);
    total += found;
  }
  return total;
}

// The levels in the first `rows` rows, of more than that many.
size_t LevelsInRows(const uint8_t* rep, size_t rows) {
  size_t levels = 0;
  // Each row has a level, so skipping as many levels as rows remain never overshoots.
  while (rows > 16) {
    const size_t step = rows;
    rows -= CountEqual(rep + levels, step, 0);
    levels += step;
  }
  while (rep[levels] != 0 || rows-- > 0) ++levels;
  return levels;
}

SILT_HOT_LOOP int64_t TotalSize(std::span<const std::string_view> texts) {
  int64_t size = 0;
  for (const std::string_view text : texts) size += text.size();
  return size;
}

}  // namespace

size_t CountEqual(const uint8_t* levels, size_t count, uint8_t level) {
  const auto matches = [level](uint8_t other) { return other == level; };
  return SILT_RUN_HOT(CountLevels(levels, count, matches));
}

size_t CountBelow(const uint8_t* levels, size_t count, uint8_t level) {
  const auto matches = [level](uint8_t other) { return other < level; };
  return SILT_RUN_HOT(CountLevels(levels, count, matches));
}

LeafSlice TakeRows(const LeafColumn& column, LeafSlice& rest, size_t rows) {
  LeafSlice head = rest;
  if (rows < rest.rows) {
    head.rows = rows;
    head.levels = rest.rep ? LevelsInRows(rest.rep, rows) : rows;
    head.values = rest.def ? CountEqual(rest.def, head.levels, column.max_def) : rows;
  }
  rest.rows -= head.rows;
  rest.levels -= head.levels;
  rest.values -= head.values;
  if (rest.def) rest.def += head.levels;
  if (rest.rep) rest.rep += head.levels;
  rest.data += head.values * WidthOf(column.physical);
  return head;
}

void GatherValues(size_t width, const uint8_t* from, std::span<const uint32_t> order,
                  uint8_t* out) {
  switch (width) {
    case 1:
      return Gather<1>(from, order, out);
    case 4:
      return Gather<4>(from, order, out);
    case 8:
      return Gather<8>(from, order, out);
    default:
      return Gather<16>(from, order, out);
  }
}

LeafSlice GatherRows(const LeafColumn& column, const LeafSlice& slice,
                     std::span<const uint32_t> order, LeafBuffer& out) {
  LeafSlice gathered{.rows = order.size()};
  if (slice.rep) {
    order = LevelsOfRows(slice, order);
    Gather<1>(slice.rep, order, out.rep.Resize(order.size()));
    gathered.rep = out.rep.data();
  }
  gathered.levels = order.size();
  if (slice.def) {
    Gather<1>(slice.def, order, out.def.Resize(order.size()));
    gathered.def = out.def.data();
    if (slice.values < slice.levels) order = ValuesOfLevels(slice, column.max_def, order);
  }
  const size_t width = WidthOf(column.physical);
  GatherValues(width, slice.data, order, out.data.Resize(order.size() * width));
  gathered.values = order.size();
  gathered.data = out.data.data();
  return gathered;
}

int64_t ValueBytes(const LeafColumn& column, const LeafSlice& slice) {
  if (column.physical != Physical::kText) return slice.values * WidthOf(column.physical);
  return slice.values * sizeof(uint32_t) + SILT_RUN_HOT(TotalSize(slice.As<std::string_view>()));
}

Value LeafValue(const LeafColumn& column, const LeafSlice& slice, size_t index) {
  const uint8_t* at = slice.data + index * WidthOf(column.physical);
  const auto integer = [&](int64_t number) {
    return column.type.is(TypeKind::kDecimal) ? Value(Int128{number}) : Value(number);
  };
  switch (column.physical) {
    case Physical::kBoolean:
      return *at != 0;
    case Physical::kInt32:
      return integer(Load<int32_t>(at));
    case Physical::kInt64:
      return integer(Load<int64_t>(at));
    case Physical::kInt128:
      return Load<Int128>(at);
    case Physical::kFloat:
      return double{Load<float>(at)};
    case Physical::kDouble:
      return Load<double>(at);
    case Physical::kText:
      break;
  }
  return std::string(Load<std::string_view>(at));
}

}  // namespace silt
