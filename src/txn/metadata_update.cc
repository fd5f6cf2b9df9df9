#include "txn/metadata_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/datetime.h"
#include "base/text.h"
#include "base/uuid.h"
#include "log/hidden_columns.h"
#include "log/table_properties.h"
#include "schema/partition_value.h"
#include "txn/row_tracking.h"

namespace silt {
namespace {

void CheckFields(const Schema& fields, bool mapped) {
  std::unordered_set<std::string> names;
  for (const Field& field : fields) {
    const std::string name = QuoteIdentifier(field.name);
    if (!names.insert(ToLower(field.name)).second) {
      throw Error("COLUMN_ALREADY_EXISTS",
                  fmt::format("The column {} occurs more than once.", name),
                  "Names do not depend on case.");
    }
    if (!mapped && field.name.find_first_of(" ,;{}()\n\t=") != std::string::npos) {
      throw Error(
          "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
          fmt::format(
              "The column name {} has white space or one of the characters ,;{{}}()= in it.", name),
          "Rename it, or set the table property delta.columnMapping.mode to 'name'.");
    }
    if (field.type.is_interval()) {
      throw Error("DELTA_UNSUPPORTED_DATA_TYPES",
                  fmt::format("The column {} is an interval, which Delta cannot store.", name));
    }
    CheckFields(field.type.fields(), mapped);
  }
}

constexpr int kMaxDepth = 120;
// DuckDB's time to read a column doubles with each level of these.
constexpr int kMaxCollectionDepth = 16;

size_t CountLeaves(const Schema& fields) {
  size_t count = 0;
  for (const Field& field : fields) count += std::max<size_t>(1, CountLeaves(field.type.fields()));
  return count;
}

int DepthOf(const Schema& fields, bool counts_structs) {
  int depth = 0;
  for (const Field& field : fields) {
    if (!field.type.is_nested()) continue;
    const int own = counts_structs || !field.type.is(TypeKind::kStruct);
    depth = std::max(depth, own + DepthOf(field.type.fields(), counts_structs));
  }
  return depth;
}

// A table that is deeper already can still be altered.
void CheckDepth(const Schema& old, const Schema& schema) {
  for (const auto& [limit, counts_structs] :
       {std::pair(kMaxDepth, true), {kMaxCollectionDepth, false}}) {
    if (DepthOf(schema, counts_structs) <= std::max(limit, DepthOf(old, counts_structs))) continue;
    throw Error(
        "DELTA_SCHEMA_TOO_DEEP",
        fmt::format("A column may nest {} deep, and {} of those levels may be arrays or maps.",
                    kMaxDepth, kMaxCollectionDepth),
        "Keep deeper values as JSON text.");
  }
}

void CheckPartitioning(Metadata& metadata) {
  const Schema fields = CheckedPartitionColumns(metadata.PartitionSchema());
  metadata.partition_columns = FieldNames(fields);
  CheckFields(fields, /*mapped=*/true);
  if (!fields.empty() && fields.size() == metadata.schema.size()) {
    throw Error("ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                "A table cannot be partitioned by all of its columns.");
  }
}

void MapColumns(const Metadata* old, Metadata& metadata) {
  using enum ColumnMappingMode;
  const ColumnMappingMode mode = TableProperties(metadata).column_mapping();
  const ColumnMappingMode old_mode = old != nullptr ? TableProperties(*old).column_mapping() : mode;
  if (mode != old_mode && (old_mode != kNone || mode != kName)) {
    throw Error("DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
                "A table's delta.columnMapping.mode can change only from 'none' to 'name'.");
  }
  if (mode == kNone) return;
  constexpr char kMaxId[] = "delta.columnMapping.maxColumnId";
  int64_t max_id = std::max(TableProperties(metadata).GetInt(kMaxId),
                            old != nullptr ? TableProperties(*old).GetInt(kMaxId) : 0);
  metadata.schema = AssignColumnMapping(metadata.schema, max_id, /*keep_names=*/old_mode == kNone);
  metadata.configuration[kMaxId] = std::to_string(max_id);
}

void CheckChangeFeedNames(const Schema& schema) {
  for (const char* name : {kChangeTypeColumn, kCommitVersionColumn, kCommitTimestampColumn}) {
    if (FindField(schema, name)) {
      throw Error(
          "DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
          fmt::format("A table with a change data feed cannot have a column named {}.", name));
    }
  }
}

}  // namespace

void PrepareMetadata(const Context& context, const Snapshot* previous, Metadata& metadata) {
  const Metadata* old = previous != nullptr ? &previous->metadata() : nullptr;
  if (old == nullptr)
    metadata.configuration.merge(ValidateProperties(context.settings.DefaultTableProperties()));
  if (metadata.id.empty()) metadata.id = old != nullptr ? old->id : RandomUuid();
  if (!metadata.created_time)
    metadata.created_time = old != nullptr ? old->created_time : NowMillis();
  if (metadata.schema.empty())
    throw Error("DELTA_EMPTY_DATA", "A table needs at least one column.");
  if (CountLeaves(metadata.schema) > kMaxColumns) {
    throw Error(
        "DELTA_TOO_MANY_COLUMNS",
        fmt::format("A table may have at most {} columns, nested ones included.", kMaxColumns),
        "Keep sparse values in a MAP column.");
  }

  CheckDepth(old != nullptr ? old->schema : Schema(), metadata.schema);

  const TableProperties properties(metadata);
  CheckFields(metadata.schema, properties.column_mapping() != ColumnMappingMode::kNone);
  CheckPartitioning(metadata);
  properties.CheckStatsColumns();
  if (properties.IsOn("delta.enableChangeDataFeed")) CheckChangeFeedNames(metadata.schema);
  MapColumns(old, metadata);
  if (properties.IsOn("delta.enableRowTracking")) NameRowTrackingColumns(metadata);
}

}  // namespace silt
