#pragma once

#include <string>
#include <vector>

namespace silt {

// What the first lines of a CSV file show. DuckDB's own detection would pass over any number of
// rows, or read each line as one column, to make a malformed file fit.
struct CsvOutline {
  char separator = ',';
  // A title, notes or blank lines: the first few lines that fill at most half of the columns.
  int title_lines = 0;
  // Whether every line ends in a separator, and so in a column that is not one.
  bool ends_in_separator = false;
};

// Throws if the files have headers that differ.
CsvOutline OutlineCsv(const std::vector<std::string>& files, bool has_header);

}  // namespace silt
