#include "engine/arrow_layouts.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/compute/initialize.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "base/buffer_pool.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Id = arrow::Type;

Type Nullable(const Type& type) {
  Schema fields = type.fields();
  for (Field& field : fields)
    field = {field.name, Nullable(field.type), !type.is(TypeKind::kMap) || field.name != "key"};
  return type.is_nested() ? type.WithFields(std::move(fields)) : type;
}

// Whether it has a layout that Arrow's cast refuses or, as with views of lists, misreads.
bool IsPacked(const arrow::DataType& type) {
  return type.id() == Id::EXTENSION || type.id() == Id::DICTIONARY ||
         type.id() == Id::RUN_END_ENCODED || arrow::is_list_view(type.id()) ||
         std::ranges::any_of(type.fields(),
                             [](const auto& field) { return IsPacked(*field->type()); });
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

ArrayPtr Unpack(const ArrayPtr& array, const std::string& column, bool truncate_nanoseconds) {
  if (!IsPacked(*array->type())) return array;
  const auto unpack = [&](const ArrayPtr& part) {
    return Unpack(part, column, truncate_nanoseconds);
  };
  if (array->type_id() == Id::EXTENSION)
    return unpack(static_cast<const arrow::ExtensionArray&>(*array).storage());
  if (array->type_id() == Id::DICTIONARY) {
    const auto& indexed = static_cast<const arrow::DictionaryArray&>(*array);
    return Decode(indexed,
                  Normalize(indexed.dictionary(), {column, FromArrow(*array->type(), column)},
                            truncate_nanoseconds));
  }
  if (array->type_id() == Id::RUN_END_ENCODED) {
    static const arrow::Status kKernels = arrow::compute::Initialize();
    return unpack(Unwrap(arrow::compute::RunEndDecode(array)).make_array());
  }
  // The copy has only the children's rows that this slice reaches.
  const std::shared_ptr<arrow::ArrayData> data =
      Unwrap(arrow::Concatenate({array}))->data()->Copy();
  arrow::FieldVector fields = data->type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    data->child_data[i] = unpack(arrow::MakeArray(data->child_data[i]))->data();
    fields[i] = fields[i]->WithType(data->child_data[i]->type);
  }
  data->type = WithFields(*data->type, fields);
  if (array->type_id() == Id::LIST_VIEW)
    return Unwrap(arrow::ListArray::FromListView(arrow::ListViewArray(data), BufferPool()));
  if (array->type_id() == Id::LARGE_LIST_VIEW)
    return Unwrap(
        arrow::LargeListArray::FromListView(arrow::LargeListViewArray(data), BufferPool()));
  return arrow::MakeArray(data);
}

}  // namespace

ArrayPtr Decode(const arrow::DictionaryArray& indexed, const ArrayPtr& dictionary) {
  arrow::compute::ExecContext context(BufferPool());
  const arrow::Result<ArrayPtr> values = arrow::compute::Take(
      *dictionary, *indexed.indices(), arrow::compute::TakeOptions(), &context);
  if (values.status().IsIndexError())
    throw Error("INVALID_ARROW_DATA", "An Arrow array has an index outside its dictionary.");
  return Unwrap(values);
}

ArrayPtr Normalize(ArrayPtr array, const Field& field, bool truncate_nanoseconds) {
  array = Unpack(array, field.name, truncate_nanoseconds);
  const std::shared_ptr<arrow::DataType> wanted = ToArrow(Nullable(field.type));
  // Silt's own narrow decimals are as DuckDB keeps them, and widening them is slow.
  const bool is_narrow =
      field.type.is(TypeKind::kDecimal) &&
      field.type.precision() <= arrow::Decimal64Type::kMaxPrecision &&
      array->type()->Equals(arrow::decimal64(field.type.precision(), field.type.scale()));
  if (is_narrow || array->type()->Equals(wanted)) return array;
  arrow::compute::CastOptions options = arrow::compute::CastOptions::Safe();
  options.allow_time_truncate = truncate_nanoseconds;
  arrow::Result<ArrayPtr> cast = arrow::compute::Cast(*array, wanted, options);
  if (cast.ok()) return *std::move(cast);
  const bool too_fine = cast.status().message().find("would lose data") != std::string::npos;
  throw Error(
      too_fine                    ? "DELTA_TIMESTAMP_PRECISION_LOSS"
      : cast.status().IsInvalid() ? "CAST_OVERFLOW"
                                  : "UNSUPPORTED_ARROWTYPE",
      fmt::format("Column {} cannot be read as {}: {}", field.name, field.type.ToSql(),
                  cast.status().message()),
      too_fine
          ? "Delta keeps microseconds. Set silt.truncateNanoseconds to true to drop what is finer."
          : "");
}

}  // namespace silt
