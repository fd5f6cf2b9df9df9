#include "commands/describe_history.h"

#include "commands/json_rows.h"
#include "log/action_writer.h"
#include "log/clustering_domain.h"
#include "log/history.h"
#include "log/table_features.h"

namespace silt {
namespace {

using enum TypeKind;

Type TextFields(std::initializer_list<const char*> names) {
  Schema fields;
  for (const char* name : names) fields.push_back({name, kString});
  return Type::Struct(fields);
}

}  // namespace

std::shared_ptr<arrow::Table> DescribeHistory(const Context& context, Table& table,
                                              std::optional<int64_t> limit) {
  const Type text_map = Type::Map(kString, kString);
  const Schema schema = {
      {"version", kLong},
      {"timestamp", kTimestamp},
      {"userId", kString},
      {"userName", kString},
      {"operation", kString},
      {"operationParameters", text_map},
      {"job", TextFields({"jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType"})},
      {"notebook", TextFields({"notebookId"})},
      {"clusterId", kString},
      {"readVersion", kLong},
      {"isolationLevel", kString},
      {"isBlindAppend", kBoolean},
      {"operationMetrics", text_map},
      {"userMetadata", kString},
      {"engineInfo", kString}};
  std::string lines;
  for (HistoryEntry& entry : ReadHistory(context, *table.Latest(context), limit)) {
    entry.info.timestamp.reset();
    JsonWriter json(lines);
    json.BeginObject()
        .Key("version")
        .Int(entry.version)
        .Key("timestamp")
        .Int(entry.timestamp_ms * 1000);
    WriteFields(entry.info, json);
    json.EndObject();
    lines += '\n';
  }
  return RowsFromJson(context, schema, lines);
}

std::shared_ptr<arrow::Table> DescribeDetail(const Context& context, Table& table,
                                             const std::optional<std::string>& name) {
  const Type texts = Type::Array(kString);
  const Schema schema = {{"format", kString},
                         {"id", kString},
                         {"name", kString},
                         {"description", kString},
                         {"location", kString},
                         {"createdAt", kTimestamp},
                         {"lastModified", kTimestamp},
                         {"partitionColumns", texts},
                         {"clusteringColumns", texts},
                         {"numFiles", kLong},
                         {"sizeInBytes", kLong},
                         {"properties", Type::Map(kString, kString)},
                         {"minReaderVersion", kInteger},
                         {"minWriterVersion", kInteger},
                         {"tableFeatures", texts}};
  const SnapshotPtr snapshot = table.Latest(context);
  const Metadata& metadata = snapshot->metadata();
  const FileTotals totals = snapshot->Totals(context);
  std::vector<std::string> clustering;
  for (const ColumnPath& path : ClusteringColumns(*snapshot)) clustering.push_back(ToString(path));

  std::string line;
  JsonWriter json(line);
  json.BeginObject()
      .Key("format")
      .String("delta")
      .Key("id")
      .String(metadata.id)
      .Key("location")
      .String(table.location());
  if (const auto& known = name ? name : metadata.name) json.Key("name").String(*known);
  if (metadata.description) json.Key("description").String(*metadata.description);
  if (metadata.created_time) json.Key("createdAt").Int(*metadata.created_time * 1000);
  json.Key("lastModified").Int(CommitTime(*snapshot) * 1000);
  json.Key("partitionColumns")
      .StringArray(metadata.partition_columns)
      .Key("clusteringColumns")
      .StringArray(clustering);
  json.Key("numFiles")
      .Int(totals.count)
      .Key("sizeInBytes")
      .Int(totals.bytes)
      .Key("properties")
      .StringMap(metadata.configuration);
  json.Key("minReaderVersion").Int(snapshot->protocol().min_reader_version);
  json.Key("minWriterVersion").Int(snapshot->protocol().min_writer_version);
  json.Key("tableFeatures").StringArray(SupportedFeatures(snapshot->protocol())).EndObject();
  return RowsFromJson(context, schema, line);
}

}  // namespace silt
