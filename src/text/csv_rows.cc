#include "text/csv_rows.h"

#include <fmt/format.h>

#include "base/text.h"

namespace silt {

CsvRows::CsvRows(const CsvFile& file, TextBuffer text, size_t start)
    : file_(file),
      width_(file.names.size()),
      buffer_(std::move(text)),
      records_(View(buffer_).substr(start)),
      values_(records_.data()) {
  // Room for fields of the usual size.
  fields_.Resize(records_.size() / 6);
  fields_.Clear();
  CsvSplitter splitter(records_, file.dialect);
  for (size_t first = 0; !fault_ && splitter.Next(fields_); first = fields_.size()) {
    const uint32_t begin = fields_[first].begin;
    const size_t count = fields_.size() - first;
    const auto lines_before = [&] { return CountLines(records_.substr(0, begin)); };
    if (splitter.stray_text()) break;
    if (splitter.bytes() - begin > kMostCsvRecordBytes) {
      fault_ = CsvFault::TooLong(lines_before());
    } else if (!FitRecord(first)) {
      fault_ = {lines_before(),
                fmt::format("has {} field{}, but the {} has {}", count, count == 1 ? "" : "s",
                            file.has_header ? "header" : "first", width_),
                "Correct that line, or give the option sep, quote, escape or skipRows."};
    }
  }
  if (!fault_) fault_ = CsvFault::InRecords(records_, splitter);
  lines_ = splitter.lines();
  rest_ = records_.substr(splitter.bytes());
  if (!fault_ && splitter.met_escapes()) Unescape();
}

void CsvRows::Unescape() {
  unescaped_.Append(records_.data(), records_.size());
  values_ = unescaped_.data();
  for (CsvField& field : fields_) {
    if (field.has_escapes)
      field.size = field.Unescape(records_, file_.dialect, &unescaped_[field.begin]);
  }
}

std::string_view CsvRows::Unpadded(const CsvField& field) const {
  const std::string_view value(values_ + field.begin, field.size);
  if (!file_.pads_separators ||
      (field.begin > 0 && records_[field.begin - 1] == file_.dialect.quote))
    return value;
  return value.substr(std::min(value.find_first_not_of(' '), value.size()));
}

void CsvRows::ReadColumn(size_t column, size_t first_row,
                         std::span<std::string_view> values) const {
  const CsvField* const fields = &fields_[first_row * width_ + column];
  if (!file_.pads_separators && file_.null_text.empty()) {
    // Copies, since the compiler must assume that writing a value changes the members.
    const char* const text = values_;
    for (size_t i = 0, width = width_; i < values.size(); ++i)
      values[i] = {text + fields[i * width].begin, fields[i * width].size};
    return;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = Unpadded(fields[i * width_]);
    if (values[i] == file_.null_text) values[i].remove_suffix(values[i].size());
  }
}

// Drops the last record if it is blank, and any empty fields past the last column.
bool CsvRows::FitRecord(size_t first_field) {
  const std::span record(fields_.begin() + first_field, fields_.end());
  const auto is_empty = [&](const CsvField& field) { return Unpadded(field).empty(); };
  // Spreadsheets save an empty row as a line of separators. With one column it is a NULL.
  const bool is_blank = record.size() == 1
                            ? Trim(record[0].RawIn(records_)).empty()
                            : file_.has_header && std::ranges::all_of(record, is_empty);
  if (is_blank && width_ > 1) {
    fields_.Resize(first_field);
    return true;
  }
  if (record.size() < width_ || !std::ranges::all_of(record.subspan(width_), is_empty))
    return false;
  fields_.Resize(first_field + width_);
  return true;
}

}  // namespace silt
