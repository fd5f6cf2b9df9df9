#include "log/file_columns.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>

#include "base/arrow_status.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using enum TypeKind;

Type StringMapType() { return Type::Map(kString, kString); }

Type DeletionVectorType() {
  return Type::Struct({{"storageType", kString},
                       {"pathOrInlineDv", kString},
                       {"offset", kInteger},
                       {"sizeInBytes", kInteger},
                       {"cardinality", kLong}});
}

template <typename ArrowArray>
auto ValueOf(const arrow::Array* column, int64_t row) {
  const auto* array = static_cast<const ArrowArray*>(column);
  return array != nullptr && array->IsValid(row) ? std::optional(array->GetView(row))
                                                 : std::nullopt;
}

std::optional<int64_t> LongAt(const arrow::Array* column, int64_t row) {
  return ValueOf<arrow::Int64Array>(column, row);
}

std::optional<std::string> StringAt(const arrow::Array* column, int64_t row) {
  return std::optional<std::string>(ValueOf<arrow::StringArray>(column, row));
}

StringPairs PairsAt(const arrow::Array* column, int64_t row) {
  StringPairs pairs;
  if (column == nullptr || column->IsNull(row)) return pairs;
  const auto& map = static_cast<const arrow::MapArray&>(*column);
  for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
    pairs.emplace_back(StringAt(map.keys().get(), i).value_or(""), StringAt(map.items().get(), i));
  }
  return pairs;
}

void Put(int32_t number, arrow::ArrayBuilder& to) {
  Check(static_cast<arrow::Int32Builder&>(to).Append(number));
}
void Put(int64_t number, arrow::ArrayBuilder& to) {
  Check(static_cast<arrow::Int64Builder&>(to).Append(number));
}
void Put(bool flag, arrow::ArrayBuilder& to) {
  Check(static_cast<arrow::BooleanBuilder&>(to).Append(flag));
}
void Put(const std::string& text, arrow::ArrayBuilder& to) {
  Check(static_cast<arrow::StringBuilder&>(to).Append(text));
}
void Put(const StringPairs& pairs, arrow::ArrayBuilder& to);
void Put(const DeletionVectorDescriptor& vector, arrow::ArrayBuilder& to);

template <typename T>
void Put(const std::optional<T>& value, arrow::ArrayBuilder& to) {
  value ? Put(*value, to) : Check(to.AppendNull());
}

void PutStruct(arrow::ArrayBuilder& to, const auto&... fields) {
  Check(static_cast<arrow::StructBuilder&>(to).Append());
  int index = 0;
  (Put(fields, *to.child(index++)), ...);
}

void Put(const StringPairs& pairs, arrow::ArrayBuilder& to) {
  auto& map = static_cast<arrow::MapBuilder&>(to);
  Check(map.Append());
  for (const auto& [key, value] : pairs) {
    Put(key, *map.key_builder());
    Put(value, *map.item_builder());
  }
}

void Put(const DeletionVectorDescriptor& vector, arrow::ArrayBuilder& to) {
  PutStruct(to, vector.storage_type, vector.path_or_inline, vector.offset, vector.size_in_bytes,
            vector.cardinality);
}

}  // namespace

const Schema& AddSchema() {
  static const Schema kSchema = {{"path", kString},
                                 {"partitionValues", StringMapType()},
                                 {"size", kLong},
                                 {"modificationTime", kLong},
                                 {"tags", StringMapType()},
                                 {"deletionVector", DeletionVectorType()},
                                 {"baseRowId", kLong},
                                 {"defaultRowCommitVersion", kLong},
                                 {"clusteringProvider", kString},
                                 {"stats", kString}};
  return kSchema;
}

const Schema& RemoveSchema() {
  static const Schema kSchema = {{"path", kString},
                                 {"deletionTimestamp", kLong},
                                 {"dataChange", kBoolean},
                                 {"extendedFileMetadata", kBoolean},
                                 {"partitionValues", StringMapType()},
                                 {"size", kLong},
                                 {"deletionVector", DeletionVectorType()},
                                 {"baseRowId", kLong},
                                 {"defaultRowCommitVersion", kLong}};
  return kSchema;
}

std::optional<DeletionVectorDescriptor> DeletionVectorAt(const arrow::Array* column, int64_t row) {
  if (column == nullptr || column->IsNull(row)) return std::nullopt;
  const auto field = [&](int i) {
    return static_cast<const arrow::StructArray*>(column)->field(i).get();
  };
  std::string storage_type = StringAt(field(0), row).value_or("");
  // Some writers fill in an empty descriptor for a file that has none.
  if (storage_type.empty()) return std::nullopt;
  return DeletionVectorDescriptor{std::move(storage_type), StringAt(field(1), row).value_or(""),
                                  ValueOf<arrow::Int32Array>(field(2), row),
                                  ValueOf<arrow::Int32Array>(field(3), row).value_or(0),
                                  LongAt(field(4), row).value_or(0)};
}

