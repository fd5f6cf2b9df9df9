#include <arrow/record_batch.h>

#include "commands/optimize.h"
#include "schema/arrow_types.h"
#include "table_fixture.h"
#include "write/table_writer.h"

namespace silt {
namespace {

// Each test lets another writer commit after OPTIMIZE has read its snapshot.
class OptimizeRace : public TableTest {
 protected:
  OptimizeRace() {
    Create(schema_);
    Append({FileOf(1), FileOf(2)});
    stale_ = Reopen();
  }

  AddFile FileOf(int64_t id) {
    const std::vector<Value> ids = {id};
    const auto batch =
        arrow::RecordBatch::Make(ToArrow(schema_), 1, {ToArrowArray(ids, TypeKind::kLong)});
    TableWriter writer(context(), table().store(), {.schema = schema_});
    writer.Write(**arrow::RecordBatchReader::Make({batch}));
    return writer.Finish().files.at(0);
  }

  void ZOrder() {
    Optimize(context(), engine_, table(), {.snapshot = stale_, .zorder_by = {{"id"}}});
  }

  const Schema schema_ = {{"id", TypeKind::kLong}};
  SnapshotPtr stale_;
  Engine engine_;
};

TEST_F(OptimizeRace, CommitsAfterAnAppend) {
  const AddFile late = FileOf(3);
  Append({late});
  ZOrder();
  EXPECT_EQ(LivePaths().size(), 2);
  EXPECT_EQ(std::ranges::count(LivePaths(), late.path), 1);
}

TEST_F(OptimizeRace, FailsAndLeavesNoFileIfAnInputWasRemoved) {
  const FileSet& files = stale_->files(context());
  Commit([&](Transaction& transaction) {
    transaction.Remove(files.Materialize(context(), FileSelection{0}));
  });
  EXPECT_TRUE(ErrorClassOf([&] { ZOrder(); }).starts_with("DELTA_CONCURRENT_DELETE_"));
  EXPECT_EQ(LivePaths().size(), 1);
  EXPECT_EQ(table().store()->List("", "part-", ListDetail::kNames).size(), 2);
}

}  // namespace
}  // namespace silt
