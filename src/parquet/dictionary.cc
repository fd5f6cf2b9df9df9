#include "parquet/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "parquet/hot_loop.h"

namespace silt {
namespace {

using Entry = TextDictionary::Entry;

// Multiplying by this spreads a dense range of numbers over the table with almost no collisions.
constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
constexpr size_t kLookAhead = 12;
constexpr size_t kHeadSize = sizeof(Entry::head);

template <typename T>
uint64_t Hash(T value) {
  if constexpr (sizeof(T) > 8) value ^= (value >> 64) * kGoldenRatio;
  const auto word = static_cast<uint64_t>(value);
  return (word ^ word >> 32) * kGoldenRatio;
}

// kHeadSize ones, then zeros: a window into it masks off whatever follows a string.
constexpr auto kHeadMask = [] {
  std::array<uint8_t, 2 * kHeadSize> mask{};
  std::fill_n(mask.begin(), kHeadSize, 0xFF);
  return mask;
}();

// Where all strings are known to be `kShort`, of one word at most, most of the work folds away.
template <bool kShort = false>
inline Entry HeadOf(std::string_view text) {
  const uint8_t* mask =
      kHeadMask.data() + kHeadSize - (kShort ? text.size() : std::min(text.size(), kHeadSize));
  const auto word = [&](int at) {
    return Load<uint64_t>(text.data() + at) & Load<uint64_t>(mask + at);
  };
  return {{word(0), kShort ? 0 : word(8), kShort ? 0 : word(16)},
          static_cast<uint32_t>(text.size()),
          0};
}

SILT_HOT_LOOP bool AllShort(std::span<const std::string_view> texts) {
  size_t bits = 0;
  for (const std::string_view text : texts) bits |= text.size();
  return bits < sizeof(uint64_t);
}

[[gnu::noinline]] uint64_t HashLong(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

template <bool kShort = false>
inline uint64_t Hash(const Entry& key, std::string_view text) {
  if (!kShort && text.size() > kHeadSize) return HashLong(text);
  return Hash(key.head[0] + key.head[1] * 0xC2B2AE3D27D4EB4F + key.head[2] * 0x165667B19E3779F9);
}

// The slot that holds an id for which `matches` is true, or else the empty one where it belongs.
SILT_HOT_LOOP uint16_t* Probe(uint16_t* slots, int bits, uint64_t hash, auto matches) {
  size_t slot = hash >> (64 - bits);
  while (slots[slot] != IdTable::kEmpty && !matches(slots[slot]))
    slot = (slot + 1) & ((size_t{1} << bits) - 1);
  return slots + slot;
}

void Grow(IdTable& table, size_t size, auto hash_of) {
  table.Reset(table.bits() + (table.bits() < 14 ? 2 : 1));
  for (size_t id = 0; id < size; ++id) {
    *Probe(table.slots(), table.bits(), hash_of(id), [](uint16_t) { return false; }) = id;
  }
}

// Encodes until the values end or `known` holds `capacity`. Returns how many it encoded.
template <typename T>
SILT_HOT_LOOP size_t EncodeNumbers(std::span<const T> values, uint16_t* ids, const IdTable& table,
                                   T* known, size_t& size) {
  uint16_t* const slots = table.slots();
  const int bits = table.bits();
  const size_t capacity = table.capacity();
  for (size_t i = 0; i < values.size(); ++i) {
    const T value = values[i];
    uint16_t* slot =
        Probe(slots, bits, Hash(value), [&](uint16_t id) { return known[id] == value; });
    if (*slot == IdTable::kEmpty) [[unlikely]] {
      if (size == capacity) return i;
      known[size] = value;
      *slot = size++;
    }
    ids[i] = *slot;
  }
  return values.size();
}

// Encodes until the texts end or one is new; then `vacant` is its slot. Returns how many it
// encoded.
template <bool kShort>
SILT_HOT_LOOP size_t EncodeKnownTexts(std::span<const std::string_view> texts, uint16_t* ids,
                                      const IdTable& table, const Entry* entries,
                                      const uint8_t* plain, uint16_t*& vacant) {
  uint16_t* const slots = table.slots();
  const int bits = table.bits();
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!kShort && i + kLookAhead < texts.size()) {
      // Rows that were scattered have their strings all over a block.
      const std::string_view later = texts[i + kLookAhead];
      __builtin_prefetch(later.data());
      __builtin_prefetch(later.data() + later.size());
    }
    const std::string_view text = texts[i];
    const Entry key = HeadOf<kShort>(text);
    uint16_t* slot = Probe(slots, bits, Hash<kShort>(key, text), [&](uint16_t id) {
      const Entry& entry = entries[id];
      if (kShort) return entry.head[0] == key.head[0] && entry.size == key.size;
      const uint64_t difference = (entry.head[0] ^ key.head[0]) | (entry.head[1] ^ key.head[1]) |
                                  (entry.head[2] ^ key.head[2]) | (entry.size ^ key.size);
      return difference == 0 && (text.size() <= kHeadSize ||
                                 std::memcmp(plain + entry.offset, text.data(), text.size()) == 0);
    });
    if (*slot == IdTable::kEmpty) [[unlikely]] {
      vacant = slot;
      return i;
    }
    ids[i] = *slot;
  }
  return texts.size();
}

void Prefetch(const void* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(start) + at);
}

