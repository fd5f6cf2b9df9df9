#include "commands/log_maintenance.h"

#include "base/json_writer.h"
#include "commands/json_rows.h"
#include "log/log_listing.h"
#include "log/log_upkeep.h"
#include "log/table_features.h"
#include "txn/post_commit.h"

namespace silt {

using enum TypeKind;

std::shared_ptr<arrow::Table> CheckpointTable(const Context& context, Table& table) {
  const SnapshotPtr snapshot = table.Latest(context);
  const CheckpointSummary summary = CheckpointAndCleanUp(context, table, *snapshot);
  std::string line;
  JsonWriter json(line);
  json.BeginObject().Key("version").Int(snapshot->version()).Key("kind").String(summary.kind);
  json.Key("num_parts").Int(summary.parts).Key("num_actions").Int(summary.actions);
  json.Key("num_reused_files").Int(snapshot->files(context).count() - summary.encoded_files);
  json.Key("num_deleted_log_files").Int(summary.deleted_log_files).EndObject();
  return RowsFromJson(context,
                      {{"version", kLong},
                       {"kind", kString},
                       {"num_parts", kLong},
                       {"num_actions", kLong},
                       {"num_reused_files", kLong},
                       {"num_deleted_log_files", kLong}},
                      line);
}

std::shared_ptr<arrow::Table> CompactLog(const Context& context, Table& table) {
  const SnapshotPtr snapshot = table.Latest(context);
  CheckWritable(snapshot->protocol());
  Version first = 0;
  for (const CheckpointFiles& checkpoint : ListLog(*table.store(), 0).checkpoints)
    first = checkpoint.version + 1;
  const std::string key =
      first < snapshot->version()
          ? WriteLogCompaction(context, *table.store(), first, snapshot->version())
          : "";
  std::string line;
  if (!key.empty()) {
    JsonWriter json(line);
    json.BeginObject().Key("first_version").Int(first).Key("last_version").Int(snapshot->version());
    json.Key("path").String(table.store()->LocationOf(key)).EndObject();
  }
  return RowsFromJson(context,
                      {{"first_version", kLong}, {"last_version", kLong}, {"path", kString}}, line);
}

}  // namespace silt
