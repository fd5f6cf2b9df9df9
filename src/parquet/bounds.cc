#include "parquet/bounds.h"

#include <array>
#include <cmath>

#include "base/text.h"
#include "parquet/dictionary.h"
#include "parquet/hot_loop.h"

namespace silt {
namespace {

constexpr size_t kFooterCharacters = 64;
constexpr std::string_view kLastCodePoint = "\xF4\x8F\xBF\xBF";

template <typename T>
SILT_HOT_LOOP std::array<T, 2> IntegerRange(std::span<const T> values) {
  T low = values[0];
  T high = values[0];
  for (const T value : values) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  return {low, high};
}

// Works on the bits, which vectorizes. A NaN lies beyond the infinity of its sign.
template <typename Bits>
SILT_HOT_LOOP std::array<Bits, 2> FloatRange(const uint8_t* values, size_t count) {
  const auto ordered = [](Bits bits) {
    return bits ^ ((bits >> (8 * sizeof(Bits) - 1)) & std::numeric_limits<Bits>::max());
  };
  Bits low = std::numeric_limits<Bits>::max();
  Bits high = std::numeric_limits<Bits>::min();
  for (size_t i = 0; i < count; ++i) {
    const Bits value = ordered(Load<Bits>(values + i * sizeof(Bits)));
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  return {ordered(low), ordered(high)};
}

void Widen(ColumnSummary& summary, const Value& low, const Value& high) {
  if (IsNull(summary.min) || CompareValues(low, summary.min) < 0) summary.min = low;
  if (CompareValues(high, summary.max) > 0) summary.max = high;
}

void AddTexts(ColumnSummary& summary, std::span<const std::string_view> texts) {
  if (IsNull(summary.min)) summary.min = summary.max = std::string(texts[0]);
  std::string& min = std::get<std::string>(summary.min);
  std::string& max = std::get<std::string>(summary.max);
  const auto prefix_of = [](std::string_view unpadded) {
    std::array<char, 8> head{};
    return TextPrefix({head.data(), unpadded.copy(head.data(), head.size())});
  };
  std::string_view low = min;
  std::string_view high = max;
  uint64_t low_prefix = prefix_of(low);
  uint64_t high_prefix = prefix_of(high);
  for (const std::string_view text : texts) {
    const uint64_t prefix = TextPrefix(text);
    if (prefix <= low_prefix && text < low) std::tie(low, low_prefix) = std::pair(text, prefix);
    if (prefix >= high_prefix && text > high) std::tie(high, high_prefix) = std::pair(text, prefix);
  }
  if (low.data() != min.data()) min = low;
  if (high.data() != max.data()) max = high;
}

// Where the character after the first `characters` starts.
size_t PrefixSize(std::string_view text, size_t characters) {
  size_t size = 0;
  while (size < text.size() && (IsUtf8Continuation(text[size]) || characters-- > 0)) ++size;
  return size;
}

}  // namespace

void ColumnSummary::AddValues(const LeafColumn& column, const LeafSlice& slice) {
  if (slice.values == 0) return;
  const auto add = [&](const auto& range) {
    const LeafSlice ends{.values = 2, .data = reinterpret_cast<const uint8_t*>(range.data())};
    const Value low = LeafValue(column, ends, 0);
    const Value high = LeafValue(column, ends, 1);
    unbounded |= column.type.is_floating() &&
                 (std::isnan(std::get<double>(low)) || std::isnan(std::get<double>(high)));
    Widen(*this, low, high);
  };
  switch (column.physical) {
    case Physical::kBoolean:
      return add(SILT_RUN_HOT(IntegerRange(slice.As<uint8_t>())));
    case Physical::kInt32:
      return add(SILT_RUN_HOT(IntegerRange(slice.As<int32_t>())));
    case Physical::kInt64:
      return add(SILT_RUN_HOT(IntegerRange(slice.As<int64_t>())));
    case Physical::kInt128:
      return add(SILT_RUN_HOT(IntegerRange(slice.As<Int128>())));
    case Physical::kFloat:
      return add(SILT_RUN_HOT(FloatRange<int32_t>(slice.data, slice.values)));
    case Physical::kDouble:
      return add(SILT_RUN_HOT(FloatRange<int64_t>(slice.data, slice.values)));
    case Physical::kText:
      return AddTexts(*this, slice.As<std::string_view>());
  }
}

void ColumnSummary::AddNulls(const LeafColumn& column, const LeafSlice& slice) {
  const size_t nulls = slice.levels - slice.values;
  null_levels += nulls;
  if (nulls == 0 || !column.counts_null_rows) return;
  null_rows +=
      column.in_collection ? CountBelow(slice.def, slice.levels, column.present_def) : nulls;
}

void ColumnSummary::Merge(const ColumnSummary& other) {
  if (!IsNull(other.min)) Widen(*this, other.min, other.max);
  unbounded |= other.unbounded;
  exact &= other.exact;
  null_levels += other.null_levels;
  null_rows += other.null_rows;
}

void ColumnSummary::Shorten(const LeafColumn& column) {
  if (column.physical != Physical::kText || IsNull(min)) return;
  std::string& low = std::get<std::string>(min);
  std::string& high = std::get<std::string>(max);
  if (std::max(low.size(), high.size()) <= kFooterCharacters) return;
  std::optional<std::string> upper;
  if (column.type.is(TypeKind::kString) && IsValidUtf8(low) && IsValidUtf8(high)) {
    upper = ShortUpperBound(high, kFooterCharacters);
  }
  unbounded |= !upper;
  exact = false;
  low = upper ? ShortLowerBound(low, kFooterCharacters) : "";
  high = upper.value_or("");
}

std::string ShortLowerBound(std::string_view text, size_t characters) {
  return std::string(text.substr(0, PrefixSize(text, characters)));
}

std::optional<std::string> ShortUpperBound(std::string_view text, size_t characters) {
  size_t size = PrefixSize(text, characters);
  for (size_t kept = 0; text.substr(size).starts_with(kLastCodePoint); ++kept) {
    if (kept == characters) return std::nullopt;
    size += kLastCodePoint.size();
  }
  std::string bound(text.substr(0, size));
  if (size < text.size())
    bound += static_cast<uint8_t>(text[size]) < 0x7F ? "\x7F" : kLastCodePoint;
  return bound;
}

}  // namespace silt
