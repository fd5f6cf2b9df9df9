#include "schema/arrow_types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include "base/decimal.h"
#include "silt/error.h"

namespace silt {
namespace {

using enum TypeKind;

arrow::FieldVector ToArrowFields(const Schema& schema, const std::string& zone) {
  arrow::FieldVector fields;
  for (const Field& field : schema) {
    fields.push_back(arrow::field(field.name, ToArrow(field.type, zone), field.nullable));
  }
  return fields;
}

Schema FromArrowFields(const arrow::FieldVector& fields, const std::string& prefix) {
  Schema schema;
  for (const auto& field : fields) {
    schema.push_back(
        {field->name(), FromArrow(*field->type(), prefix + field->name()), field->nullable()});
  }
  return schema;
}

}  // namespace

std::shared_ptr<arrow::DataType> ToArrow(const Type& type, const std::string& zone) {
  const arrow::FieldVector children = ToArrowFields(type.fields(), zone);
  switch (type.kind()) {
    case kVoid:
      return arrow::null();
    case kBoolean:
      return arrow::boolean();
    case kByte:
      return arrow::int8();
    case kShort:
      return arrow::int16();
    case kInteger:
      return arrow::int32();
    case kLong:
      return arrow::int64();
    case kDecimal:
      return arrow::decimal128(type.precision(), type.scale());
    case kFloat:
      return arrow::float32();
    case kDouble:
      return arrow::float64();
    case kString:
      return arrow::utf8();
    case kBinary:
      return arrow::binary();
    case kDate:
      return arrow::date32();
    case kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, zone);
    case kTimestampNtz:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case kArray:
      return arrow::list(children[0]);
    case kMap:
      return std::make_shared<arrow::MapType>(children[0], children[1]);
    case kStruct:
      return arrow::struct_(children);
    case kVariant:
      return arrow::struct_(
          {arrow::field("metadata", arrow::binary()), arrow::field("value", arrow::binary())});
    case kYearMonthInterval:
      return arrow::month_interval();
    case kDayTimeInterval:
      break;
  }
  return arrow::duration(arrow::TimeUnit::MICRO);
}

std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema, const std::string& zone) {
  return arrow::schema(ToArrowFields(schema, zone));
}

Type FromArrow(const arrow::DataType& type, const std::string& column) {
  using Id = arrow::Type;
  switch (type.id()) {
    case Id::NA:
      return kVoid;
    case Id::BOOL:
      return kBoolean;
    case Id::INT8:
      return kByte;
    case Id::UINT8:
    case Id::INT16:
      return kShort;
    case Id::UINT16:
    case Id::INT32:
      return kInteger;
    case Id::UINT32:
    case Id::INT64:
      return kLong;
    case Id::UINT64:
      return Type::Decimal(20, 0);
    case Id::HALF_FLOAT:
    case Id::FLOAT:
      return kFloat;
    case Id::DOUBLE:
      return kDouble;
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW:
      return kString;
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
    case Id::FIXED_SIZE_BINARY:
      return kBinary;
    case Id::DATE32:
    case Id::DATE64:
      return kDate;
    case Id::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? kTimestampNtz
                                                                               : kTimestamp;
    case Id::DECIMAL32:
    case Id::DECIMAL64:
    case Id::DECIMAL128:
    case Id::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      const bool fits = decimal.precision() <= kMaxDecimalPrecision && decimal.scale() >= 0 &&
                        decimal.scale() <= decimal.precision();
      if (fits) return Type::Decimal(decimal.precision(), decimal.scale());
      break;
    }
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::LIST_VIEW:
    case Id::LARGE_LIST_VIEW:
    case Id::FIXED_SIZE_LIST:
      return Type::Array(FromArrow(*type.field(0)->type(), column), type.field(0)->nullable());
    case Id::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return Type::Map(FromArrow(*map.key_type(), column), FromArrow(*map.item_type(), column),
                       map.item_field()->nullable());
    }
    case Id::STRUCT:
      return Type::Struct(FromArrowFields(type.fields(), column + "."));
    case Id::DICTIONARY:
      return FromArrow(*static_cast<const arrow::DictionaryType&>(type).value_type(), column);
    case Id::RUN_END_ENCODED:
      return FromArrow(*static_cast<const arrow::RunEndEncodedType&>(type).value_type(), column);
    case Id::EXTENSION:
      return FromArrow(*static_cast<const arrow::ExtensionType&>(type).storage_type(), column);
    default:
      break;
  }
  throw Error(
      "UNSUPPORTED_ARROWTYPE",
      fmt::format("Column {} has the Arrow type {}, which Delta lacks.", column, type.ToString()),
      "Cast it first, to a string or an integer for example.");
}

Schema FromArrow(const arrow::Schema& schema) { return FromArrowFields(schema.fields(), ""); }

}  // namespace silt
