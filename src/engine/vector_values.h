#pragma once

#include <duckdb.hpp>

#include "base/datetime.h"
#include "base/internal_error.h"
#include "schema/value.h"

// Values that are not nested, in and out of DuckDB's vectors.
namespace silt {

// Calls visit(Stored*, Form*): how DuckDB stores a type, and which alternative of ValueView holds
// it.
void VisitStorage(const duckdb::Vector& vector, const Type& type, const auto& visit) {
  using duckdb::PhysicalType;
  const auto as = [&]<typename Stored, typename Form>() {
    visit(static_cast<Stored*>(nullptr), static_cast<Form*>(nullptr));
  };
  const auto as_number = [&]<typename Stored>() {
    type.is(TypeKind::kDecimal) ? as.template operator()<Stored, Int128>()
                                : as.template operator()<Stored, int64_t>();
  };
  switch (vector.GetType().InternalType()) {
    case PhysicalType::BOOL:
      return as.template operator()<bool, bool>();
    case PhysicalType::INT8:
      return as.template operator()<int8_t, int64_t>();
    case PhysicalType::INT16:
      return as_number.template operator()<int16_t>();
    case PhysicalType::INT32:
      return as_number.template operator()<int32_t>();
    case PhysicalType::INT64:
      return as_number.template operator()<int64_t>();
    case PhysicalType::INT128:
      return as.template operator()<duckdb::hugeint_t, Int128>();
    case PhysicalType::FLOAT:
      return as.template operator()<float, double>();
    case PhysicalType::DOUBLE:
      return as.template operator()<double, double>();
    case PhysicalType::VARCHAR:
      return as.template operator()<duckdb::string_t, std::string_view>();
    case PhysicalType::INTERVAL:
      return as.template operator()<duckdb::interval_t, int64_t>();
    default:
      throw InternalError("A value of " + type.ToSql() + " has no single form.");
  }
}

template <typename Form, typename Stored>
Form FromStored(const Stored& stored) {
  if constexpr (std::is_same_v<Stored, duckdb::string_t>) {
    return {stored.GetData(), stored.GetSize()};
  } else if constexpr (std::is_same_v<Stored, duckdb::hugeint_t>) {
    return Int128{stored.upper} << 64 | stored.lower;
  } else if constexpr (std::is_same_v<Stored, duckdb::interval_t>) {
    return stored.months + stored.days * kMicrosPerDay + stored.micros;
  } else {
    return stored;
  }
}

template <typename Stored, typename Form>
Stored ToStored(const Value& value, const Type& type, duckdb::Vector& vector) {
  if constexpr (std::is_same_v<Stored, duckdb::string_t>) {
    return duckdb::StringVector::AddStringOrBlob(vector, std::get<std::string>(value));
  } else if constexpr (std::is_same_v<Stored, duckdb::hugeint_t>) {
    return {static_cast<int64_t>(std::get<Int128>(value) >> 64),
            static_cast<uint64_t>(std::get<Int128>(value))};
  } else if constexpr (std::is_same_v<Stored, duckdb::interval_t>) {
    const int64_t amount = std::get<int64_t>(value);
    if (type.is(TypeKind::kYearMonthInterval)) return {static_cast<int32_t>(amount), 0, 0};
    return {0, 0, amount};
  } else {
    return static_cast<Stored>(std::get<Form>(value));
  }
}

// Sets one row of a flat vector.
template <typename Stored, typename Form>
void SetValue(duckdb::Vector& vector, duckdb::idx_t row, const Value& value, const Type& type) {
  if (IsNull(value)) return duckdb::FlatVector::SetNull(vector, row, true);
  reinterpret_cast<Stored*>(duckdb::FlatVector::GetData(vector))[row] =
      ToStored<Stored, Form>(value, type, vector);
}

}  // namespace silt
