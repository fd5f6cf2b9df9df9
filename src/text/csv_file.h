#pragma once

#include <optional>
#include <string>
#include <vector>

#include "silt/error.h"
#include "text/csv_splitter.h"
#include "text/text_file.h"

namespace silt {

enum class Encoding { kUtf8, kLatin1 };

// How to read the rows of one CSV file.
struct CsvFile {
  std::string location;
  Encoding encoding = Encoding::kUtf8;
  CsvDialect dialect;
  bool has_header = true;
  // Whether spaces at the start of a field are no part of its value.
  bool pads_separators = false;
  // What means NULL, beside an empty field.
  std::string null_text;

  // ReadCsvHeader sets these.
  std::vector<std::string> names;
  int64_t stored_size = 0;
  int64_t first_row_offset = 0;
  int64_t first_row_line = 1;

  // Makes UTF-8 of what `text` has from `start` on.
  void Decode(TextBuffer& text, size_t start) const;
};

// What is wrong with some records.
struct CsvFault {
  // Each gives nothing if all is well with the text, which starts with a record.
  static std::optional<CsvFault> InRecords(std::string_view text, const CsvSplitter& splitter);
  // For the start of a record that has not ended so far.
  static std::optional<CsvFault> InRest(std::string_view rest, bool at_end);
  static CsvFault TooLong(int64_t lines_before);

  // `first_line` is the line that the text starts on.
  Error In(const CsvFile& file, int64_t first_line) const;

  int64_t lines_before;
  std::string problem;
  std::string hint;
};

inline constexpr size_t kMostCsvRecordBytes = 16'000'000;

// The last line of a file needs no line break, but the splitter does.
void EndLastLine(TextBuffer& text);

}  // namespace silt
