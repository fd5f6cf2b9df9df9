#include "text/csv_outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/decimal.h"
#include "base/text.h"

namespace silt {
namespace {

constexpr size_t kMostTitleRecords = 10;
constexpr size_t kMostTitleRecordsWithoutGap = 2;

// Each field is without its quotes, but with its escapes.
using Record = std::vector<std::string_view>;

bool IsFilled(std::string_view field) { return !Trim(field).empty(); }
bool IsBlank(const Record& record) { return record.size() == 1 && !IsFilled(record[0]); }

std::vector<Record> RecordsOf(std::string_view text, CsvDialect dialect, std::string separator) {
  dialect.separator = std::move(separator);
  CsvSplitter splitter(text, dialect);
  std::vector<Record> records;
  for (PodVector<CsvField> fields; splitter.Next(fields); fields.Clear()) {
    records.emplace_back().reserve(fields.size());
    for (const CsvField& field : fields) records.back().push_back(field.RawIn(text));
  }
  return records;
}

size_t Median(std::vector<size_t> widths) {
  std::ranges::sort(widths);
  return widths.empty() ? 1 : widths[widths.size() / 2];
}

size_t TypicalWidth(const std::vector<Record>& records) {
  std::vector<size_t> widths;
  for (const Record& record : records) {
    if (!IsBlank(record)) widths.push_back(record.size());
  }
  return Median(std::move(widths));
}

// The separators outside quotes, for each record that is not blank. A quote may follow any of
// them, or a wrong one would take the lines inside quotes for records.
std::vector<std::string> SeparatorsByRecord(std::string_view text, CsvDialect dialect) {
  std::string alike = std::string(text) + std::string(kPadding, ' ');
  for (const char separator : {'\t', ';', '|'}) {
    if (separator != dialect.comment) std::ranges::replace(alike, separator, ',');
  }
  dialect.separator = ",";
  CsvSplitter splitter(std::string_view(alike).substr(0, text.size()), dialect);
  std::vector<std::string> records;
  for (PodVector<CsvField> fields; splitter.Next(fields); fields.Clear()) {
    if (fields.size() == 1 && !IsFilled(fields[0].RawIn(alike))) continue;
    records.emplace_back();
    for (size_t i = 1; i < fields.size(); ++i)
      records.back() += text[alike.rfind(',', fields[i].begin - 1)];
  }
  return records;
}

int64_t CountTitleRecords(const std::vector<Record>& records) {
  const size_t width = TypicalWidth(records);
  for (size_t i = 0; i < std::min(records.size(), kMostTitleRecords); ++i) {
    const size_t filled = std::ranges::count_if(records[i], IsFilled);
    // A header may leave its first names out, as over an index, but a title starts at the left.
    const bool ends_filled = records[i].size() >= width && IsFilled(records[i].back());
    if (2 * filled > width || ends_filled) return static_cast<int64_t>(i);
  }
  return 0;
}

bool AreDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, IsDigit);
}

void FindDecimalMark(std::span<const Record> rows, CsvOutline& outline) {
  for (const Record& row : rows) {
    for (const std::string_view field : row) {
      std::string_view whole = Trim(field);
      whole.remove_prefix(whole.starts_with('-'));
      const size_t mark = std::ranges::find_if_not(whole, IsDigit) - whole.begin();
      if (mark == 0 || mark == whole.size() || !AreDigits(whole.substr(mark + 1))) continue;
      const bool may_be_thousands = whole.size() - mark == 4 && mark <= 3 && whole[0] != '0';
      outline.has_decimal_points |= whole[mark] == '.' && !may_be_thousands;
      outline.has_decimal_commas |= whole[mark] == ',' && !may_be_thousands;
    }
  }
  outline.has_decimal_commas &= !outline.has_decimal_points && outline.separator == ";";
}

