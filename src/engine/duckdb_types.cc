#include "engine/duckdb_types.h"

#include <fmt/format.h>

#include <duckdb/common/types/decimal.hpp>

#include "base/datetime.h"
#include "base/internal_error.h"

namespace silt {
namespace {

using enum TypeKind;
using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;

duckdb::Value DecimalValue(Int128 unscaled, const Type& type) {
  if (type.precision() <= duckdb::Decimal::MAX_WIDTH_INT64) {
    return duckdb::Value::DECIMAL(static_cast<int64_t>(unscaled), type.precision(), type.scale());
  }
  const duckdb::hugeint_t wide(static_cast<int64_t>(unscaled >> 64),
                               static_cast<uint64_t>(unscaled));
  return duckdb::Value::DECIMAL(wide, type.precision(), type.scale());
}

}  // namespace

LogicalType ToDuckDb(const Type& type) {
  switch (type.kind()) {
    case kBoolean:
      return Id::BOOLEAN;
    case kByte:
      return Id::TINYINT;
    case kShort:
      return Id::SMALLINT;
    case kVoid:
    case kInteger:
      return Id::INTEGER;
    case kLong:
      return Id::BIGINT;
    case kDecimal:
      return LogicalType::DECIMAL(type.precision(), type.scale());
    case kFloat:
      return Id::FLOAT;
    case kDouble:
      return Id::DOUBLE;
    case kString:
      return Id::VARCHAR;
    case kBinary:
      return Id::BLOB;
    case kDate:
      return Id::DATE;
    case kTimestamp:
      return Id::TIMESTAMP_TZ;
    case kTimestampNtz:
      return Id::TIMESTAMP;
    case kArray:
      return LogicalType::LIST(ToDuckDb(type.element()));
    case kMap:
      return LogicalType::MAP(ToDuckDb(type.key()), ToDuckDb(type.value()));
    case kVariant:
      return LogicalType::STRUCT({{"metadata", Id::BLOB}, {"value", Id::BLOB}});
    case kYearMonthInterval:
    case kDayTimeInterval:
      return Id::INTERVAL;
    case kStruct:
      break;
  }
  duckdb::child_list_t<LogicalType> children;
  for (const Field& field : type.fields()) children.emplace_back(field.name, ToDuckDb(field.type));
  return LogicalType::STRUCT(std::move(children));
}

Type FromDuckDb(const LogicalType& type) {
  switch (type.id()) {
    case Id::SQLNULL:
      return kVoid;
    case Id::BOOLEAN:
      return kBoolean;
    case Id::TINYINT:
      return kByte;
    case Id::UTINYINT:
    case Id::SMALLINT:
      return kShort;
    case Id::USMALLINT:
    case Id::INTEGER:
      return kInteger;
    case Id::UINTEGER:
    case Id::BIGINT:
      return kLong;
    case Id::UBIGINT:
      return Type::Decimal(20, 0);
    case Id::HUGEINT:
      return Type::Decimal(kMaxDecimalPrecision, 0);
    case Id::DECIMAL:
      return Type::Decimal(duckdb::DecimalType::GetWidth(type),
                           duckdb::DecimalType::GetScale(type));
    case Id::FLOAT:
      return kFloat;
    case Id::DOUBLE:
      return kDouble;
    case Id::VARCHAR:
    case Id::ENUM:
    case Id::UUID:
      return kString;
    case Id::BLOB:
      return kBinary;
    case Id::DATE:
      return kDate;
    case Id::TIMESTAMP_TZ:
      return kTimestamp;
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS:
    case Id::TIMESTAMP_NS:
      return kTimestampNtz;
    case Id::LIST:
      return Type::Array(FromDuckDb(duckdb::ListType::GetChildType(type)));
    case Id::MAP:
      return Type::Map(FromDuckDb(duckdb::MapType::KeyType(type)),
                       FromDuckDb(duckdb::MapType::ValueType(type)));
    case Id::STRUCT:
      break;
    default:
      throw Error("UNSUPPORTED_DATATYPE",
                  fmt::format("Delta has no type for {} values.", type.ToString()));
  }
  Schema fields;
  for (const auto& [name, child] : duckdb::StructType::GetChildTypes(type))
    fields.push_back({name, FromDuckDb(child)});
  return Type::Struct(std::move(fields));
}

duckdb::Value ToDuckDb(const Value& value, const Type& type) {
  using duckdb::Value;
  if (IsNull(value)) return Value(ToDuckDb(type));
  const auto integer = [&] { return std::get<int64_t>(value); };
  switch (type.kind()) {
    case kBoolean:
      return Value::BOOLEAN(std::get<bool>(value));
    case kByte:
    case kShort:
    case kInteger:
    case kLong:
      return Value::Numeric(ToDuckDb(type), integer());
    case kDecimal:
      return DecimalValue(std::get<Int128>(value), type);
    case kFloat:
      return Value::FLOAT(static_cast<float>(std::get<double>(value)));
    case kDouble:
      return Value::DOUBLE(std::get<double>(value));
    case kString:
      return Value(std::get<std::string>(value));
    case kBinary:
      return Value::BLOB_RAW(std::get<std::string>(value));
    case kDate:
      return Value::DATE(duckdb::date_t(static_cast<int32_t>(integer())));
    case kTimestamp:
      return Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(integer()));
    case kTimestampNtz:
      return Value::TIMESTAMP(duckdb::timestamp_t(integer()));
    case kYearMonthInterval:
      return Value::INTERVAL(static_cast<int32_t>(integer()), 0, 0);
    case kDayTimeInterval:
      return Value::INTERVAL(0, 0, integer());
    default:
      throw InternalError(fmt::format("A {} is not a scalar.", type.ToString()));
  }
}

Value FromDuckDb(const duckdb::Value& value, const Type& type) {
  if (value.IsNull()) return {};
  switch (type.kind()) {
    case kBoolean:
      return duckdb::BooleanValue::Get(value);
    case kByte:
    case kShort:
    case kInteger:
    case kLong:
      return value.GetValue<int64_t>();
    case kDecimal: {
      const duckdb::hugeint_t wide = duckdb::IntegralValue::Get(value);
      return (static_cast<Int128>(wide.upper) << 64) | wide.lower;
    }
    case kFloat:
      return static_cast<double>(duckdb::FloatValue::Get(value));
    case kDouble:
      return duckdb::DoubleValue::Get(value);
    case kString:
    case kBinary:
      return duckdb::StringValue::Get(value);
    case kDate:
      return static_cast<int64_t>(value.GetValueUnsafe<int32_t>());
    case kTimestamp:
    case kTimestampNtz:
      return value.GetValueUnsafe<int64_t>();
    case kYearMonthInterval:
      return static_cast<int64_t>(duckdb::IntervalValue::Get(value).months);
    case kDayTimeInterval: {
      const duckdb::interval_t interval = duckdb::IntervalValue::Get(value);
      return interval.days * kMicrosPerDay + interval.micros;
    }
    default:
      throw InternalError(fmt::format("A {} is not a scalar.", type.ToString()));
  }
}

}  // namespace silt
