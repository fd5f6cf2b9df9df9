#pragma once

#include <duckdb.hpp>
#include <duckdb/function/cast/default_casts.hpp>

namespace silt {

// Whether `stored` is a variant's struct with parts of its values in a "typed_value" field.
bool IsShreddedVariant(const duckdb::LogicalType& stored);

// The cast from such a struct to one of "metadata" and "value" alone, by Parquet's variant
// shredding rules.
bool UnshredVariants(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                     duckdb::CastParameters& parameters);

}  // namespace silt
