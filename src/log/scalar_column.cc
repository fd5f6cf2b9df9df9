#include "log/scalar_column.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>
#include <arrow/util/bitmap_builders.h>

#include <algorithm>
#include <cstring>

#include "base/arrow_status.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using enum TypeKind;

ScalarColumn::Values MakeValues(const Type& type, size_t rows) {
  if (type.is_floating()) return std::vector<double>(rows);
  if (type.is(kDecimal)) return std::vector<Int128>(rows);
  if (type.is(kString) || type.is(kBinary)) return std::vector<std::string_view>(rows);
  return std::vector<int64_t>(rows);
}

// Calls `visit` with a value of the C type that holds `type` in an Arrow buffer, if one does.
void VisitFixedWidth(const Type& type, const auto& visit) {
  switch (type.kind()) {
    case kByte:
      return visit(int8_t{}, int64_t{});
    case kShort:
      return visit(int16_t{}, int64_t{});
    case kInteger:
    case kDate:
      return visit(int32_t{}, int64_t{});
    case kLong:
    case kTimestamp:
    case kTimestampNtz:
      return visit(int64_t{}, int64_t{});
    case kFloat:
      return visit(float{}, double{});
    case kDouble:
      return visit(double{}, double{});
    case kDecimal:
      return visit(Int128{}, Int128{});
    default:
      return;
  }
}

// `array` in the layout of `type`, or null if its values are of another sort.
std::shared_ptr<arrow::Array> Convert(const std::shared_ptr<arrow::Array>& array,
                                      const Type& type) {
  const std::shared_ptr<arrow::DataType> wanted = ToArrow(type);
  if (array->type()->Equals(wanted)) return array;
  const arrow::Type::type id = array->type_id();
  const bool related =
      type.is_numeric() ? arrow::is_integer(id) || arrow::is_decimal(id) ||
                              (arrow::is_floating(id) && type.is_floating())
      : type.is_datetime()
          ? id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP
          : type.is(kString) && (arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id));
  return related ? arrow::compute::Cast(*array, wanted).ValueOr(nullptr) : nullptr;
}

}  // namespace

ScalarColumn::ScalarColumn(Type type, size_t rows)
    : type_(std::move(type)), values_(MakeValues(type_, rows)), known_(rows) {}

ScalarColumn ScalarColumn::FromArrow(const std::shared_ptr<arrow::Array>& source, Type type) {
  ScalarColumn column(std::move(type), source->length());
  const std::shared_ptr<arrow::Array> array = Convert(source, column.type_);
  if (!array) return column;
  const size_t rows = column.size();
  if (array->null_count() == 0) {
    std::ranges::fill(column.known_, 1);
  } else {
    for (size_t row = 0; row < rows; ++row) column.known_[row] = array->IsValid(row);
  }
  VisitFixedWidth(column.type_, [&]<typename Stored, typename Wide>(Stored, Wide) {
    std::copy_n(array->data()->GetValues<Stored>(1), rows,
                std::get<std::vector<Wide>>(column.values_).begin());
  });
  if (auto* views = std::get_if<std::vector<std::string_view>>(&column.values_)) {
    const auto& strings = static_cast<const arrow::BinaryArray&>(*array);
    for (size_t row = 0; row < rows; ++row) (*views)[row] = strings.GetView(row);
    column.Retain(array);
  } else if (column.type_.is(kBoolean)) {
    auto& flags = std::get<std::vector<int64_t>>(column.values_);
    for (size_t row = 0; row < rows; ++row)
      flags[row] = static_cast<const arrow::BooleanArray&>(*array).Value(row);
  }
  return column;
}

Value ScalarColumn::Get(size_t row) const {
  if (known_[row] == 0) return {};
  if (type_.is(kBoolean)) return integers()[row] != 0;
  return std::visit(
      [&]<typename T>(const std::vector<T>& values) {
        return Value(
            std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>(values[row]));
      },
      values_);
}

std::shared_ptr<arrow::Array> ScalarColumn::ToArrow() const {
  const std::shared_ptr<arrow::DataType> type = silt::ToArrow(type_);
  std::shared_ptr<arrow::Buffer> data;
  VisitFixedWidth(type_, [&]<typename Stored, typename Wide>(Stored, Wide) {
    data = Unwrap(arrow::AllocateBuffer(size() * sizeof(Stored)));
    std::ranges::transform(std::get<std::vector<Wide>>(values_), data->mutable_data_as<Stored>(),
                           [](Wide value) { return static_cast<Stored>(value); });
  });
  if (data) {
    return arrow::MakeArray(
        arrow::ArrayData::Make(type, size(), {Unwrap(arrow::internal::BytesToBits(known_)), data}));
  }
  const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(type));
  const auto* views = std::get_if<std::vector<std::string_view>>(&values_);
  for (size_t row = 0; row < size(); ++row) {
    if (views != nullptr && known_[row] != 0) {
      Check(static_cast<arrow::BinaryBuilder&>(*builder).Append((*views)[row]));
    } else {
      AppendValue(Get(row), *builder);
    }
  }
  return Unwrap(builder->Finish());
}

void ScalarColumn::SetValue(size_t row, const Value& value) {
  std::visit(
      [&]<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          known_[row] = 0;
        } else if constexpr (std::is_same_v<T, std::string>) {
          Set<std::string_view>(row, held);
        } else {
          Set<std::conditional_t<std::is_same_v<T, bool>, int64_t, T>>(row, held);
        }
      },
      value);
}

}  // namespace silt
