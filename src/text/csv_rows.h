#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "text/csv_file.h"

namespace silt {

// The rows in a stretch of a CSV file. It holds their text.
class CsvRows {
 public:
  // Takes the whole records of `text` from `start` on, up to the first fault.
  CsvRows(const CsvFile& file, TextBuffer text, size_t start);

  const std::optional<CsvFault>& fault() const { return fault_; }
  size_t size() const { return fields_.size() / width_; }
  int64_t lines() const { return lines_; }

  // All of the text, and what follows the last record.
  std::string_view text() const { return View(buffer_); }
  std::string_view rest() const { return rest_; }

  // Sets `values` to those of a column, from `first_row` on. NULL is empty. They last as long as
  // this does, and may be read kPadding bytes past their ends.
  void ReadColumn(size_t column, size_t first_row, std::span<std::string_view> values) const;

  int64_t LinesBefore(size_t row, size_t column) const {
    return CountLines(records_.substr(0, fields_[row * width_ + column].begin));
  }

 private:
  std::string_view Unpadded(const CsvField& field) const;
  bool FitRecord(size_t first_field);
  void Unescape();

  const CsvFile& file_;
  const size_t width_;
  const TextBuffer buffer_;
  const std::string_view records_;
  std::string_view rest_;
  // Row by row.
  PodVector<CsvField> fields_;
  // The text of the fields, without escapes. Only if there are any is it a copy.
  const char* values_;
  TextBuffer unescaped_;
  int64_t lines_ = 0;
  std::optional<CsvFault> fault_;
};

}  // namespace silt
