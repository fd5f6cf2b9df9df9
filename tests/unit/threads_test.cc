// Busy workloads whose main reader is ThreadSanitizer.

#include <arrow/record_batch.h>

#include <future>

#include "schema/arrow_types.h"
#include "skipping/file_matcher.h"
#include "table_fixture.h"
#include "write/file_edits.h"
#include "write/rewrite.h"
#include "write/table_writer.h"

namespace silt {
namespace {

constexpr int kThreads = 4;
constexpr int64_t kBatchRows = 2000;

class ThreadsTest : public TableTest {
 protected:
  ThreadsTest() { Set("silt.threads", std::to_string(kThreads)); }

  static void InThreads(const std::function<void()>& work) {
    std::vector<std::future<void>> threads;
    for (int i = 0; i < kThreads; ++i) threads.push_back(std::async(std::launch::async, work));
    for (std::future<void>& thread : threads) thread.get();
  }

  WrittenFiles WriteInLanes(const Metadata& metadata, int batches) {
    std::vector<Value> ids;
    std::vector<Value> keys;
    for (int64_t id = 0; id < kBatchRows; ++id) {
      ids.emplace_back(id * 7919);
      keys.emplace_back(id % 20);
    }
    const auto batch = arrow::RecordBatch::Make(
        ToArrow(schema_), kBatchRows,
        {ToArrowArray(ids, TypeKind::kLong), ToArrowArray(keys, TypeKind::kLong)});
    TableWriter writer(context(), table().store(), metadata, {.max_records_per_file = 20'000});
    InThreads([&] {
      const auto lane = writer.OpenLane();
      for (int i = 0; i < batches; ++i) lane->Push(batch);
      lane->Close();
    });
    return writer.Finish();
  }

  static int64_t RowsOf(const std::vector<AddFile>& files) {
    int64_t rows = 0;
    for (const AddFile& file : files) rows += file.NumRecords().value();
    return rows;
  }

  const Schema schema_ = {{"id", TypeKind::kLong}, {"key", TypeKind::kLong}};
};

TEST_F(ThreadsTest, LanesShareFilesAndASpillFile) {
  Set("spark.databricks.delta.optimizeWrite.maxShufflePartitions", "3");
  const WrittenFiles written = WriteInLanes({.schema = schema_, .partition_columns = {"key"}}, 20);
  EXPECT_EQ(RowsOf(written.files), kThreads * 20 * kBatchRows);
}

TEST_F(ThreadsTest, RewritesShareThePool) {
  const Metadata metadata{.schema = schema_};
  const WrittenFiles written = WriteInLanes(metadata, 20);
  DataFiles files(context(), table().store(), metadata, {.data_change = false});
  const RewriteInput input(context(), files, table().store(), written.files, nullptr);
  context().pool.ParallelFor(3, [&](size_t way) {
    EXPECT_EQ(RowsOf(way < 2 ? Compact(context(), files, {}, input.groups(), way == 1)
                             : Arrange(context(), files, {}, input.groups(),
                                       {.leaves = {0, 1}, .file_count = 4})),
              written.rows);
  });
}

TEST_F(ThreadsTest, EditsShareOutTheColumnsOfARowGroup) {
  const Metadata metadata{.schema = schema_};
  const WrittenFiles written = WriteInLanes(metadata, 2);
  std::vector<FileEdit> edits;
  for (const AddFile& file : written.files) {
    FileEdit& edit = edits.emplace_back(file);
    edit.removed.Add(std::vector<uint64_t>{0});
    edit.replaced.Add(std::vector<uint64_t>{5});
  }
  const auto values = ToArrowArray(std::vector<Value>(edits.size(), int64_t{-1}), TypeKind::kLong);
  const Replacements replacements{
      {0, 1}, arrow::RecordBatch::Make(ToArrow(schema_), values->length(), {values, values})};
  DataFiles files(context(), table().store(), metadata, {});
  EXPECT_EQ(RowsOf(EditFiles(context(), files, table().store(), edits, replacements, nullptr)),
            written.rows - std::ssize(edits));
}

TEST_F(ThreadsTest, ReadersAndWritersShareATableAndItsSnapshots) {
  Create(schema_, {}, {{"delta.checkpointInterval", "5"}});
  std::atomic<int64_t> next = 0;
  InThreads([&] {
    for (int i = 0; i < 15; ++i) {
      const int64_t id = next++;
      Append({FakeFile(std::to_string(id), {},
                       fmt::format(R"({{"numRecords":1,"nullCount":{{"id":0}},)"
                                   R"("minValues":{{"id":{0}}},"maxValues":{{"id":{0}}}}})",
                                   id))});
      const SnapshotPtr latest = table().Latest(context());
      const FileSet& files = latest->files(context());
      EXPECT_EQ(SelectFiles(context(), latest->metadata(), files, files.All(),
                            Predicate::Compare({"id"}, Comparison::kEqual, id))
                    .size(),
                1);
    }
  });
  EXPECT_EQ(LivePaths().size(), kThreads * 15);
}

}  // namespace
}  // namespace silt
