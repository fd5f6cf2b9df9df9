#include "parquet/hybrid_rle.h"

#include <array>
#include <bit>

#include "parquet/hot_loop.h"

namespace silt {
namespace {

static_assert(std::endian::native == std::endian::little);

// Values are packed eight at a time, which always fills whole bytes.
constexpr size_t kGroup = 8;
// A shorter run would save little, and costs the reader a branch.
constexpr size_t kMinRun = 4 * kGroup;

// Closes the gaps between neighbouring lanes of a word, halving their number.
inline uint64_t Squeeze(uint64_t word, uint64_t even_lanes, int lane_bits, int used_bits) {
  return (word & even_lanes) | ((word & ~even_lanes) >> (lane_bits - used_bits));
}

inline void PackGroup(const uint8_t* values, int width, uint8_t* out) {
  uint64_t word = Squeeze(Load<uint64_t>(values), 0x00FF00FF00FF00FF, 8, width);
  word = Squeeze(word, 0x0000FFFF0000FFFF, 16, 2 * width);
  StoreAt(out, Squeeze(word, 0x00000000FFFFFFFF, 32, 4 * width));
}

inline void PackGroup(const uint16_t* values, int width, uint8_t* out) {
  const auto half = [width](const uint16_t* four) {
    const uint64_t word = Squeeze(Load<uint64_t>(four), 0x0000FFFF0000FFFF, 16, width);
    return Squeeze(word, 0x00000000FFFFFFFF, 32, 2 * width);
  };
  const uint64_t high = half(values + 4);
  StoreAt(out, half(values) | (high << (4 * width - 1) << 1));
  StoreAt(out + 8, high >> (64 - 4 * width));
}

template <typename T>
SILT_HOT_LOOP void PackGroups(const T* values, size_t groups, int width, uint8_t* out) {
  for (size_t i = 0; i < groups; ++i) PackGroup(values + i * kGroup, width, out + i * width);
}

template <typename T>
void Pack(std::span<const T> values, int width, Bytes& out) {
  const size_t groups = values.size() / kGroup;
  uint8_t* packed = out.Extend(groups * width);
  SILT_RUN_HOT(PackGroups(values.data(), groups, width, packed));
  if (groups * kGroup == values.size()) return;
  std::array<T, kGroup> last{};
  std::ranges::copy(values.subspan(groups * kGroup), last.begin());
  PackGroup(last.data(), width, out.Extend(width));
}

template <typename T>
void EncodeLiterals(std::span<const T> values, int width, Bytes& out) {
  if (values.empty()) return;
  AppendVarint((values.size() + kGroup - 1) / kGroup << 1 | 1, out);
  Pack(values, width, out);
}

// How many values from `begin` on, in whole groups, equal the first.
template <typename T>
size_t RunLength(std::span<const T> values, size_t begin) {
  const uint64_t pattern = values[begin] * (~uint64_t{0} / std::numeric_limits<T>::max());
  size_t end = begin;
  while (end + kGroup <= values.size() && Load<uint64_t>(&values[end]) == pattern &&
         Load<uint64_t>(&values[end + kGroup - 8 / sizeof(T)]) == pattern) {
    end += kGroup;
  }
  return end - begin;
}

template <typename T>
void Encode(std::span<const T> values, int width, Bytes& out) {
  size_t literals = 0;
  for (size_t at = 0; at < values.size();) {
    const size_t run = RunLength(values, at);
    if (run < kMinRun) {
      at += kMinRun / 2;
      continue;
    }
    EncodeLiterals(values.subspan(literals, at - literals), width, out);
    EncodeRun(values[at], run, width, out);
    literals = at += run;
  }
  EncodeLiterals(values.subspan(literals), width, out);
}

template <int kWidth, typename T>
void Unpack(const uint8_t* __restrict packed, size_t groups, T* __restrict out) {
  for (; groups > 0; --groups, packed += kWidth, out += kGroup) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      out[i] = (Load<uint64_t>(packed + i * kWidth / 8) >> (i * kWidth % 8)) &
               ((uint64_t{1} << kWidth) - 1);
    }
  }
}

template <typename T>
constexpr auto kUnpackers = []<int... kWidths>(std::integer_sequence<int, kWidths...>) {
  return std::array{&Unpack<kWidths, T>...};
}(std::make_integer_sequence<int, 8 * sizeof(T) + 1>());

template <typename T>
bool Decode(std::span<const uint8_t> input, size_t width, size_t count, T* out) {
  if (width > 8 * sizeof(T)) return false;
  const uint8_t* at = input.data();
  const uint8_t* const end = at + input.size();
  while (count > 0) {
    uint64_t header = 0;
    if (!ReadVarint(at, end, header) || header >> 32) return false;
    const bool packed = header & 1;
    const size_t run = std::min<size_t>(count, (header >> 1) * (packed ? kGroup : 1));
    // Some writers leave out the padding of the last group.
    const size_t size = ((packed ? run : 1) * width + 7) / 8;
    if (size > static_cast<size_t>(end - at)) return false;
    if (packed) {
      kUnpackers<T>[width](at, (run + kGroup - 1) / kGroup, out);
    } else {
      std::fill_n(out, run, Load<uint64_t>(at) & ((uint64_t{1} << width) - 1));
    }
    at += size;
    out += run;
    count -= run;
  }
  return true;
}

}  // namespace

void AppendVarint(uint64_t number, Bytes& out) {
  for (; number >= 0x80; number >>= 7) out.Push(number | 0x80);
  out.Push(number);
}

bool ReadVarint(const uint8_t*& at, const uint8_t* end, uint64_t& number) {
  number = 0;
  for (int shift = 0; at < end && shift < 64; shift += 7) {
    number |= uint64_t{*at & 0x7FU} << shift;
    if (*at++ < 0x80) return true;
  }
  return false;
}

void EncodeRun(uint16_t value, size_t count, int width, Bytes& out) {
  AppendVarint(count << 1, out);
  StoreAt(out.Extend((width + 7) / 8), value);
}

void EncodeHybrid(std::span<const uint8_t> values, int width, Bytes& out) {
  Encode(values, width, out);
}
void EncodeHybrid(std::span<const uint16_t> values, int width, Bytes& out) {
  Encode(values, width, out);
}
void PackBits(std::span<const uint8_t> values, Bytes& out) { Pack(values, 1, out); }

bool DecodeHybrid(std::span<const uint8_t> input, int width, size_t count, uint8_t* out) {
  return Decode(input, width, count, out);
}

bool DecodeHybrid(std::span<const uint8_t> input, int width, size_t count, uint32_t* out) {
  return Decode(input, width, count, out);
}

}  // namespace silt
