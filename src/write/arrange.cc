#include <deque>

#include "parquet/transcode.h"
#include "write/rewrite.h"
#include "write/row_router.h"
#include "write/sort_keys.h"

namespace silt {
namespace {

// With this many, a file's row count is off by about 2%, and a row group's by 6%.
constexpr size_t kSamplePerFile = 2048;
constexpr size_t kSamplePerGroup = 256;
constexpr size_t kMaxSample = 4 << 20;
constexpr size_t kMinLandmarks = 4096;

// A bijection that looks random, so that each row has noise of its own.
uint64_t Scramble(uint64_t row) {
  row = (row ^ row >> 30) * 0xBF58476D1CE4E5B9;
  row = (row ^ row >> 27) * 0x94D049BB133111EB;
  return row ^ row >> 31;
}

// Sampled rows of one leaf column, with their strings.
class LeafSample {
 public:
  explicit LeafSample(const LeafColumn& column) : column_(&column) {}

  void Append(const LeafSlice& slice) {
    uint8_t* def = def_.Extend(slice.rows);
    slice.def ? std::copy_n(slice.def, slice.rows, def)
              : std::fill_n(def, slice.rows, column_->max_def);
    values_ += slice.values;
    if (column_->physical != Physical::kText)
      return data_.Append(slice.data, slice.values * WidthOf(column_->physical));
    // Statistics keep fewer characters than this, so the rest cannot help a reader.
    for (const std::string_view text : slice.As<std::string_view>()) {
      const size_t size = text.copy(texts_.emplace_back().data(), kPadding);
      StoreAt(data_.Extend(sizeof text), std::string_view(texts_.back().data(), size));
    }
  }

  LeafSlice slice() const {
    return {def_.size(), def_.size(), values_, def_.data(), nullptr, data_.data()};
  }

 private:
  const LeafColumn* column_;
  size_t values_ = 0;
  Bytes def_;
  Bytes data_;
  std::deque<std::array<char, kPadding>> texts_;
};

class Arranger {
 public:
  Arranger(const Context& context, DataFiles& files, std::span<const SourceRowGroup> groups,
           const Arrangement& arrangement)
      : context_(context),
        files_(files),
        layout_(files.layout()),
        groups_(groups),
        leaves_(arrangement.leaves),
        method_(arrangement.method) {
    int64_t size = 0;
    for (const SourceRowGroup& group : groups) {
      first_rows_.push_back(std::exchange(rows_, rows_ + group.rows));
      size += group.size;
    }
    file_count_ = std::min<size_t>(arrangement.file_count, rows_);
    groups_per_file_ =
        std::max((rows_ - 1) / kRowGroupRows, size / kRowGroupBytes) / file_count_ + 1;
    for (const size_t leaf : leaves_) keys_.emplace_back(layout_.leaves()[leaf]);
  }

  std::vector<AddFile> Run(const AddFile& prototype) {
    const Tiling tiling = Tiling::Plan(Sample(), file_count_, groups_per_file_, method_);
    std::deque<FileSeries> series;
    // A tile's size is only an estimate, and one that overshoots should still be one row group.
    RowRouter router(context_, files_, {.rows = 2 * kRowGroupRows, .bytes = 2 * kRowGroupBytes});
    std::vector<RowRouter::Slot*> slots;
    for (size_t tile = 0; tile < file_count_ * groups_per_file_; ++tile) {
      if (tile % groups_per_file_ == 0) series.emplace_back(files_, prototype);
      slots.push_back(&router.AddSlot(series.back()));
    }
    context_.pool.ParallelFor(groups_.size(),
                              [&](size_t group) { Scatter(group, tiling, router, slots); });
    router.Finish();
    std::vector<AddFile> written;
    for (FileSeries& file : series)
      std::ranges::move(file.TakeFiles(), std::back_inserter(written));
    return written;
  }

 private:
  // Takes one row at random from each stretch of `step`, which also suits sorted input.
  Points Sample() {
    const size_t wanted =
        file_count_ * std::max(kSamplePerFile, groups_per_file_ * kSamplePerGroup);
    const uint64_t step = std::max<size_t>(1, rows_ / std::min(wanted, kMaxSample));
    Points points;
    std::deque<LeafSample> samples;
    for (const size_t leaf : leaves_) samples.emplace_back(layout_.leaves()[leaf]);
    std::mutex mutex;
    context_.pool.ParallelFor(groups_.size(), [&](size_t group) {
      context_.progress.ThrowIfCancelled();
      uint64_t first = first_rows_[group];
      LeafBuffer buffer;
      DecodeRowGroup(layout_, groups_[group], leaves_, kScatterRows, [&](const LeafBlock& block) {
        const uint64_t end = first + block[0].rows;
        std::vector<uint32_t> chosen;
        for (uint64_t stretch = first / step; stretch * step < end; ++stretch) {
          const uint64_t row = stretch * step + Scramble(~stretch) % step;
          if (row >= first && row < end) chosen.push_back(row - first);
        }
        const std::lock_guard lock(mutex);
        for (const uint32_t row : chosen) points.noise.push_back(Scramble(first + row));
        for (size_t i = 0; i < block.size(); ++i)
          samples[i].Append(GatherRows(layout_.leaves()[leaves_[i]], block[i], chosen, buffer));
        first = end;
      });
    });
    for (size_t i = 0; i < keys_.size(); ++i) {
      const LeafSlice sample = samples[i].slice();
      if (keys_[i].needs_landmarks())
        keys_[i].SetLandmarks(sample, std::max(kMinLandmarks, 32 * file_count_ * groups_per_file_));
      keys_[i].Map(sample, points.columns.emplace_back());
    }
    return points;
  }

  void Scatter(size_t group, const Tiling& tiling, RowRouter& router,
               std::span<RowRouter::Slot* const> slots) const {
    RowRouter::Lane lane(router);
    Points points{std::vector<std::vector<uint64_t>>(keys_.size())};
    PodVector<uint32_t> tiles;
    uint64_t row = first_rows_[group];
    DecodeRowGroup(layout_, groups_[group], layout_.AllLeaves(), ScatterRows(slots.size()),
                   [&](const LeafBlock& block) {
                     for (size_t i = 0; i < keys_.size(); ++i)
                       keys_[i].Map(block[leaves_[i]], points.columns[i]);
                     points.noise.resize(block[0].rows);
                     for (uint64_t& noise : points.noise) noise = Scramble(row++);
                     tiling.Assign(points, tiles.Resize(points.size()));
                     lane.Scatter(block, tiles, slots);
                   });
  }

  const Context context_;
  DataFiles& files_;
  const FileLayout& layout_;
  const std::span<const SourceRowGroup> groups_;
  const std::vector<size_t> leaves_;
  const TilingMethod method_;
  std::vector<int64_t> first_rows_;
  int64_t rows_ = 0;
  size_t file_count_ = 0;
  size_t groups_per_file_ = 0;
  std::vector<SortKeys> keys_;
};

}  // namespace

std::vector<AddFile> Arrange(const Context& context, DataFiles& files, const AddFile& prototype,
                             std::span<const SourceRowGroup> groups,
                             const Arrangement& arrangement) {
  if (groups.empty()) return {};
  return Arranger(context, files, groups, arrangement).Run(prototype);
}

}  // namespace silt
