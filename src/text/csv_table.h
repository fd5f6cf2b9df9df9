#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/type.h"
#include "text/csv_file.h"
#include "text/field_parser.h"

namespace silt {

// CSV files, read as one table.
struct CsvTable {
  struct Layout {
    Spelling spelling;
    // For each of the table's columns, which of the file's it is.
    std::vector<std::optional<size_t>> positions;
  };

  // Each column is a STRING, or of a type that FieldParser parses.
  Schema schema;
  std::vector<bool> inferred;
  // Whether each row's file follows, as one more column.
  bool with_file = false;

  std::vector<CsvFile> files;
  std::vector<Layout> layouts;
};

}  // namespace silt
