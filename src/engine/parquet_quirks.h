#pragma once

#include <duckdb.hpp>
#include <duckdb/common/multi_file/base_file_reader.hpp>

// Where DuckDB's Parquet reader and Spark's differ. Each `reader` here is one of DuckDB's Parquet
// readers.
namespace silt {

// Before any scan, makes the reader return a variant as the struct that stores it, and keep the
// struct in a two-level list of structs with one field.
void CorrectFileSchema(duckdb::BaseFileReader& reader);

// Spark 2, and later ones on request, wrote old dates in the Julian calendar. Throws
// FAILED_READ_FILE if `chunk` has such a value from such a file, rather than return it days off.
void RefuseLegacyDates(const duckdb::BaseFileReader& reader, duckdb::DataChunk& chunk);

}  // namespace silt