// Whether lines without the separator, above rows without a number, could be one column of lists.
bool MayBeOneColumn(std::span<const Record> title, std::span<const Record> rows) {
  const auto has_number = [](const Record& row) {
    return std::ranges::any_of(
        row, [](std::string_view field) { return IsFilled(field) && IsDigit(Trim(field)[0]); });
  };
  return std::ranges::all_of(title, [](const Record& line) { return line.size() == 1; }) &&
         (has_number(rows[0]) || std::ranges::none_of(rows, has_number));
}

// A blank line under a title leaves no doubt.
void CheckTitle(const std::string& file, std::span<const Record> title, bool may_be_rows) {
  if (title.empty() || std::ranges::none_of(title.back(), IsFilled)) return;
  if (title.size() <= kMostTitleRecordsWithoutGap && !may_be_rows) return;
  throw Error("MALFORMED_RECORD_IN_PARSING",
              fmt::format("The header of {} could be on line 1, or on line {} under a title.", file,
                          title.size() + 1),
              "Give the number of lines above the header with the option skipRows, or give sep.");
}

bool AreAllCommasBetweenDigits(std::string_view text) {
  for (size_t at = text.find(','); at != text.npos; at = text.find(',', at + 1)) {
    if (at == 0 || !IsDigit(text[at - 1]) || (at + 1 < text.size() && !IsDigit(text[at + 1])))
      return false;
  }
  return true;
}

bool PadsSeparators(const Record& header, std::string_view text, const std::string& separator) {
  const auto is_padded = [&](std::string_view name) {
    // Of a name in quotes, the space stands before the quote.
    const std::string_view before(text.data(), name.data() - 1);
    return name.starts_with(' ') || before.ends_with(separator + " ");
  };
  return header.size() > 1 && std::all_of(header.begin() + 1, header.end(), is_padded);
}

}  // namespace

bool ShowsLayout(std::string_view text, const CsvDialect& dialect) {
  const size_t records = SeparatorsByRecord(text, dialect).size();
  return text.size() >= (records >= 20 ? 32 << 10 : (records > 0 ? 1 << 20 : kMostCsvRecordBytes));
}

std::string SeparatorOf(std::string_view text, const CsvDialect& dialect) {
  std::vector<std::string> records = SeparatorsByRecord(text, dialect);
  // Then a quote after a wrong separator is never closed.
  if (records.empty())
    records = SeparatorsByRecord(text, {.quote = {}, .comment = dialect.comment});
  const bool commas_may_be_decimal = AreAllCommasBetweenDigits(text);
  return {std::ranges::max({'\t', ';', '|', ','}, {}, [&](char separator) {
    std::vector<size_t> widths;
    for (const std::string& record : records)
      widths.push_back(std::ranges::count(record, separator) + 1);
    const size_t width = Median(widths);
    return std::tuple(separator != dialect.comment, width > 1, std::ranges::count(widths, width),
                      separator != ',' || !commas_may_be_decimal, width);
  })};
}

CsvOutline OutlineCsv(const CsvFile& file, std::string_view text, const CsvHints& hints) {
  CsvOutline outline{hints.separator ? *hints.separator : SeparatorOf(text, file.dialect)};
  const std::vector<Record> records = RecordsOf(text, file.dialect, outline.separator);
  if (file.has_header && !hints.skipped_lines) outline.title_records = CountTitleRecords(records);
  const std::span rows(
      std::find_if_not(records.begin() + outline.title_records, records.end(), IsBlank),
      records.end());
  FindDecimalMark(rows.subspan(file.has_header && !rows.empty()), outline);
  if (!file.has_header || rows.empty()) return outline;
  outline.header_has_number = std::ranges::any_of(
      rows[0], [](std::string_view field) { return IsDecimalText(Trim(field)); });
  const auto title = std::span(records).first(outline.title_records);
  // Only a comma would have been quoted in such a column.
  const bool doubts_separator = !hints.separator && outline.separator != ",";
  CheckTitle(file.location, title,
             outline.header_has_number || (doubts_separator && MayBeOneColumn(title, rows)));
  outline.pads_separators = PadsSeparators(rows[0], text, outline.separator);
  outline.ends_in_separator =
      std::ranges::all_of(rows, [](const Record& row) { return row.back().empty(); });
  return outline;
}

}  // namespace silt
