#include <array>
#include <bit>

#include "parquet/hot_loop.h"
#include "parquet/hybrid_rle.h"
#include "parquet/snappy_codec.h"

namespace silt {
namespace {

constexpr uint32_t kMinMatch = 4;

constexpr uint32_t kMaxOffset = 0xFFFF;

// Chooses by arithmetic, since compilers turn an unpredictable `?:` into a branch at will.
template <typename T>
T Choose(bool condition, T yes, T no) {
  return no ^ ((yes ^ no) & -static_cast<T>(condition));
}

[[gnu::noinline]] uint8_t* EmitLiteral(const uint8_t* from, size_t size, uint8_t* out) {
  const int extra = size <= 60 ? 0 : (std::bit_width(size - 1) + 7) / 8;
  *out++ = (extra == 0 ? size - 1 : 59 + extra) << 2;
  StoreAt<uint32_t>(out, size - 1);
  return std::copy_n(from, size, out + extra);
}

// `size` is from 4 to 64.
SILT_HOT_LOOP uint8_t* EmitCopy(uint32_t offset, uint32_t size, uint8_t* out) {
  const bool is_short = (offset < 2048) & (size < 12);
  const uint32_t common = (size << 2) + (offset << 8);
  StoreAt<uint32_t>(out, common + Choose<uint32_t>(is_short, 1 - (4 << 2) + ((offset >> 3) & 0xE0),
                                                   2 - (1 << 2)));
  return out + 3 - is_short;
}

// How many low bytes of two numbers must be spelled out, the others being equal.
SILT_HOT_LOOP uint32_t DifferingBytes(uint64_t a, uint64_t b) {
  return (71 - std::countl_zero(a ^ b)) / 8;
}

// Spells each number as its low bytes and a copy of the high ones: from the last number that had
// the same six if there is one near, else from the previous number.
SILT_HOT_LOOP uint8_t* CompressIntegers(const uint8_t* numbers, uint32_t count, uint8_t* out) {
  std::array<uint32_t, 1024> last_seen{};
  const auto number = [numbers](uint32_t i) { return Load<uint64_t>(numbers + size_t{8} * i); };
  for (uint32_t i = 1; i < count; ++i) {
    const uint64_t value = number(i);
    const uint32_t seen = std::exchange(last_seen[(value >> 16) % last_seen.size()], i);
    const bool useful = ((value ^ number(seen)) >> 16 == 0) & (i - seen <= kMaxOffset / 8);
    const uint32_t source = Choose(useful, seen, i - 1);
    const uint32_t low = DifferingBytes(value, number(source));
    if (low > 8 - kMinMatch) [[unlikely]] {
      out = EmitLiteral(numbers + size_t{8} * i, 8, out);
      continue;
    }
    StoreAt<uint64_t>(out, value << 8 | static_cast<uint8_t>((low - 1) << 2));
    out = EmitCopy(8 * (i - source), 8 - low, out + low + (low > 0));
  }
  return out;
}

}  // namespace

bool SnappyCompressIntegers(std::span<const uint8_t> input, size_t count, Bytes& out) {
  constexpr size_t kGlance = 64;
  if (count <= kGlance) return false;
  const uint8_t* numbers = input.data() + input.size() - 8 * count;
  size_t suited = 0;
  for (size_t i = 0; i < kGlance; ++i) {
    const uint8_t* pair = numbers + 8 * (i * (count - 1) / kGlance);
    const uint32_t low = DifferingBytes(Load<uint64_t>(pair), Load<uint64_t>(pair + 8));
    suited += low > 0 && low <= 8 - kMinMatch;
  }
  if (suited < kGlance * 7 / 8) return false;
  AppendVarint(input.size(), out);
  // At worst each number is a literal, with a byte in front.
  uint8_t* at =
      EmitLiteral(input.data(), numbers + 8 - input.data(), out.Extend(input.size() + count + 8));
  out.Resize(SILT_RUN_HOT(CompressIntegers(numbers, count, at)) - out.data());
  return true;
}

}  // namespace silt
