#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/csv_file.h"

namespace silt {

// What the user says of a CSV file.
struct CsvHints {
  std::optional<std::string> separator;
  std::optional<int64_t> skipped_lines;
};

// What the first lines of a CSV file show.
struct CsvOutline {
  std::string separator;
  // A title, notes or blank lines: the first few records that fill at most half of the columns.
  int64_t title_records = 0;
  // Whether the header has a number in it, and so may be a row.
  bool header_has_number = false;
  // Whether every line ends in a separator, and so in a column that is not one.
  bool ends_in_separator = false;
  // Whether the header has a space after each separator, which is then no part of a value.
  bool pads_separators = false;
  // Whether some number can only have a decimal comma, and none only a decimal point.
  bool has_decimal_commas = false;
  bool has_decimal_points = false;
};

// Whether this much of the start of a file is enough for the next two.
bool ShowsLayout(std::string_view text, const CsvDialect& dialect);

// The one that splits the most records alike.
std::string SeparatorOf(std::string_view text, const CsvDialect& dialect);

// `text` is the start of the file, below any skipped lines, as CsvSplitter takes it. Throws where
// lines could as well be rows as a title.
CsvOutline OutlineCsv(const CsvFile& file, std::string_view text, const CsvHints& hints);

}  // namespace silt
