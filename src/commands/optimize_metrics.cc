#include "commands/optimize_metrics.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <numeric>

#include "base/arrow_status.h"
#include "base/datetime.h"
#include "log/table_properties.h"

namespace silt {
namespace {

using Scalar = std::shared_ptr<arrow::Scalar>;
using Kind = RewriteGoal::Kind;

Scalar Long(int64_t number) { return arrow::MakeScalar(number); }
Scalar NullUnless(bool present, const Scalar& value) {
  return present ? value : arrow::MakeNullScalar(value->type);
}

Scalar Struct(const std::vector<std::pair<std::string, Scalar>>& fields) {
  arrow::ScalarVector values;
  std::vector<std::string> names;
  for (const auto& [name, value] : fields) {
    names.push_back(name);
    values.push_back(value);
  }
  return Unwrap(arrow::StructScalar::Make(std::move(values), std::move(names)));
}

std::vector<int64_t> SortedSizes(std::span<const AddFile> files) {
  std::vector<int64_t> sizes;
  for (const AddFile& file : files) sizes.push_back(file.size);
  std::ranges::sort(sizes);
  return sizes;
}

int64_t Sum(const std::vector<int64_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
}

int64_t CountVectors(std::span<const AddFile> files) {
  return std::ranges::count_if(
      files, [](const AddFile& file) { return file.deletion_vector.has_value(); });
}

Scalar FileSizeMetrics(std::span<const AddFile> files) {
  const std::vector<int64_t> sizes = SortedSizes(files);
  const bool any = !sizes.empty();
  return Struct({{"min", NullUnless(any, Long(any ? sizes.front() : 0))},
                 {"max", NullUnless(any, Long(any ? sizes.back() : 0))},
                 {"avg", arrow::MakeScalar(any ? static_cast<double>(Sum(sizes)) /
                                                     static_cast<double>(sizes.size())
                                               : 0.0)},
                 {"totalFiles", Long(std::ssize(sizes))},
                 {"totalSize", Long(Sum(sizes))}});
}

Scalar FileGroup(const char* count_name, const std::vector<int64_t>& sizes) {
  return Struct({{count_name, Long(std::ssize(sizes))}, {"size", Long(Sum(sizes))}});
}

Scalar ZOrderStats(const RewriteOutcome& outcome) {
  const Scalar merged = FileGroup("num", SortedSizes(outcome.removed));
  return Struct({{"strategyName", arrow::MakeScalar("all")},
                 {"inputCubeFiles", FileGroup("num", {})},
                 {"inputOtherFiles", merged},
                 {"inputNumCubes", Long(0)},
                 {"mergedFiles", merged},
                 {"numOutputCubes", Long(outcome.partitions)},
                 {"mergedNumCubes", NullUnless(false, Long(0))}});
}

Scalar ClusteringStats(std::span<const AddFile> considered, const RewriteOutcome& outcome) {
  std::vector<int64_t> in_cubes;
  std::vector<int64_t> others;
  std::set<std::string_view> cubes;
  for (const AddFile& file : considered) {
    const std::optional<std::string_view> cube = CubeOf(file);
    if (cube) cubes.insert(*cube);
    (cube ? in_cubes : others).push_back(file.size);
  }
  return Struct({{"inputZCubeFiles", FileGroup("numFiles", in_cubes)},
                 {"inputOtherFiles", FileGroup("numFiles", others)},
                 {"inputNumZCubes", Long(std::ssize(cubes))},
                 {"mergedFiles", FileGroup("numFiles", SortedSizes(outcome.removed))},
                 {"numOutputZCubes", Long(outcome.bins)}});
}

Scalar DeletionVectorStats(std::span<const AddFile> removed) {
  int64_t rows = 0;
  for (const AddFile& file : removed) rows += file.NumDeletedRecords();
  const int64_t vectors = CountVectors(removed);
  return NullUnless(vectors > 0, Struct({{"numDeletionVectorsRemoved", Long(vectors)},
                                         {"numDeletionVectorRowsRemoved", Long(rows)}}));
}

Scalar NoParallelismStats() {
  return NullUnless(false, Struct({{"maxClusterActiveParallelism", Long(0)},
                                   {"minClusterActiveParallelism", Long(0)},
                                   {"maxSessionActiveParallelism", Long(0)},
                                   {"minSessionActiveParallelism", Long(0)}}));
}

}  // namespace

std::map<std::string, int64_t> CommitMetrics(std::span<const AddFile> added,
                                             std::span<const AddFile> removed) {
  const std::vector<int64_t> sizes = SortedSizes(added);
  const auto quartile = [&](size_t i) {
    return sizes.empty() ? 0 : sizes[std::min(sizes.size() * i / 4, sizes.size() - 1)];
  };
  return {{"numAddedFiles", std::ssize(added)},
          {"numRemovedFiles", std::ssize(removed)},
          {"numAddedBytes", Sum(sizes)},
          {"numRemovedBytes", Sum(SortedSizes(removed))},
          {"numDeletionVectorsRemoved", CountVectors(removed)},
          {"minFileSize", quartile(0)},
          {"p25FileSize", quartile(1)},
          {"p50FileSize", quartile(2)},
          {"p75FileSize", quartile(3)},
          {"maxFileSize", quartile(4)}};
}

std::shared_ptr<arrow::Table> OptimizeResult(const Context& context, const Snapshot& snapshot,
                                             const FileSelection& considered, Kind kind,
                                             const RewriteOutcome& outcome, int64_t start_ms) {
  std::vector<AddFile> clustered;
  if (kind == Kind::kCluster)
    clustered =
        snapshot.files(context).Materialize(context, considered, StatsDetail::kWithoutStats);
  const int64_t columns = std::ssize(snapshot.schema());
  const int64_t indexed =
      TableProperties(snapshot.metadata()).GetInt("delta.dataSkippingNumIndexedCols");
  const Scalar metrics = Struct({
      {"numFilesAdded", Long(std::ssize(outcome.added))},
      {"numFilesRemoved", Long(std::ssize(outcome.removed))},
      {"filesAdded", FileSizeMetrics(outcome.added)},
      {"filesRemoved", FileSizeMetrics(outcome.removed)},
      {"partitionsOptimized", Long(outcome.partitions)},
      {"zOrderStats", NullUnless(kind == Kind::kZOrder, ZOrderStats(outcome))},
      {"clusteringStats", NullUnless(kind == Kind::kCluster, ClusteringStats(clustered, outcome))},
      {"numBins", Long(outcome.bins)},
      {"numBatches", Long(std::max<int64_t>(outcome.commits, 1))},
      {"totalConsideredFiles", Long(std::ssize(considered))},
      {"totalFilesSkipped", Long(std::ssize(considered) - std::ssize(outcome.removed))},
      {"preserveInsertionOrder", arrow::MakeScalar(false)},
      {"numFilesSkippedToReduceWriteAmplification", Long(0)},
      {"numBytesSkippedToReduceWriteAmplification", Long(0)},
      {"startTimeMs", Long(start_ms)},
      {"endTimeMs", Long(NowMillis())},
      {"totalClusterParallelism", Long(context.pool.size())},
      {"totalScheduledTasks", Long(0)},
      {"autoCompactParallelismStats", NoParallelismStats()},
      {"deletionVectorStats", DeletionVectorStats(outcome.removed)},
      {"numTableColumns", Long(columns)},
      {"numTableColumnsWithStats", Long(indexed < 0 ? columns : std::min(columns, indexed))},
  });
  const arrow::StringScalar path(snapshot.store()->location());
  return arrow::Table::Make(arrow::schema({{"path", path.type}, {"metrics", metrics->type}}),
                            {Unwrap(arrow::MakeArrayFromScalar(path, 1)),
                             Unwrap(arrow::MakeArrayFromScalar(*metrics, 1))});
}

}  // namespace silt
