#include <fmt/format.h>

#include "base/datetime.h"
#include "faulty_store.h"
#include "log/checkpoint.h"
#include "log/checkpoint_writer.h"
#include "log/log_listing.h"
#include "log/log_summaries.h"
#include "log/log_upkeep.h"
#include "table_fixture.h"

namespace silt {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

// Version N has 2N files. There are checkpoints at 10 and 20.
class LogDamageTest : public TableTest {
 protected:
  void Build(Version last, const Properties& properties = {}) {
    Create({{"id", TypeKind::kLong}}, {}, properties);
    for (Version version = 1; version <= last; ++version)
      Append({FakeFile(fmt::format("a{}", version)), FakeFile(fmt::format("b{}", version))});
  }

  void Delete(const std::string& key) { ASSERT_TRUE(table().store()->Delete(key)) << key; }
  void Cut(const std::string& key, size_t bytes) {
    WriteFile(key, ReadFile(key).substr(0, ReadFile(key).size() - bytes));
  }
  void CutLastLine(const std::string& key) {
    const std::string text = ReadFile(key);
    WriteFile(key, text.substr(0, text.rfind('\n', text.size() - 2) + 1));
  }

  std::string Failure() {
    try {
      LivePaths();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }
};

TEST_F(LogDamageTest, AStalePointerOrAnIncompleteCheckpointChangesNothing) {
  Set("spark.databricks.delta.checkpoint.partSize", "14");
  Build(22);
  WriteFile(kLastCheckpointKey, R"({"version":10,"size":22})");
  EXPECT_EQ(Reopen()->checkpoint()->version(), 20);
  Delete(CheckpointKey(20, 2, 3));
  EXPECT_THAT(LivePaths(), SizeIs(44));
  for (const char* pointer : {R"({"version":20,"size":42,"parts":3})", R"({"vers)", ""}) {
    WriteFile(kLastCheckpointKey, pointer);
    EXPECT_THAT(LivePaths(), SizeIs(44));
  }
}

TEST_F(LogDamageTest, ADamagedCheckpointIsWorkedAroundWhileTheCommitsRemain) {
  Build(22);
  Cut(CheckpointKey(20, 1, 1), 9);
  EXPECT_THAT(LivePaths(), SizeIs(44));
  WriteFile(CheckpointKey(10, 1, 1), "");
  EXPECT_THAT(LivePaths(), SizeIs(44));
  Delete(CommitKey(3));
  EXPECT_THAT(Failure(), HasSubstr(CheckpointKey(20, 1, 1)));
}

TEST_F(LogDamageTest, AMissingSidecarOrACutTopFileIsWorkedAround) {
  Set("spark.databricks.delta.checkpoint.partSize", "5");
  Build(11, {{"delta.checkpointPolicy", "v2"}});
  const std::string top = ListLog(*table().store(), 0).checkpoints.at(0).keys[0];
  const std::string whole = ReadFile(top);
  const size_t sidecar = whole.find(R"({"sidecar")");
  WriteFile(top, std::string(whole).erase(sidecar, whole.find('\n', sidecar) + 1 - sidecar));
  EXPECT_THAT(LivePaths(), SizeIs(22));
  WriteFile(top, whole);
  const std::string lost = table().store()->List(kSidecarFolder, "", ListDetail::kNames).at(0).key;
  Delete(lost);
  EXPECT_THAT(LivePaths(), SizeIs(22));
  Delete(CommitKey(0));
  EXPECT_THAT(Failure(), HasSubstr(lost));
}

TEST_F(LogDamageTest, ADamagedCommitIsNamed) {
  Build(4);
  for (const Version version : {2, 4}) {
    const std::string key = CommitKey(version);
    const std::string whole = ReadFile(key);
    Cut(key, 5);
    EXPECT_THAT(Failure(),
                AllOf(HasSubstr("DELTA_CORRUPT_LOG_FILE"), HasSubstr(key), HasSubstr("line 3")));
    WriteFile(key, "");
    EXPECT_THAT(Failure(), AllOf(HasSubstr("DELTA_CORRUPT_LOG_FILE"), HasSubstr(key)));
    Delete(key);
    EXPECT_THAT(Failure(), AllOf(HasSubstr("DELTA_VERSIONS_NOT_CONTIGUOUS"), HasSubstr(key)));
    WriteFile(key, whole);
    CutLastLine(key);
    EXPECT_THAT(Failure(),
                AllOf(HasSubstr("DELTA_TXN_LOG_FAILED_INTEGRITY"), HasSubstr(ChecksumKey(4))));
    WriteFile(key, whole);
  }
  EXPECT_THAT(LivePaths(), SizeIs(8));
}

TEST_F(LogDamageTest, APointerBeyondTheLogShowsThatCommitsAreLost) {
  Set("spark.databricks.delta.writeChecksumFile.enabled", "false");
  Build(10);
  Delete(CommitKey(10));
  EXPECT_THAT(LivePaths(), SizeIs(20));
  Delete(CheckpointKey(10, 1, 1));
  EXPECT_THAT(Failure(), HasSubstr(CommitKey(10)));
}

TEST_F(LogDamageTest, CommitsAndCompactionsStandInForEachOther) {
  Build(6);
  const std::string compaction = WriteLogCompaction(context(), *table().store(), 2, 5);
  const std::string whole = ReadFile(compaction);
  CutLastLine(compaction);
  EXPECT_THAT(LivePaths(), SizeIs(12));
  WriteFile(compaction, whole);
  Delete(CommitKey(3));
  EXPECT_THAT(LivePaths(), SizeIs(12));
  Set("spark.databricks.delta.deltaLog.minorCompaction.useForReads", "false");
  EXPECT_THAT(Failure(), HasSubstr(CommitKey(3)));
}

TEST_F(LogDamageTest, CompactionsAreWrittenBetweenDistantCheckpoints) {
  Set("silt.logCompaction.interval", "3");
  Build(13, {{"delta.checkpointInterval", "8"}});
  std::vector<std::string> keys;
  for (const LogFile& file : ListLog(*table().store(), 0).compactions)
    keys.push_back(file.info.key);
  EXPECT_THAT(keys,
              testing::ElementsAre(CompactionKey(1, 3), CompactionKey(4, 6), CompactionKey(9, 11)));
}

TEST_F(LogDamageTest, AFailedCheckpointPublishesNothing) {
  Build(13);
  const auto failing =
      std::make_shared<FaultyStore>(table().store(), [](const FaultyStore::Call& call) {
        if (call.name == "Create") throw Error("STORAGE_ERROR", "The disk is full.");
      });
  EXPECT_EQ(ErrorClassOf([&] { WriteCheckpoint(context(), *Table(failing).Latest(context())); }),
            "STORAGE_ERROR");
  // A page in the middle of the old checkpoint is read only while the new one is being written.
  const std::string whole = ReadFile(CheckpointKey(10, 1, 1));
  WriteFile(CheckpointKey(10, 1, 1), std::string(whole).replace(40, 8, "garbage!"));
  EXPECT_EQ(ErrorClassOf([&] { WriteCheckpoint(context(), *Reopen()); }), "DELTA_CORRUPT_LOG_FILE");
  EXPECT_FALSE(Exists(CheckpointKey(13, 1, 1)));
  EXPECT_EQ(ReadLastCheckpoint(*table().store())->version, 10);
  WriteFile(CheckpointKey(10, 1, 1), whole);
  EXPECT_THAT(LivePaths(), SizeIs(26));
}

TEST_F(LogDamageTest, CleanUpKeepsWhatRetainedVersionsNeed) {
  Build(22, {{"delta.checkpointPolicy", "v2"}});
  for (Version version = 0; version <= 14; ++version) MakeOlder(CommitKey(version), 40);
  WriteFile(fmt::format("{}/orphan.parquet", kSidecarFolder), "x");
  for (const FileInfo& sidecar : table().store()->List(kSidecarFolder, "", ListDetail::kNames))
    MakeOlder(sidecar.key, 40);
  EXPECT_EQ(CleanUpLog(context(), *Reopen(), NowMillis()), 10 + 10 + 1);
  EXPECT_TRUE(Exists(CommitKey(10)));
  EXPECT_THAT(PathsOf(*table().AtVersion(context(), 15)), SizeIs(30));
  EXPECT_EQ(ErrorClassOf([&] { table().AtVersion(context(), 9); }), "DELTA_VERSION_NOT_FOUND");
}

TEST_F(LogDamageTest, CleanUpDeletesNothingWithoutAReadableCheckpoint) {
  Build(9);
  const int64_t next_year = NowMillis() + 365 * kMicrosPerDay / 1000;
  EXPECT_EQ(CleanUpLog(context(), *Reopen(), next_year), 0);
  WriteFile(CheckpointKey(8, 1, 1), "PAR1");
  EXPECT_EQ(ErrorClassOf([&] { CleanUpLog(context(), *Reopen(), next_year); }),
            "DELTA_CORRUPT_LOG_FILE");
  EXPECT_THAT(LivePaths(), SizeIs(18));
}

}  // namespace
}  // namespace silt
