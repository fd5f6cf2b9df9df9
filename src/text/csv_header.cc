#include "text/csv_header.h"

#include <fmt/format.h>

#include <unordered_map>

#include "base/text.h"
#include "schema/type.h"

namespace silt {
namespace {

constexpr int64_t kLeastReadBytes = 1 << 16;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Reads the first records of a file one by one, and keeps the file's first row at the next.
class FirstRecords {
 public:
  explicit FirstRecords(CsvFile& file) : file_(file), input_(file.location) {
    file.stored_size = input_.stored_size();
    ReadMore();
    if (rest().starts_with("\xFF\xFE") || rest().starts_with("\xFE\xFF"))
      throw Error("MALFORMED_RECORD_IN_PARSING", fmt::format("{} is in UTF-16.", file.location),
                  "Save it as UTF-8.");
    if (rest().starts_with(kByteOrderMark)) Advance(kByteOrderMark.size(), 0);
  }

  // Enough of what follows to see how the file is laid out.
  std::string_view Peek() {
    while (!at_end_ && !ShowsLayout(rest(), file_.dialect)) ReadMore();
    return rest();
  }

  // False if there are fewer records.
  bool Pass(int64_t count, const CsvDialect& dialect) {
    while (count > 0 && Next(dialect, /*checks=*/false)) --count;
    return count == 0;
  }

  // The fields of the next record that is not blank.
  std::optional<std::vector<std::string>> NextFilled() {
    std::optional<std::vector<std::string>> fields = Next(file_.dialect, /*checks=*/true);
    while (fields && fields->size() == 1 && Trim(fields->front()).empty())
      fields = Next(file_.dialect, /*checks=*/true);
    return fields;
  }

 private:
  std::string_view rest() const { return View(text_).substr(start_); }

  std::optional<std::vector<std::string>> Next(const CsvDialect& dialect, bool checks) {
    while (true) {
      const std::string_view text = rest();
      CsvSplitter splitter(text, dialect);
      PodVector<CsvField> found;
      const bool has_record = splitter.Next(found);
      if (const auto fault = checks ? CsvFault::InRecords(text, splitter) : std::nullopt)
        throw fault->In(file_, file_.first_row_line);
      if (checks && found.size() > kMaxColumns)
        throw Error("MALFORMED_RECORD_IN_PARSING",
                    fmt::format("{} has more than {} columns.", file_.location, kMaxColumns),
                    "Check the option sep, and that its lines end.");
      Advance(splitter.bytes(), splitter.lines());
      if (has_record) {
        std::vector<std::string> fields;
        for (const CsvField& field : found) {
          std::string& value = fields.emplace_back(field.size, ' ');
          value.resize(field.Unescape(text, dialect, value.data()));
        }
        return fields;
      }
      if (const auto fault = CsvFault::InRest(rest(), at_end_))
        throw fault->In(file_, file_.first_row_line);
      if (at_end_) return std::nullopt;
      ReadMore();
    }
  }

  void Advance(size_t bytes, int64_t lines) {
    const std::string_view passed = rest().substr(0, bytes);
    file_.first_row_offset += static_cast<int64_t>(
        file_.encoding == Encoding::kUtf8 ? passed.size() : CountCharacters(passed));
    file_.first_row_line += lines;
    start_ += bytes;
  }

  void ReadMore() {
    text_.DropFront(std::exchange(start_, 0));
    const size_t kept = text_.size();
    const int64_t count = std::max<int64_t>(kLeastReadBytes, kept);
    at_end_ = !input_.Read(std::exchange(read_, read_ + count), count, text_);
    file_.Decode(text_, kept);
    if (at_end_) EndLastLine(text_);
  }

  CsvFile& file_;
  TextFile input_;
  int64_t read_ = 0;
  TextBuffer text_;
  size_t start_ = 0;
  bool at_end_ = false;
};

// A missing name becomes column3, and one that is taken a_1, a_2 and so on.
std::vector<std::string> DistinctNames(std::vector<std::string> names) {
  const size_t digits = std::to_string(names.size() - 1).size();
  std::unordered_map<std::string, int> uses;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string name(Trim(names[i]));
    if (name.empty()) name = fmt::format("column{:0{}}", i, digits);
    while (const int earlier = uses[ToLower(name)]++) name += fmt::format("_{}", earlier);
    names[i] = std::move(name);
  }
  return names;
}

}  // namespace

std::optional<CsvOutline> ReadCsvHeader(CsvFile& file, const CsvHints& hints) {
  FirstRecords records(file);
  if (hints.skipped_lines) {
    CsvDialect any_line = file.dialect;
    any_line.separator =
        hints.separator ? *hints.separator : SeparatorOf(records.Peek(), file.dialect);
    any_line.comment.reset();
    if (!records.Pass(*hints.skipped_lines, any_line)) return std::nullopt;
  }
  const CsvOutline outline = OutlineCsv(file, records.Peek(), hints);
  file.dialect.separator = outline.separator;
  file.pads_separators = outline.pads_separators;
  records.Pass(outline.title_records, file.dialect);

  const std::pair below_title(file.first_row_offset, file.first_row_line);
  std::optional<std::vector<std::string>> fields = records.NextFilled();
  if (!fields) return std::nullopt;
  if (file.has_header) {
    if (outline.ends_in_separator && fields->size() > 1) fields->pop_back();
    file.names = DistinctNames(*std::move(fields));
    return outline;
  }
  std::tie(file.first_row_offset, file.first_row_line) = below_title;
  for (size_t i = 0; i < fields->size(); ++i) file.names.push_back(fmt::format("_c{}", i));
  return outline;
}

}  // namespace silt
