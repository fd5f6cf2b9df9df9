#include "engine/parquet_quirks.h"

#include <fmt/format.h>

#include <parquet_reader.hpp>

#include "base/datetime.h"
#include "engine/store_file_system.h"
#include "silt/error.h"

namespace silt {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::ParquetColumnSchema;
using Definition = duckdb::MultiFileColumnDefinition;
using Id = duckdb::LogicalTypeId;
using Footer = duckdb_parquet::FileMetaData;

// From 1582-10-15 the calendars agree, and from 1900 the time zone rules do too.
constexpr int32_t kFirstGregorianDay = -141427;
constexpr int64_t kFirstSafeInstant = -25567 * kMicrosPerDay;

// By Parquet's rules for old lists, a repeated group with such a name is the element itself.
bool IsListOfOneFieldStructs(const ParquetColumnSchema& list, const Footer& footer) {
  const duckdb_parquet::SchemaElement& group = footer.schema[list.schema_index.GetIndex()];
  return list.type.id() == Id::LIST && group.num_children == 1 && !group.__isset.converted_type &&
         (group.name == "array" || group.name.ends_with("_tuple"));
}

void RestoreElementStruct(ParquetColumnSchema& list, Definition& column, const Footer& footer) {
  const idx_t group = list.schema_index.GetIndex();
  ParquetColumnSchema& element = list.children[0];
  element.name = column.children[0].name = footer.schema[group + 1].name;
  const LogicalType type = LogicalType::STRUCT({{element.name, element.type}});
  element = ParquetColumnSchema::FromChildSchemas("element", type, list.max_define, list.max_repeat,
                                                  group, element.column_index, {element});
  Definition wrapper("element", type);
  wrapper.children = std::exchange(column.children, {});
  column.children.push_back(wrapper);
}

void Correct(ParquetColumnSchema& stored, Definition& column, const Footer& footer) {
  if (!stored.type.IsNested() || stored.children.empty()) return;
  duckdb::child_list_t<LogicalType> fields;
  for (size_t i = 0; i < stored.children.size(); ++i) {
    Correct(stored.children[i], column.children[i], footer);
    fields.emplace_back(stored.children[i].name, stored.children[i].type);
  }
  if (IsListOfOneFieldStructs(stored, footer)) RestoreElementStruct(stored, column, footer);
  const LogicalType& element = stored.children[0].type;
  if (stored.type.id() == Id::MAP) {
    stored.type = LogicalType::MAP(duckdb::StructType::GetChildType(element, 0),
                                   duckdb::StructType::GetChildType(element, 1));
    stored.children[0].type = duckdb::ListType::GetChildType(stored.type);
  } else {
    stored.type = stored.type.id() == Id::LIST ? LogicalType::LIST(element)
                                               : LogicalType::STRUCT(std::move(fields));
  }
  stored.schema_type = duckdb::ParquetColumnSchemaType::COLUMN;
  column.type = stored.type;
}

bool HasLegacyCalendar(const Footer& footer) {
  return std::ranges::any_of(footer.key_value_metadata, [](const duckdb_parquet::KeyValue& entry) {
    return entry.key == "org.apache.spark.legacyDateTime" ||
           (entry.key == "org.apache.spark.version" && entry.value < "3");
  });
}

template <typename T>
bool AnyBelow(const duckdb::UnifiedVectorFormat& values, idx_t count, T limit) {
  for (idx_t i = 0; i < count; ++i) {
    const idx_t row = values.sel->get_index(i);
    if (values.validity.RowIsValid(row) && reinterpret_cast<const T*>(values.data)[row] < limit)
      return true;
  }
  return false;
}

bool HasAncientValue(duckdb::Vector& vector, idx_t count) {
  const LogicalType& type = vector.GetType();
  if (type.InternalType() == duckdb::PhysicalType::LIST)
    return HasAncientValue(duckdb::ListVector::GetEntry(vector),
                           duckdb::ListVector::GetListSize(vector));
  if (type.id() == Id::STRUCT) {
    vector.Flatten(count);
    return std::ranges::any_of(duckdb::StructVector::GetEntries(vector),
                               [&](const auto& field) { return HasAncientValue(*field, count); });
  }
  duckdb::UnifiedVectorFormat values;
  vector.ToUnifiedFormat(count, values);
  return type.id() == Id::DATE
             ? AnyBelow(values, count, kFirstGregorianDay)
             : type.id() == Id::TIMESTAMP_TZ && AnyBelow(values, count, kFirstSafeInstant);
}

}  // namespace

void CorrectFileSchema(duckdb::BaseFileReader& reader) {
  auto& parquet = reader.Cast<duckdb::ParquetReader>();
  for (size_t i = 0; i < reader.columns.size(); ++i)
    Correct(parquet.root_schema->children[i], reader.columns[i], *parquet.GetFileMetadata());
}

void RefuseLegacyDates(const duckdb::BaseFileReader& reader, duckdb::DataChunk& chunk) {
  if (!HasLegacyCalendar(*reader.Cast<duckdb::ParquetReader>().GetFileMetadata())) return;
  if (std::ranges::none_of(chunk.data, [&](duckdb::Vector& column) {
        return HasAncientValue(column, chunk.size());
      }))
    return;
  throw Error("FAILED_READ_FILE",
              fmt::format("The data file {} has a date before 1582 or a timestamp before 1900 in "
                          "Spark's legacy calendar, which Silt does not convert.",
                          StoreFileInfo::Of(reader.file)->stored.location()),
              "Rewrite it in Spark with spark.sql.parquet.datetimeRebaseModeInWrite = CORRECTED.");
}

}  // namespace silt
