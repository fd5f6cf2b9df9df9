#include "log/replay.h"

#include <algorithm>
#include <bit>

#include "log/file_chunk.h"

namespace silt {
namespace {

using Part = FileSet::Part;
using Hashes = std::shared_ptr<const std::vector<uint64_t>>;

// Parts from commits are merged up to this size, so that their number grows only logarithmically.
constexpr int64_t kMaxMergedFiles = 1 << 14;

// A set of file keys that holds only where each is, so that adding one copies no string.
class KeySet {
 public:
  explicit KeySet(size_t capacity) : slots_(std::bit_ceil(2 * capacity + 1024)) {}

  // Each returns whether the key is new.
  bool Insert(const FileChunk& chunk, uint32_t row, uint64_t hash) {
    return Insert({hash, &chunk, row});
  }
  bool Insert(const RemoveFile& file) {
    return Insert({std::hash<std::string_view>()(FileKey(file)), &file, kRemoval});
  }

  bool Contains(const FileChunk& chunk, uint32_t row, uint64_t hash) const {
    return slots_[Find({hash, &chunk, row})].owner != nullptr;
  }

 private:
  static constexpr uint32_t kRemoval = UINT32_MAX;

  struct Slot {
    uint64_t hash = 0;
    const void* owner = nullptr;
    uint32_t row = 0;

    std::string Key() const {
      return row == kRemoval ? FileKey(*static_cast<const RemoveFile*>(owner))
                             : static_cast<const FileChunk*>(owner)->KeyAt(row);
    }
  };

  size_t Find(const Slot& wanted) const {
    const size_t mask = slots_.size() - 1;
    size_t at = wanted.hash & mask;
    while (slots_[at].owner != nullptr &&
           (slots_[at].hash != wanted.hash || slots_[at].Key() != wanted.Key()))
      at = (at + 1) & mask;
    return at;
  }

  bool Insert(const Slot& wanted) {
    Slot& slot = slots_[Find(wanted)];
    if (slot.owner != nullptr) return false;
    slot = wanted;
    return true;
  }

  std::vector<Slot> slots_;
};

// Takes rows out of a part, copying its mask only if some row goes.
void Drop(Part& part, const std::vector<uint32_t>& rows) {
  if (rows.empty()) return;
  auto live = part.live ? std::make_shared<std::vector<uint8_t>>(*part.live)
                        : std::make_shared<std::vector<uint8_t>>(part.chunk->rows(), 1);
  for (const uint32_t row : rows) (*live)[row] = 0;
  part.live = std::move(live);
  part.live_count -= std::ssize(rows);
}

// Walks `changes` from their last action back, and keeps the adds that nothing later overrides.
Part SurvivingAdds(const FileChanges& changes, const Hashes& hashes, KeySet& later) {
  Part part{changes.adds, nullptr, changes.adds ? changes.adds->rows() : 0};

  std::vector<uint32_t> overridden;
  size_t removal = changes.removes.size();
  for (int64_t row = part.live_count - 1; row >= -1; --row) {
    while (removal > 0 && changes.adds_before[removal - 1] > row)
      later.Insert(changes.removes[--removal]);
    if (row >= 0 && !later.Insert(*changes.adds, row, (*hashes)[row])) overridden.push_back(row);
  }
  Drop(part, overridden);
  return part;
}

void DropOverridden(Part& part, const KeySet& later) {
  const Hashes hashes = part.chunk->KeyHashes();
  std::vector<uint32_t> overridden;
  for (uint32_t row = 0; row < hashes->size(); ++row) {
    if (part.IsLive(row) && later.Contains(*part.chunk, row, (*hashes)[row]))
      overridden.push_back(row);
  }
  Drop(part, overridden);
}

void MergeSmallTail(const Context& context, std::vector<Part>& parts) {
  auto first = parts.end();
  for (int64_t files = 0; first != parts.begin(); files += first->live_count) {
    const Part& before = *std::prev(first);
    const bool comparable = files == 0 || before.live_count <= 2 * files;
    if (!before.chunk->in_memory() || !comparable || files + before.live_count > kMaxMergedFiles)
      break;
    --first;
  }
  if (parts.end() - first < 2) return;
  const FileSet tail(std::vector<Part>(first, parts.end()));
  AddColumnsBuilder builder;
  for (const AddFile& file : tail.Materialize(context, tail.All())) builder.Append(file);
  parts.erase(first, parts.end());
  parts.push_back({FileChunk::Of(builder.Finish()), nullptr, tail.count()});
}

}  // namespace

FileSet ReplayFiles(const Context& context, const FileSet& base,
                    std::span<const std::shared_ptr<const FileChanges>> changes,
                    std::optional<int64_t> expected_count) {
  int64_t adds = 0;
  int64_t removes = 0;
  bool adds_are_new = true;
  for (const auto& change : changes) {
    adds += change->adds ? change->adds->rows() : 0;
    removes += std::ssize(change->removes);
    adds_are_new &= change->adds_are_new || !change->adds;
  }
  std::vector<Part> parts = base.parts();
  const size_t old_parts = parts.size();
  parts.resize(old_parts + changes.size());
  if (removes == 0 && (adds_are_new || expected_count == base.count() + adds)) {
    for (size_t i = 0; i < changes.size(); ++i) {
      if (changes[i]->adds)
        parts[old_parts + i] = {changes[i]->adds, nullptr, changes[i]->adds->rows()};
    }
  } else {
    std::vector<Hashes> hashes(changes.size());
    context.pool.ParallelFor(changes.size(), [&](size_t i) {
      if (changes[i]->adds) hashes[i] = changes[i]->adds->KeyHashes();
    });
    KeySet later(adds + removes);
    for (size_t i = changes.size(); i-- > 0;)
      parts[old_parts + i] = SurvivingAdds(*changes[i], hashes[i], later);
    context.pool.ParallelFor(old_parts, [&](size_t i) { DropOverridden(parts[i], later); });
  }
  std::erase_if(parts, [](const Part& part) { return part.live_count == 0; });
  MergeSmallTail(context, parts);
  return FileSet(std::move(parts));
}

std::vector<RemoveFile> ReplayRemovals(std::vector<RemoveFile> removals, const FileSet& live) {
  if (removals.empty()) return removals;
  // A live file of the checkpoint has no tombstone there, and no removal since.
  std::vector<Part> added;
  std::ranges::copy_if(live.parts(), std::back_inserter(added),
                       [](const Part& part) { return part.chunk->in_memory(); });
  KeySet later(removals.size() + FileSet(added).count());
  for (const Part& part : added) {
    const Hashes hashes = part.chunk->KeyHashes();
    for (const uint32_t row : part.LiveRows()) later.Insert(*part.chunk, row, (*hashes)[row]);
  }
  std::vector<size_t> kept;
  for (size_t i = removals.size(); i-- > 0;) {
    if (later.Insert(removals[i])) kept.push_back(i);
  }
  std::vector<RemoveFile> result;
  result.reserve(kept.size());
  for (auto i = kept.rbegin(); i != kept.rend(); ++i) result.push_back(std::move(removals[*i]));
  return result;
}

}  // namespace silt
