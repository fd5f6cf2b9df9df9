#pragma once

#include <duckdb.hpp>
#include <duckdb/common/multi_file/multi_file_reader.hpp>

#include "schema/column_mapping.h"

// How the columns of one data file become those of its table.
namespace silt {

using FileColumns = duckdb::vector<duckdb::MultiFileColumnDefinition>;

// Points `column` at the one of `local` that holds `field`, by physical name or field id at every
// depth. What the file lacks reads as NULL. Throws FAILED_READ_FILE if the file's type is neither
// the field's nor one that widens to it. Returns whether values need converting.
bool MapColumn(const Field& field, ColumnMappingMode mode, FileColumns& local,
               const std::string& file, duckdb::MultiFileColumnDefinition& column);

// Makes the casts in a reader's expressions depend on nothing but the data. Otherwise DuckDB would
// shift INT96 timestamps, which it takes for local ones, by the session's time zone.
void RebindCasts(duckdb::MultiFileReaderData& reader_data);

// `filter` in a form that runs after a column is converted to `type`. DuckDB would convert the
// filter's constants to the file's type instead, which can round them. Null if it can be left out.
duckdb::unique_ptr<duckdb::TableFilter> FilterAfterConversion(const duckdb::TableFilter& filter,
                                                              const duckdb::LogicalType& type);

}  // namespace silt
