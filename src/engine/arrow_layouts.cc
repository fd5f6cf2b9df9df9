#include "engine/arrow_layouts.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/compute/initialize.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include "base/arrow_rows.h"
#include "base/arrow_status.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Id = arrow::Type;

// What it says of a nested type holds only for that level.
bool NeedsChange(const arrow::DataType& type) {
  const Id::type id = type.id();
  if (id == Id::EXTENSION || id == Id::RUN_END_ENCODED) return true;
  if (arrow::is_nested(id) || id == Id::DICTIONARY || arrow::is_base_binary_like(id) ||
      arrow::is_binary_view_like(id))
    return false;
  if (id == Id::TIMESTAMP)
    return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::MICRO;
  // Silt's own narrow decimals are as DuckDB keeps them, and widening them is slow.
  return id != Id::DECIMAL64 && id != ToArrow(FromArrow(type))->id();
}

std::shared_ptr<arrow::DataType> WithFields(const arrow::DataType& type,
                                            const arrow::FieldVector& fields) {
  switch (type.id()) {
    case Id::STRUCT:
      return arrow::struct_(fields);
    case Id::MAP:
      return std::make_shared<arrow::MapType>(fields[0]);
    case Id::LIST:
      return arrow::list(fields[0]);
    case Id::LARGE_LIST:
      return arrow::large_list(fields[0]);
    case Id::LIST_VIEW:
      return arrow::list_view(fields[0]);
    case Id::LARGE_LIST_VIEW:
      return arrow::large_list_view(fields[0]);
    default:
      return arrow::fixed_size_list(fields[0],
                                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
  }
}

ArrayPtr CastScalars(const ArrayPtr& array, const std::string& column, bool truncate_nanoseconds) {
  const Type type = FromArrow(*array->type(), column);
  arrow::compute::CastOptions options = arrow::compute::CastOptions::Safe();
  options.allow_time_truncate = truncate_nanoseconds;
  arrow::Result<ArrayPtr> cast = arrow::compute::Cast(*array, ToArrow(type), options);
  if (cast.ok()) return *std::move(cast);
  const bool too_fine = cast.status().message().find("would lose data") != std::string::npos;
  throw Error(
      too_fine                    ? "DELTA_TIMESTAMP_PRECISION_LOSS"
      : cast.status().IsInvalid() ? "CAST_OVERFLOW"
                                  : "UNSUPPORTED_ARROWTYPE",
      fmt::format("Column {} cannot be read as {}: {}", column, type.ToSql(),
                  cast.status().message()),
      too_fine
          ? "Delta keeps microseconds. Set silt.truncateNanoseconds to true to drop what is finer."
          : "");
}

}  // namespace

ArrayPtr Normalize(const ArrayPtr& array, const std::string& column, bool truncate_nanoseconds) {
  if (!HasType(*array->type(), NeedsChange)) return array;
  const auto normalize = [&](const ArrayPtr& part) {
    return Normalize(part, column, truncate_nanoseconds);
  };
  if (array->type_id() == Id::EXTENSION)
    return normalize(static_cast<const arrow::ExtensionArray&>(*array).storage());
  if (array->type_id() == Id::DICTIONARY) {
    const auto& indexed = static_cast<const arrow::DictionaryArray&>(*array);
    return Indexed(indexed.indices(), normalize(indexed.dictionary()));
  }
  if (array->type_id() == Id::RUN_END_ENCODED) {
    static const arrow::Status kKernels = arrow::compute::Initialize();
    return normalize(Unwrap(arrow::compute::RunEndDecode(array)).make_array());
  }
  if (!arrow::is_nested(array->type_id())) return CastScalars(array, column, truncate_nanoseconds);
  // The copy has only the children's rows that this slice reaches.
  const std::shared_ptr<arrow::ArrayData> data =
      Unwrap(arrow::Concatenate({array}))->data()->Copy();
  arrow::FieldVector fields = data->type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    data->child_data[i] = normalize(arrow::MakeArray(data->child_data[i]))->data();
    fields[i] = fields[i]->WithType(data->child_data[i]->type);
  }
  data->type = WithFields(*data->type, fields);
  return arrow::MakeArray(data);
}

}  // namespace silt
