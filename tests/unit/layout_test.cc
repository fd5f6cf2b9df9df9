#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "layout/bin_packing.h"
#include "layout/tiling.h"

namespace silt {
namespace {

using Random = std::mt19937_64;

int64_t SizeOf(const std::vector<FileFacts>& files, const Bin& bin) {
  return std::accumulate(bin.begin(), bin.end(), int64_t{0},
                         [&](int64_t sum, size_t i) { return sum + files[i].size; });
}

TEST(Compaction, PlansNothingJustWhenNoTwoFilesFitTogether) {
  Random random(4);
  for (int round = 0; round < 500; ++round) {
    std::vector<FileFacts> files(2 + random() % 80);
    const int64_t smallest = random() % 600;
    for (FileFacts& file : files) file.size = smallest + random() % 500;
    const std::vector<Bin> bins = PlanCompaction(files, 1000, 1000);
    std::set<size_t> taken;
    for (const Bin& bin : bins) {
      ASSERT_GE(bin.size(), 2);
      ASSERT_LE(SizeOf(files, bin), 1000);
      for (const size_t file : bin) ASSERT_TRUE(taken.insert(file).second);
    }
    std::ranges::sort(files, {}, &FileFacts::size);
    ASSERT_EQ(bins.empty(), files[0].size + files[1].size > 1000 || files[1].size >= 1000)
        << "round " << round;
  }
}

TEST(Compaction, MakesEvenBinsOfNeighbours) {
  const std::vector<FileFacts> files(210, {.size = 10});
  const std::vector<Bin> bins = PlanCompaction(files, 1000, 1000);
  ASSERT_EQ(bins.size(), 3);
  for (const Bin& bin : bins) {
    EXPECT_EQ(bin.size(), 70);
    EXPECT_EQ(bin.back() - bin.front(), 69);
  }
}

TEST(Compaction, TakesALoneOrLargeFileOnlyToPurgeIt) {
  const std::vector<FileFacts> files = {
      {.size = 5000}, {.size = 5000, .needs_purge = true}, {.size = 10}};
  EXPECT_EQ(PlanCompaction(files, 1000, 1000), std::vector<Bin>{{1}});
}

TEST(Clustering, MergesNewFilesOnlyWithCubesOfTheirOwnMagnitude) {
  const CubeSizes sizes{.file = 10, .stable = 1000, .target = 1500};
  std::vector<FileFacts> files = {{2000, false, "stable"},
                                  {500, false, "large"},
                                  {30, false, "small"},
                                  {40, false, "other", true}};
  EXPECT_EQ(PlanClustering(files, sizes, false), std::vector<Bin>{});
  files.push_back({20});
  EXPECT_EQ(PlanClustering(files, sizes, false), (std::vector<Bin>{{2, 4}}));
  EXPECT_EQ(PlanClustering(files, sizes, true), (std::vector<Bin>{{1, 2, 3, 4}}));
}

using Distribution = std::function<std::vector<uint64_t>(Random&)>;

Points Draw(const Distribution& distribution, size_t count, uint64_t seed) {
  Random random(seed);
  Points points;
  for (size_t i = 0; i < count; ++i) {
    const std::vector<uint64_t> keys = distribution(random);
    points.columns.resize(keys.size());
    for (size_t c = 0; c < keys.size(); ++c) points.columns[c].push_back(keys[c]);
    points.noise.push_back(random());
  }
  return points;
}

// Plans on one sample and judges on another.
double ShareOf(const Distribution& distribution, size_t files, TilingMethod method) {
  constexpr size_t kPerFile = 1000;
  constexpr size_t kGroups = 2;
  const Tiling tiling =
      Tiling::Plan(Draw(distribution, files * kPerFile, 5), files, kGroups, method);
  const Points points = Draw(distribution, files * kPerFile, 6);
  std::vector<uint32_t> file_of(points.size());
  tiling.Assign(points, file_of.data());
  std::vector<double> counts(files);
  for (uint32_t& file : file_of) ++counts.at(file /= kGroups);
  for (const double count : counts) EXPECT_NEAR(count, kPerFile, 0.2 * kPerFile);
  return ShareRead(points, file_of, files);
}

TEST(Tiling, ShareCountsTheFilesWhoseBoundsHoldEachValue) {
  const Points points{{{1, 5, 4, 9, Points::kNullKey}}, {0, 0, 0, 0, 0}};
  EXPECT_DOUBLE_EQ(ShareRead(points, std::vector<uint32_t>{0, 0, 1, 1, 2}, 3),
                   (1 + 2 + 2 + 1) / (4 * 3.0));
}

TEST(Tiling, NearsTheBoundOnIndependentColumns) {
  for (const size_t columns : {1, 2, 3, 4}) {
    const auto independent = [columns](Random& random) {
      std::vector<uint64_t> keys(columns);
      std::ranges::generate(keys, std::ref(random));
      return keys;
    };
    EXPECT_LT(ShareOf(independent, 37, TilingMethod::kTiles), 1.1 * std::pow(37, -1.0 / columns))
        << columns;
  }
}

TEST(Tiling, ReadsNoMoreThanTheCurveOnHardColumns) {
  using Keys = std::vector<uint64_t>;
  const std::map<std::string, Distribution> distributions = {
      {"correlated",
       [](Random& r) {
         const uint64_t a = 1 + r() % 10'000;
         return Keys{a, a + r() % 500};
       }},
      {"skewed",
       [](Random& r) {
         return Keys{1 + r() % 1000 / (1 + r() % 1000), 1 + r() % 1000 / (1 + r() % 100)};
       }},
      {"few values", [](Random& r) { return Keys{1 + r() % 100'000, 1 + r() % 3}; }},
      {"few values in both", [](Random& r) { return Keys{1 + r() % 4, 1 + r() % 5}; }},
      {"mostly null", [](Random& r) { return Keys{r() % 4 ? Points::kNullKey : r(), r()}; }},
      {"constant", [](Random&) { return Keys{7, 7}; }},
  };
  for (const auto& [name, distribution] : distributions) {
    EXPECT_LE(ShareOf(distribution, 30, TilingMethod::kTiles),
              ShareOf(distribution, 30, TilingMethod::kZCurve))
        << name;
  }
}

}  // namespace
}  // namespace silt
