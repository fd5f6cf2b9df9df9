#include "write/sort_keys.h"

#include <bit>
#include <cmath>

#include "parquet/dictionary.h"
#include "parquet/value_encoder.h"

namespace silt {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t FloatKey(double number) {
  if (std::isnan(number)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);  // The addition turns -0.0 into 0.0.
  return bits & kSignBit ? ~bits : bits | kSignBit;
}

// The two lowest numbers share a key, to leave one for NULL.
uint64_t IntegerKey(int64_t number) {
  return std::max<uint64_t>(static_cast<uint64_t>(number) ^ kSignBit, 1);
}

// Calls consume(text) for each value, a decimal being spelled in bytes that order as it does.
void ForEachText(const LeafColumn& column, const LeafSlice& slice, auto consume) {
  if (column.physical == Physical::kText) {
    for (const std::string_view text : slice.As<std::string_view>()) consume(text);
    return;
  }
  std::array<uint8_t, kPadding> bytes{};
  for (const Int128 number : slice.As<Int128>()) {
    StoreBigEndian(number, sizeof number, bytes.data());
    bytes[0] ^= 0x80;
    consume(std::string_view(reinterpret_cast<const char*>(bytes.data()), sizeof number));
  }
}

}  // namespace

void SortKeys::SetLandmarks(const LeafSlice& sample, size_t count) {
  const size_t step = sample.values / count + 1;
  size_t seen = 0;
  ForEachText(column_, sample, [&](std::string_view text) {
    if (seen++ % step == 0) landmarks_.emplace_back(text);
  });
  if (landmarks_.empty()) return;
  std::ranges::sort(landmarks_);
  landmarks_.erase(std::ranges::unique(landmarks_).begin(), landmarks_.end());
  const std::string& first = landmarks_.front();
  const size_t shared = std::ranges::mismatch(first, landmarks_.back()).in1 - first.begin();
  shared_prefix_ = first.substr(0, std::min(shared, kPadding - sizeof(uint64_t)));
  for (const std::string& landmark : landmarks_) {
    std::string head = landmark.substr(shared_prefix_.size(), sizeof(uint64_t));
    head.resize(sizeof(uint64_t));
    heads_.push_back(TextPrefix(head));
  }
}

// A landmark has an even rank of its own, and what lies between two has the odd one.
uint64_t SortKeys::Rank(std::string_view padded) const {
  if (!padded.starts_with(shared_prefix_))
    return padded < shared_prefix_ ? 1 : 2 * landmarks_.size() + 1;
  const uint64_t head = TextPrefix(padded.substr(shared_prefix_.size()));
  const size_t low = CountKeysBelow(heads_, head);
  if (low == heads_.size() || heads_[low] != head) return 2 * low + 1;
  const size_t high = head == UINT64_MAX ? heads_.size() : CountKeysBelow(heads_, head + 1);
  const size_t below =
      std::lower_bound(landmarks_.begin() + low, landmarks_.begin() + high, padded) -
      landmarks_.begin();
  return 2 * below + 1 + (below < high && landmarks_[below] == padded);
}

void SortKeys::MapValues(const LeafSlice& slice, uint64_t* keys) const {
  const auto map = [&](auto values, auto key_of) {
    for (const auto value : values) *keys++ = key_of(value);
  };
  switch (column_.physical) {
    case Physical::kBoolean:
      return map(slice.As<uint8_t>(), IntegerKey);
    case Physical::kInt32:
      return map(slice.As<int32_t>(), IntegerKey);
    case Physical::kInt64:
      return map(slice.As<int64_t>(), IntegerKey);
    case Physical::kFloat:
      return map(slice.As<float>(), FloatKey);
    case Physical::kDouble:
      return map(slice.As<double>(), FloatKey);
    default:
      return ForEachText(column_, slice, [&](std::string_view text) { *keys++ = Rank(text); });
  }
}

void SortKeys::Map(const LeafSlice& slice, std::vector<uint64_t>& keys) const {
  keys.resize(slice.rows);
  if (slice.values == slice.rows) return MapValues(slice, keys.data());
  PodVector<uint64_t> dense;
  MapValues(slice, dense.Resize(slice.values));
  SpreadToRows(column_, slice, dense.data(), Points::kNullKey, keys.data());
}

}  // namespace silt
