#include "log/row_set.h"

#include <roaring/roaring64.h>

#include <algorithm>
#include <array>

namespace silt {

void RowSet::Free::operator()(roaring64_bitmap_t* bitmap) const { roaring64_bitmap_free(bitmap); }

RowSet::RowSet() : RowSet(roaring64_bitmap_create()) {}
RowSet::RowSet(const RowSet& other) : RowSet(roaring64_bitmap_copy(other.bitmap_.get())) {}

RowSet& RowSet::operator=(RowSet other) noexcept {
  bitmap_ = std::move(other.bitmap_);
  return *this;
}

std::optional<RowSet> RowSet::Parse(std::string_view bytes) {
  RowSet rows(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  if (!rows.bitmap_ || !roaring64_bitmap_internal_validate(rows.bitmap_.get(), nullptr))
    return std::nullopt;
  return rows;
}

std::string RowSet::Serialize() const {
  const RowSet packed = *this;
  roaring64_bitmap_run_optimize(packed.bitmap_.get());
  std::string bytes(roaring64_bitmap_portable_size_in_bytes(packed.bitmap_.get()), '\0');
  roaring64_bitmap_portable_serialize(packed.bitmap_.get(), bytes.data());
  return bytes;
}

void RowSet::Add(std::span<const uint64_t> positions) {
  constexpr size_t kStep = 2048;
  const auto is_gap = [](uint64_t a, uint64_t b) { return b != a + 1; };
  for (size_t first = 0; first < positions.size(); first += kStep) {
    const auto step = positions.subspan(first, std::min(kStep, positions.size() - first));
    if (std::ranges::adjacent_find(step, is_gap) == step.end()) {
      roaring64_bitmap_add_range_closed(bitmap_.get(), step.front(), step.back());
    } else {
      roaring64_bitmap_add_many(bitmap_.get(), step.size(), step.data());
    }
  }
}

void RowSet::Add(const RowSet& other) {
  roaring64_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
}

void RowSet::Remove(const RowSet& other) {
  roaring64_bitmap_andnot_inplace(bitmap_.get(), other.bitmap_.get());
}

int64_t RowSet::size() const {
  return static_cast<int64_t>(roaring64_bitmap_get_cardinality(bitmap_.get()));
}

int64_t RowSet::CountIn(uint64_t first, uint64_t count) const {
  return static_cast<int64_t>(
      roaring64_bitmap_range_cardinality(bitmap_.get(), first, first + count));
}

std::vector<uint32_t> RowSet::OffsetsIn(uint64_t first, uint64_t count) const {
  const std::unique_ptr<roaring64_iterator_t, void (*)(roaring64_iterator_t*)> next(
      roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
  std::vector<uint32_t> offsets(CountIn(first, count));
  roaring64_iterator_move_equalorlarger(next.get(), first);
  std::array<uint64_t, 512> positions{};
  for (size_t done = 0; done < offsets.size(); done += positions.size()) {
    const size_t step = std::min(positions.size(), offsets.size() - done);
    roaring64_iterator_read(next.get(), positions.data(), step);
    for (size_t i = 0; i < step; ++i) offsets[done + i] = positions[i] - first;
  }
  return offsets;
}

}  // namespace silt
