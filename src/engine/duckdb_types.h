#pragma once

#include <duckdb.hpp>
#include <optional>

#include "schema/type.h"
#include "schema/value.h"

namespace silt {

// TIMESTAMP is TIMESTAMPTZ and TIMESTAMP_NTZ is TIMESTAMP. Both kinds of interval are INTERVAL. A
// variant is a struct of the blobs "metadata" and "value". VOID is an INTEGER that is always NULL,
// since DuckDB turns its own NULL type into that wherever it can.
duckdb::LogicalType ToDuckDb(const Type& type);

// The Spark type that holds a DuckDB type's values. Throws UNSUPPORTED_DATATYPE if there is none.
Type FromDuckDb(const duckdb::LogicalType& type);

// For types that are not nested. The DuckDB value has the type ToDuckDb(type).
duckdb::Value ToDuckDb(const Value& value, const Type& type);
Value FromDuckDb(const duckdb::Value& value, const Type& type);

}  // namespace silt