SILT_HOT_LOOP void CopyTexts(std::span<const std::string_view> texts, uint8_t* out) {
  for (const std::string_view text : texts) {
    StoreAt<uint32_t>(out, text.size());
    out += sizeof(uint32_t);
    if (text.size() <= kPadding) {
      std::memcpy(out, text.data(), kPadding);
    } else {
      std::memcpy(out, text.data(), text.size());
    }
    out += text.size();
  }
}

}  // namespace

template <typename T>
void Dictionary<T>::Encode(std::span<const T> values, uint16_t* ids) {
  while (true) {
    size_t size = values_.size();
    T* known = values_.Resize(std::min(table_.capacity(), size + values.size()));
    const size_t done = SILT_RUN_HOT(EncodeNumbers(values, ids, table_, known, size));
    values_.Resize(size);
    if (done == values.size()) return;
    Grow(table_, size, [&](size_t id) { return Hash(known[id]); });
    values = values.subspan(done);
    ids += done;
  }
}

template class Dictionary<uint8_t>;
template class Dictionary<uint32_t>;
template class Dictionary<uint64_t>;
template class Dictionary<Int128>;

void TextDictionary::Encode(std::span<const std::string_view> texts, uint16_t* ids) {
  // A short run is one of many that take turns, so the dictionary has left the cache. Reading
  // it in order is quicker than missing three times for each string.
  if (texts.size() >= 32 && texts.size() < 1024 && size() <= 4 * texts.size()) {
    Prefetch(table_.slots(), sizeof(uint16_t) << table_.bits());
    Prefetch(entries_.data(), sizeof(Entry) * size());
    if (plain_.size() > kHeadSize * size())
      Prefetch(plain_.data(), std::min(plain_.size(), 512 * texts.size()));
  }
  const bool all_short = SILT_RUN_HOT(AllShort(texts));
  for (size_t i = 0;; ++i) {
    uint16_t* vacant = nullptr;
    const auto rest = texts.subspan(i);
    i += all_short ? SILT_RUN_HOT(EncodeKnownTexts<true>(rest, ids + i, table_, entries_.data(),
                                                         plain_.data(), vacant))
                   : SILT_RUN_HOT(EncodeKnownTexts<false>(rest, ids + i, table_, entries_.data(),
                                                          plain_.data(), vacant));
    if (!vacant) return;
    ids[i] = *vacant = entries_.size();
    Entry entry = HeadOf(texts[i]);
    entry.offset = plain_.size() + sizeof(uint32_t);
    entries_.Push(entry);
    AppendPlainTexts(texts.subspan(i, 1), sizeof(uint32_t) + entry.size, plain_);
    if (size() > table_.capacity())
      Grow(table_, size(), [&](size_t id) { return Hash(entries_[id], (*this)[id]); });
  }
}

void TextDictionary::Encode(std::span<const uint32_t> indices, ForeignDictionary& foreign,
                            uint16_t* ids) {
  uint16_t* const known = foreign.ids.data();
  for (const uint32_t index : indices) {
    if (known[index] == IdTable::kEmpty) [[unlikely]]
      Encode(foreign.texts.subspan(index, 1), known + index);
    *ids++ = known[index];
  }
}

void AppendPlainTexts(std::span<const std::string_view> texts, size_t size, Bytes& out) {
  uint8_t* end = out.Extend(size);
  SILT_RUN_HOT(CopyTexts(texts, end));
}

}  // namespace silt
