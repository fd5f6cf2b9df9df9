#include "layout/bin_packing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

namespace silt {
namespace {

struct Packing {
  std::vector<Bin> bins;
  int64_t largest = 0;
};

int64_t SizeOf(std::span<const FileFacts> files, const Bin& bin) {
  int64_t size = 0;
  for (const size_t file : bin) size += files[file].size;
  return size;
}

Packing Measured(std::span<const FileFacts> files, std::vector<Bin> bins) {
  Packing packing{std::move(bins)};
  for (const Bin& bin : packing.bins)
    packing.largest = std::max(packing.largest, SizeOf(files, bin));
  return packing;
}

Packing CutInOrder(std::span<const FileFacts> files, const Bin& all, size_t count) {
  const double total = std::max<double>(1, SizeOf(files, all));
  std::vector<Bin> bins(count);
  double before = 0;
  for (const size_t file : all) {
    const double middle = before + files[file].size / 2.0;
    bins[std::min<size_t>(count - 1, middle / total * count)].push_back(file);
    before += files[file].size;
  }
  return Measured(files, std::move(bins));
}

Packing DealLargestFirst(std::span<const FileFacts> files, const Bin& largest_first, size_t count) {
  using Load = std::pair<int64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (size_t bin = 0; bin < count; ++bin) lightest.emplace(0, bin);
  std::vector<Bin> bins(count);
  for (const size_t file : largest_first) {
    const auto [size, bin] = lightest.top();
    lightest.pop();
    bins[bin].push_back(file);
    lightest.emplace(size + files[file].size, bin);
  }
  for (Bin& bin : bins) std::ranges::sort(bin);
  return Measured(files, std::move(bins));
}

// Every file fits `capacity` by itself.
std::vector<Bin> PackEvenly(std::span<const FileFacts> files, const Bin& all, int64_t capacity) {
  if (all.empty()) return {};
  Bin largest_first = all;
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](size_t file) { return files[file].size; });
  for (size_t count = (std::max<int64_t>(SizeOf(files, all), 1) - 1) / capacity + 1;;) {
    Packing dealt = DealLargestFirst(files, largest_first, count);
    Packing cut = CutInOrder(files, all, count);
    if (cut.largest <= std::min(capacity, dealt.largest + dealt.largest / 10))
      return std::move(cut.bins);
    if (dealt.largest <= capacity) return std::move(dealt.bins);
    // One bin fewer than files must be tried: it succeeds if any two files fit together.
    count = std::max(count + 1, std::min(count + count / 32, all.size() - 1));
  }
}

std::vector<Bin> FillInOrder(std::span<const FileFacts> files, const Bin& all, int64_t capacity) {
  std::vector<Bin> bins;
  int64_t size = 0;
  for (const size_t file : all) {
    if (bins.empty() || size + files[file].size > capacity) {
      bins.emplace_back();
      size = 0;
    }
    bins.back().push_back(file);
    size += files[file].size;
  }
  for (Bin& bin : bins) std::ranges::sort(bin);
  return bins;
}

}  // namespace

std::vector<Bin> PlanCompaction(std::span<const FileFacts> files, int64_t min_size,
                                int64_t max_size) {
  Bin fitting;
  std::vector<Bin> bins;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].size >= min_size && !files[i].needs_purge) continue;
    (files[i].size <= max_size ? fitting : bins.emplace_back()).push_back(i);
  }
  std::ranges::move(PackEvenly(files, fitting, max_size), std::back_inserter(bins));
  std::erase_if(bins, [&](const Bin& bin) {
    return bin.empty() || (bin.size() == 1 && !files[bin[0]].needs_purge);
  });
  return bins;
}

std::vector<Bin> PlanClustering(std::span<const FileFacts> files, const CubeSizes& sizes,
                                bool full) {
  Bin taken;
  std::map<std::string, Bin> cubes;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].foreign_cube && !full) continue;
    const bool clustered = files[i].cube && !files[i].foreign_cube && !files[i].needs_purge;
    (clustered ? cubes[*files[i].cube] : taken).push_back(i);
  }
  std::multimap<int64_t, Bin> unstable;
  for (auto& [id, cube] : cubes) {
    if (const int64_t size = SizeOf(files, cube); size < sizes.stable)
      unstable.emplace(size, std::move(cube));
  }
  if (taken.empty() && (!full || unstable.size() < 2)) return {};
  int64_t taken_size = SizeOf(files, taken);
  for (const auto& [size, cube] : unstable) {
    if (!full && size > std::max(2 * taken_size, sizes.file)) break;
    taken.insert(taken.end(), cube.begin(), cube.end());
    taken_size += size;
  }
  return FillInOrder(files, taken, sizes.target);
}

}  // namespace silt
