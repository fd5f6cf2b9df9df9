#include "commands/change_feed.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "commands/declared_types.h"
#include "engine/sources.h"
#include "log/deletion_vector.h"
#include "log/hidden_columns.h"
#include "log/history.h"
#include "log/log_delta.h"
#include "log/log_listing.h"
#include "log/snapshot_view.h"
#include "log/table_features.h"
#include "log/table_properties.h"
#include "schema/partition_value.h"

namespace silt {
namespace {

using enum TypeKind;

// A column that a commit moves into or out of the partitions would be NULL in its removed files.
void CheckSamePartitioning(const AddFile& removed, const Metadata& metadata) {
  std::set<std::string> then;
  for (const auto& [name, value] : removed.partition_values) then.insert(ToLower(name));
  std::set<std::string> now;
  for (const Field& column : metadata.PartitionSchema())
    now.insert(ToLower(PhysicalName(column, TableProperties(metadata).column_mapping())));
  if (then != now) {
    throw Error(
        "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA",
        fmt::format("{} was removed by a commit that changed the partition columns.", removed.path),
        "Read the changes from a later version.");
  }
}

AddFile AsAdded(const RemoveFile& removed, const Metadata& metadata) {
  if (!removed.partition_values && !metadata.partition_columns.empty()) {
    throw Error(
        "DELTA_REMOVE_FILE_CDC_MISSING_EXTENDED_METADATA",
        fmt::format("The log does not say which partition {} was removed from.", removed.path),
        "Read the changes from a later version.");
  }
  return {.path = removed.path,
          .partition_values = removed.partition_values.value_or(StringPairs()),
          .size = removed.size.value_or(0),
          .deletion_vector = removed.deletion_vector};
}

// A file that is removed and added again changes only where its deletion vectors differ.
std::vector<ChangedFile> InferChanges(const std::shared_ptr<Store>& store, const Metadata& metadata,
                                      const CommitActions& commit) {
  std::map<std::string, const RemoveFile*> removed;
  for (const RemoveFile& file : commit.removes) {
    if (file.data_change) removed[CanonicalPath(file.path)] = &file;
  }
  std::vector<ChangedFile> changes;
  for (const AddFile& file : commit.adds) {
    if (!file.data_change) continue;
    const auto earlier = removed.extract(CanonicalPath(file.path));
    if (!earlier) {
      changes.push_back({file, kInserted});
      continue;
    }
    const RowSet before = ReadDeletionVector(store, earlier.mapped()->deletion_vector);
    const RowSet after = ReadDeletionVector(store, file.deletion_vector);
    const auto add_difference = [&](const char* type, RowSet rows, const RowSet& without) {
      rows.Remove(without);
      if (!rows.empty()) changes.push_back({file, type, std::move(rows)});
    };
    add_difference(kDeleted, after, before);
    add_difference(kInserted, before, after);
  }
  for (const auto& [path, file] : removed) {
    changes.push_back({AsAdded(*file, metadata), kDeleted});
    if (commit.metadata) CheckSamePartitioning(changes.back().file, metadata);
  }
  return changes;
}

// What the log says of a file's changes is scanned as its partition values, so filters skip files.
Relation ScanAlike(const Context& context, const std::shared_ptr<Store>& store,
                   const Protocol& protocol, Metadata metadata, std::span<ChangedFile> changes,
                   bool stores_type) {
  for (const Field& column :
       {HiddenColumn(kChangeTypeColumn, kString), HiddenColumn(kCommitVersionColumn, kLong),
        HiddenColumn(kCommitTimestampColumn, kTimestamp)}) {
    metadata.schema.push_back(column);
    if (!stores_type || column.name != kChangeTypeColumn)
      metadata.partition_columns.push_back(column.name);
  }
  std::vector<AddFile> files;
  const auto only_rows = std::make_shared<std::map<FileId, RowSet>>();
  for (ChangedFile& change : changes) {
    if (change.rows) only_rows->emplace(files.size(), *std::move(change.rows));
    AddFile& file = files.emplace_back(std::move(change.file));
    if (!stores_type) file.partition_values.emplace_back(kChangeTypeColumn, change.type);
    file.partition_values.emplace_back(kCommitVersionColumn, std::to_string(change.version));
    file.partition_values.emplace_back(
        kCommitTimestampColumn, FormatPartitionValue(change.timestamp_ms * 1000, kTimestamp));
  }
  return ScanOf(std::make_shared<DeltaSource>(
      context,
      ScanRequest{.snapshot = ViewOfFiles(store, protocol, std::move(metadata), std::move(files)),
                  .only_rows = only_rows}));
}

// With column mapping a column that is gone was dropped. Without, the table was made anew.
void CheckSameShape(const Metadata& then, const Metadata& now, Version version) {
  const ColumnMappingMode mode = TableProperties(now).column_mapping();
  const auto names = [](const Metadata& metadata, const Schema& fields) {
    return FieldNames(PhysicalSchema(fields, TableProperties(metadata).column_mapping()));
  };
  const bool kept = std::ranges::all_of(then.schema, [&](const Field& field) {
    return mode != ColumnMappingMode::kNone || FindField(now.schema, field.name);
  });
  const std::vector<std::string> earlier = names(then, then.schema);
  const bool related = std::ranges::find_first_of(earlier, names(now, now.schema)) != earlier.end();
  if (kept && related && names(then, then.PartitionSchema()) == names(now, now.PartitionSchema()))
    return;
  throw Error("DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA",
              fmt::format("At version {} the table had other columns or partitions.", version),
              "Read the changes before and after that change separately.");
}

// A start rounds up to the next commit, and an end down.
Version VersionOf(const Snapshot& latest, std::span<const CommitTimestamp> times, PointInTime point,
                  bool is_start) {
  if (point.is_version) return point.point;
  const auto after = std::ranges::find_if(times, [&](const CommitTimestamp& commit) {
    return commit.timestamp_ms * 1000 >= point.point + (is_start ? 0 : 1);
  });
  if (!is_start && after == times.end()) return latest.version();
  return is_start && after != times.end() ? after->version : VersionAtTime(latest, point.point);
}

}  // namespace

std::vector<ChangedFile> ChangesOf(const std::shared_ptr<Store>& store, const TableActions& table,
                                   const CommitActions& commit, Version version,
                                   int64_t timestamp_ms) {
  if (!IsActive(*table.protocol, *table.metadata, "changeDataFeed")) {
    throw Error("DELTA_MISSING_CHANGE_DATA",
                fmt::format("The table at {} recorded no changes at version {}.", store->location(),
                            version),
                "Set its property delta.enableChangeDataFeed to true, and read from that version.");
  }
  std::vector<ChangedFile> changes;
  for (const AddFile& file : commit.change_files) changes.push_back({file});
  // Delta Spark's MERGE may copy files without changing a row, and then writes no change file.
  const auto is_zero = [&](std::string_view metric) {
    return FindValue(*commit.info->operation_metrics, metric) == "0";
  };
  const bool only_copied = commit.info && commit.info->operation == "MERGE" &&
                           commit.info->operation_metrics && is_zero("numTargetRowsInserted") &&
                           is_zero("numTargetRowsUpdated") && is_zero("numTargetRowsDeleted");
  if (changes.empty() && !only_copied) changes = InferChanges(store, *table.metadata, commit);
  for (ChangedFile& change : changes) {
    change.version = version;
    change.timestamp_ms = timestamp_ms;
  }
  return changes;
}

Relation ScanChanges(const Context& context, const std::shared_ptr<Store>& store,
                     const Protocol& protocol, const Metadata& metadata,
                     std::vector<ChangedFile> changes) {
  const auto typed = std::ranges::stable_partition(
      changes, [](const ChangedFile& change) { return change.type == nullptr; });
  const std::span<ChangedFile> change_files(changes.begin(), typed.begin());
  std::vector<Relation> parts;
  if (!change_files.empty())
    parts.push_back(ScanAlike(context, store, protocol, metadata, change_files, true));
  if (!typed.empty() || parts.empty())
    parts.push_back(ScanAlike(context, store, protocol, metadata, typed, false));
  return UnionAll(parts);
}

Relation ReadChangeFeed(const Context& context, Table& table, const Snapshot& latest,
                        PointInTime start, std::optional<PointInTime> end) {
  const std::vector<CommitTimestamp> times =
      CommitTimestamps(context, latest, start.is_version ? start.point : 0);
  const Version first = VersionOf(latest, times, start, /*is_start=*/true);
  const Version asked = end ? VersionOf(latest, times, *end, /*is_start=*/false) : latest.version();
  if (first > latest.version() || first > asked) {
    throw Error(first > latest.version() ? "DELTA_CDC_START_VERSION_AFTER_LATEST"
                                         : "DELTA_INVALID_CDC_RANGE",
                fmt::format("There are no versions from {} to {}.", first, asked),
                fmt::format("The latest version is {}.", latest.version()));
  }
  const Version last = std::min(asked, latest.version());
  TableActions state = table.AtVersion(context, first)->actions();
  std::vector<CommitActions> commits(last - first + 1);
  context.pool.ParallelFor(commits.size(), [&](size_t i) {
    commits[i] = ReadCommit(*table.store(), first + static_cast<Version>(i));
  });

  const bool mapped =
      TableProperties(latest.metadata()).column_mapping() != ColumnMappingMode::kNone;
  const Metadata metadata = mapped && last < latest.version()
                                ? table.AtVersion(context, last)->metadata()
                                : latest.metadata();
  std::vector<ChangedFile> changes;
  auto time = std::ranges::lower_bound(times, first, {}, &CommitTimestamp::version);
  for (const CommitActions& commit : commits) {
    if (time == times.end()) throw CommitNotInLog(*table.store(), last);
    // Rows that a commit removes have the shape that the table had before it.
    if (commit.metadata && !commit.removes.empty() && time->version > first)
      CheckSameShape(*state.metadata, metadata, time->version - 1);
    state.Apply({commit.protocol, commit.metadata});
    if (commit.metadata || time->version == first)
      CheckSameShape(*state.metadata, metadata, time->version);
    std::ranges::move(ChangesOf(table.store(), state, commit, time->version, time->timestamp_ms),
                      std::back_inserter(changes));
    ++time;
  }
  return PadCharColumns(
      ScanChanges(context, table.store(), latest.protocol(), metadata, std::move(changes)),
      metadata.schema);
}

}  // namespace silt
