#include "log/checkpoint_rows.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include "base/arrow_status.h"
#include "log/arrow_json.h"
#include "log/file_chunk.h"
#include "log/table_properties.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using enum TypeKind;
using ArrayPtr = std::shared_ptr<arrow::Array>;

const Schema& TableActionSchema() {
  static const Type kMapOfText = Type::Map(kString, kString);
  static const Type kListOfText = Type::Array(kString);
  static const Schema kSchema = {
      {"txn", Type::Struct({{"appId", kString}, {"version", kLong}, {"lastUpdated", kLong}})},
      {"metaData",
       Type::Struct({{"id", kString},
                     {"name", kString},
                     {"description", kString},
                     {"format", Type::Struct({{"provider", kString}, {"options", kMapOfText}})},
                     {"schemaString", kString},
                     {"partitionColumns", kListOfText},
                     {"configuration", kMapOfText},
                     {"createdTime", kLong}})},
      {"protocol", Type::Struct({{"minReaderVersion", kInteger},
                                 {"minWriterVersion", kInteger},
                                 {"readerFeatures", kListOfText},
                                 {"writerFeatures", kListOfText}})},
      {"domainMetadata",
       Type::Struct({{"domain", kString}, {"configuration", kString}, {"removed", kBoolean}})}};
  return kSchema;
}

ArrayPtr Pick(const ArrayPtr& column, std::span<const uint32_t> rows) {
  const auto count = std::ssize(rows);
  if (!column) return std::make_shared<arrow::NullArray>(count);
  if (rows.back() - rows.front() + 1 == count) return column->Slice(rows.front(), count);
  return Unwrap(arrow::compute::Take(
      *column, arrow::UInt32Array(count, arrow::Buffer::Wrap(rows.data(), count))));
}

ArrayPtr StatsOf(const FileChunk& chunk, std::span<const uint32_t> rows) {
  arrow::StringBuilder stats;
  chunk.VisitStats(rows, [&](size_t i, std::string_view json) {
    if (i > stats.length()) Check(stats.AppendNulls(static_cast<int64_t>(i) - stats.length()));
    // Guess the total from the first, rather than copy it all at each doubling.
    if (i == 0)
      Check(stats.ReserveData(
          static_cast<int64_t>(std::min<size_t>(rows.size() * json.size() * 9 / 8, 64 << 20))));
    Check(stats.Append(json));
  });
  Check(stats.AppendNulls(std::ssize(rows) - stats.length()));
  return Unwrap(stats.Finish());
}

ArrayPtr EmptyMaps(int64_t rows) {
  const auto builder = Unwrap(arrow::MakeBuilder(ToArrow(AddSchema()[kAddPartitionValues].type)));
  Check(builder->AppendEmptyValues(rows));
  return Unwrap(builder->Finish());
}

ArrayPtr MakeStruct(const arrow::ArrayVector& children, const Type& type) {
  return Unwrap(arrow::StructArray::Make(children, FieldNames(type.fields())));
}

}  // namespace

CheckpointRows::CheckpointRows(const Metadata& metadata, TimeZone zone, bool for_sidecar)
    : zone_(zone),
      json_stats_(TableProperties(metadata).IsOn("delta.checkpoint.writeStatsAsJson")) {
  const TableProperties properties(metadata);
  Schema add(AddSchema().begin(), AddSchema().begin() + kAddStats);
  add.push_back({"dataChange", kBoolean});
  if (json_stats_) add.push_back(AddSchema()[kAddStats]);
  if (properties.IsOn("delta.checkpoint.writeStatsAsStruct")) {
    add.push_back({"stats_parsed", parsed_stats_ = ParsedStatsType(metadata)});
    Schema partitions;
    for (const Field& field : metadata.PartitionSchema())
      partitions.push_back({PhysicalName(field, properties.column_mapping()), field.type});
    if (!partitions.empty())
      add.push_back({"partitionValues_parsed", parsed_partitions_ = Type::Struct(partitions)});
  }
  schema_ = {{"add", Type::Struct(add)}, {"remove", Type::Struct(RemoveSchema())}};
  if (!for_sidecar)
    schema_.insert(schema_.end(), TableActionSchema().begin(), TableActionSchema().end());
}

std::shared_ptr<arrow::RecordBatch> CheckpointRows::Batch(size_t first_column,
                                                          const arrow::ArrayVector& columns) const {
  const int64_t rows = columns[0]->length();
  arrow::ArrayVector all(schema_.size(), std::make_shared<arrow::NullArray>(rows));
  std::ranges::copy(columns, all.begin() + static_cast<ptrdiff_t>(first_column));
  return Unwrap(arrow::RecordBatch::FromStructArray(MakeStruct(all, Type::Struct(schema_))));
}

std::shared_ptr<arrow::RecordBatch> CheckpointRows::Adds(const FileChunk& chunk,
                                                         std::span<const uint32_t> rows) const {
  const auto count = std::ssize(rows);
  arrow::ArrayVector fields;
  for (int field = 0; field < kAddStats; ++field)
    fields.push_back(Pick(chunk.LoadColumn(static_cast<AddField>(field)), rows));
  if (fields[kAddPartitionValues]->type_id() == arrow::Type::NA)
    fields[kAddPartitionValues] = EmptyMaps(count);
  fields.push_back(Unwrap(arrow::MakeArrayFromScalar(arrow::BooleanScalar(false), count)));

  const ArrayPtr stats = StatsOf(chunk, rows);
  if (json_stats_) fields.push_back(stats);
  if (!parsed_stats_.is(kVoid))
    fields.push_back(ParseStats(static_cast<const arrow::StringArray&>(*stats), parsed_stats_));
  arrow::ArrayVector partitions;
  for (const Field& field : parsed_partitions_.fields()) {
    partitions.push_back(ParsePartitionColumn(fields[kAddPartitionValues].get(), count, field.name,
                                              field.type, zone_)
                             .ToArrow());
  }
  if (!partitions.empty()) fields.push_back(MakeStruct(partitions, parsed_partitions_));
  return Batch(0, {MakeStruct(fields, schema_[0].type)});
}

std::shared_ptr<arrow::RecordBatch> CheckpointRows::Removes(
    std::span<const RemoveFile> files) const {
  return Batch(1, {RemovesToArrow(files)});
}

std::shared_ptr<arrow::RecordBatch> CheckpointRows::FromJsonLines(
    const std::string& table_actions) const {
  static const std::shared_ptr<arrow::DataType> kType = ToArrow(Type::Struct(TableActionSchema()));
  return Batch(2, JsonLinesToArrow(table_actions, kType)->fields());
}

}  // namespace silt
