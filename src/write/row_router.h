#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "base/context.h"
#include "write/file_series.h"
#include "write/spill_file.h"

namespace silt {

// Rows are scattered in blocks of this many: enough that each slot gets a run of them, and few
// enough to stay in the cache.
inline constexpr int64_t kScatterRows = 16 << 10;

// With many slots, long enough runs matter more than the cache.
inline int64_t ScatterRows(size_t slots) {
  return std::clamp<int64_t>(128 * slots, kScatterRows, 60 << 10);
}

// Gathers rows into row groups for many destinations at once: a table's partitions, or the tiles of
// a layout. Rows are encoded as they arrive, so they wait compressed. When memory runs out, the
// largest waiting groups go to a spill file, and are merged at the end. Thread-safe.
class RowRouter {
 public:
  class Lane;

  // Rows that belong together in row groups.
  class Slot {
   public:
    explicit Slot(FileSeries& series) : series_(series) {}

   private:
    friend class RowRouter;
    struct Group {
      std::unique_ptr<RowGroupEncoder> encoder;
      const Lane* last_lane = nullptr;
      int64_t memory = 0;
    };

    FileSeries& series_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<Group> idle_;
    int lent_ = 0;
    std::vector<SpillFile::Entry> spilled_;
  };

  // One thread's way in.
  class Lane {
   public:
    explicit Lane(RowRouter& router);

    void Append(Slot& slot, LeafBlock block);
    // Sends row i to slots[keys[i]].
    void Scatter(const LeafBlock& block, std::span<const uint32_t> keys,
                 std::span<Slot* const> slots);

   private:
    RowRouter& router_;
    std::vector<LeafBuffer> buffers_;
    std::vector<uint32_t> ends_;
    PodVector<uint32_t> order_;
  };

  RowRouter(const Context& context, DataFiles& files, SizeLimits group_limits);

  // Slots of one series must be added one after another.
  Slot& AddSlot(FileSeries& series);

  // Writes out all that waits, and closes every series' file. No lane may be running.
  void Finish();

 private:
  using Group = Slot::Group;

  void Fill(Slot& slot, const Lane& lane, LeafBlock& block, size_t rows, bool long_run);
  Group Borrow(Slot& slot, const Lane& lane, bool long_run);
  void GiveBack(Slot& slot, Group group);
  bool IsLarge(const RowGroupEncoder& encoder) const;
  void Retire(Slot& slot, Group& group);
  void Account();
  void Evict();
  void Drain(Slot& slot);
  void MergeInto(FileSeries& series, std::span<const SpillFile::Entry> entries);

  const Context context_;
  DataFiles& files_;
  const SizeLimits limits_;
  const int64_t max_open_files_;
  const int64_t max_spilled_groups_;
  SpillFile spill_;
  std::atomic<int64_t> spilled_groups_ = 0;
  std::atomic<int64_t> held_bytes_ = 0;

  std::mutex mutex_;
  std::deque<Slot> slots_;
  MemoryReservation reservation_;
};

}  // namespace silt
