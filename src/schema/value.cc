#include "schema/value.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include <cmath>
#include <cstring>

#include "base/arrow_status.h"
#include "base/internal_error.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

// Calls visit(ArrowType*, Form*), where Form is the alternative of Value that holds such values.
decltype(auto) VisitScalarType(const arrow::DataType& type, const auto& visit) {
  const auto as = [&]<typename ArrowType, typename Form>() -> decltype(auto) {
    return visit(static_cast<ArrowType*>(nullptr), static_cast<Form*>(nullptr));
  };
#define SILT_CASE(ArrowType, Form) \
  case arrow::ArrowType::type_id:  \
    return as.template operator()<arrow::ArrowType, Form>()
  switch (type.id()) {
    SILT_CASE(BooleanType, bool);
    SILT_CASE(Int8Type, int64_t);
    SILT_CASE(Int16Type, int64_t);
    SILT_CASE(Int32Type, int64_t);
    SILT_CASE(Int64Type, int64_t);
    SILT_CASE(Date32Type, int64_t);
    SILT_CASE(TimestampType, int64_t);
    SILT_CASE(DurationType, int64_t);
    SILT_CASE(MonthIntervalType, int64_t);
    SILT_CASE(FloatType, double);
    SILT_CASE(DoubleType, double);
    SILT_CASE(Decimal128Type, Int128);
    SILT_CASE(StringType, std::string);
    SILT_CASE(BinaryType, std::string);
    default:
      throw InternalError("A Value cannot hold " + type.ToString() + ".");
  }
#undef SILT_CASE
}

}  // namespace

std::weak_ordering CompareValues(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  return std::visit(
      [&]<typename Form>(const Form& x) -> std::weak_ordering {
        const Form& y = std::get<Form>(b);
        if constexpr (std::is_same_v<Form, double>) {
          if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
          return (x > y) <=> (x < y);
        } else {
          return x <=> y;
        }
      },
      a);
}

Value ValueAt(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return {};
  return VisitScalarType(
      *array.type(), [&]<typename ArrowType, typename Form>(ArrowType*, Form*) -> Value {
        const auto& typed = static_cast<const arrow::TypeTraits<ArrowType>::ArrayType&>(array);
        if constexpr (std::is_same_v<Form, Int128>) {
          Int128 unscaled = 0;
          std::memcpy(&unscaled, typed.GetValue(row), sizeof unscaled);
          return unscaled;
        } else {
          return Form(typed.GetView(row));
        }
      });
}

void AppendValue(const Value& value, arrow::ArrayBuilder& builder) {
  if (IsNull(value)) return Check(builder.AppendNull());
  Check(VisitScalarType(*builder.type(), [&]<typename ArrowType, typename Form>(ArrowType*, Form*) {
    auto& typed = static_cast<arrow::TypeTraits<ArrowType>::BuilderType&>(builder);
    if constexpr (std::is_same_v<Form, Int128>) {
      return typed.Append(reinterpret_cast<const uint8_t*>(&std::get<Int128>(value)));
    } else {
      return typed.Append(std::get<Form>(value));
    }
  }));
}

std::shared_ptr<arrow::Array> ToArrowArray(std::span<const Value> values, const Type& type) {
  const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(ToArrow(type)));
  for (const Value& value : values) AppendValue(value, *builder);
  return Unwrap(builder->Finish());
}

}  // namespace silt