AddFile AddFileAt(const AddColumns& columns, int64_t row) {
  return {.path = StringAt(columns[kAddPath].get(), row).value_or(""),
          .partition_values = PairsAt(columns[kAddPartitionValues].get(), row),
          .size = LongAt(columns[kAddSize].get(), row).value_or(0),
          .modification_time = LongAt(columns[kAddModificationTime].get(), row).value_or(0),
          .data_change = false,
          .stats = StringAt(columns[kAddStats].get(), row).value_or(""),
          .tags = PairsAt(columns[kAddTags].get(), row),
          .deletion_vector = DeletionVectorAt(columns[kAddDeletionVector].get(), row),
          .base_row_id = LongAt(columns[kAddBaseRowId].get(), row),
          .default_row_commit_version = LongAt(columns[kAddDefaultRowCommitVersion].get(), row),
          .clustering_provider = StringAt(columns[kAddClusteringProvider].get(), row)};
}

AddColumnsBuilder::AddColumnsBuilder() = default;
AddColumnsBuilder::~AddColumnsBuilder() = default;

// The builder of `field`, with the earlier rows that lack it filled in.
arrow::ArrayBuilder& AddColumnsBuilder::Column(AddField field) {
  std::unique_ptr<arrow::ArrayBuilder>& builder = builders_[field];
  if (!builder) builder = Unwrap(arrow::MakeBuilder(ToArrow(AddSchema()[field].type)));
  if (const int64_t missing = rows_ - builder->length(); missing > 0) {
    Check(field == kAddPartitionValues ? builder->AppendEmptyValues(missing)
                                       : builder->AppendNulls(missing));
  }
  return *builder;
}

void AddColumnsBuilder::Append(const AddFile& file) {
  Put(file.path, Column(kAddPath));
  Put(file.size, Column(kAddSize));
  Put(file.modification_time, Column(kAddModificationTime));
  if (!file.partition_values.empty()) Put(file.partition_values, Column(kAddPartitionValues));
  if (!file.tags.empty()) Put(file.tags, Column(kAddTags));
  if (file.deletion_vector) Put(file.deletion_vector, Column(kAddDeletionVector));
  if (file.base_row_id) Put(file.base_row_id, Column(kAddBaseRowId));
  if (file.default_row_commit_version)
    Put(file.default_row_commit_version, Column(kAddDefaultRowCommitVersion));
  if (file.clustering_provider) Put(file.clustering_provider, Column(kAddClusteringProvider));
  if (!file.stats.empty()) Put(file.stats, Column(kAddStats));
  ++rows_;
}

AddColumns AddColumnsBuilder::Finish() {
  AddColumns columns;
  for (int field = 0; field < kAddFieldCount; ++field) {
    if (builders_[field]) columns[field] = Unwrap(Column(static_cast<AddField>(field)).Finish());
  }
  builders_ = {};
  rows_ = 0;
  return columns;
}

std::shared_ptr<arrow::Array> RemovesToArrow(std::span<const RemoveFile> files) {
  const auto builder = Unwrap(arrow::MakeBuilder(ToArrow(Type::Struct(RemoveSchema()))));
  for (const RemoveFile& file : files) {
    PutStruct(*builder, file.path, file.deletion_timestamp, false,
              file.partition_values && file.size, file.partition_values, file.size,
              file.deletion_vector, file.base_row_id, file.default_row_commit_version);
  }
  return Unwrap(builder->Finish());
}

std::vector<RemoveFile> RemovesFromArrow(const arrow::StructArray& array) {
  const arrow::ArrayVector& fields = array.fields();
  std::vector<RemoveFile> files;
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row) || fields[0]->IsNull(row)) continue;
    files.push_back({.path = StringAt(fields[0].get(), row).value_or(""),
                     .deletion_timestamp = LongAt(fields[1].get(), row),
                     .data_change = false,
                     .partition_values = fields[4]->IsValid(row)
                                             ? std::optional(PairsAt(fields[4].get(), row))
                                             : std::nullopt,
                     .size = LongAt(fields[5].get(), row),
                     .deletion_vector = DeletionVectorAt(fields[6].get(), row),
                     .base_row_id = LongAt(fields[7].get(), row),
                     .default_row_commit_version = LongAt(fields[8].get(), row)});
  }
  return files;
}

std::shared_ptr<arrow::Array> ConformLogColumn(const std::shared_ptr<arrow::Array>& array,
                                               const std::shared_ptr<arrow::DataType>& type) {
  const bool same_kind = array->type_id() == type->id();
  if (same_kind && type->num_fields() == 0) return array;
  if (!same_kind) return Unwrap(arrow::compute::Cast(*array, type));
  const std::shared_ptr<arrow::ArrayData> data = array->data()->Copy();
  data->type = type;
  data->child_data.clear();
  for (int i = 0; i < type->num_fields(); ++i) {
    // A map's entries and their two fields go by position, since writers name them differently.
    const bool by_name = type->id() == arrow::Type::STRUCT && type->field(0)->name() != "key";
    const int index = by_name ? static_cast<const arrow::StructType&>(*array->type())
                                    .GetFieldIndex(type->field(i)->name())
                              : i;
    const std::shared_ptr<arrow::DataType>& child = type->field(i)->type();
    data->child_data.push_back(
        index < 0
            ? Unwrap(arrow::MakeArrayOfNull(child, data->offset + data->length))->data()
            : ConformLogColumn(arrow::MakeArray(array->data()->child_data[index]), child)->data());
  }
  return arrow::MakeArray(data);
}

}  // namespace silt
