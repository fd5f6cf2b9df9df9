#include "engine/csv_outline.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>

#include "base/decimal.h"
#include "base/text.h"
#include "engine/text_files.h"

namespace silt {
namespace {

constexpr size_t kBytesLookedAt = 1 << 16;
constexpr size_t kMostTitleLines = 10;
constexpr size_t kMostTitleLinesWithoutGap = 2;

// Appends `text` without its quotes, and with the separators and line breaks inside them hidden.
void AppendUnquoted(std::string_view text, bool& quoted, std::string& plain) {
  for (const char c : text) {
    quoted ^= c == '"';
    if (c != '"') plain += quoted && std::strchr(",;\t|\r\n", c) ? '_' : c;
  }
}

std::vector<std::string> FirstLines(const std::string& file) {
  std::string plain;
  bool quoted = false;
  ReadText(file, [&](std::string_view piece) {
    AppendUnquoted(piece, quoted, plain);
    return plain.size() < kBytesLookedAt;
  });
  if (plain.starts_with("\xFF\xFE") || plain.starts_with("\xFE\xFF")) {
    throw Error("MALFORMED_RECORD_IN_PARSING", fmt::format("{} is in UTF-16.", file),
                "Save it as UTF-8.");
  }
  const bool is_cut = plain.size() >= kBytesLookedAt;
  if (const std::string rest = ReplaceAll(plain, "\r\n", "");
      rest != plain && rest.find('\n') != rest.npos) {
    throw Error("MALFORMED_RECORD_IN_PARSING",
                fmt::format("Some lines of {} end in CR LF, and others in LF.", file),
                "Give them all one ending, for example with dos2unix.");
  }
  plain = ReplaceAll(ReplaceAll(plain, "\r\n", "\n"), "\r", "\n");
  std::vector<std::string> lines =
      Split(plain.substr(plain.starts_with("\xEF\xBB\xBF") ? 3 : 0), '\n');
  if (is_cut && lines.size() > 1) lines.pop_back();
  return lines;
}

size_t TypicalWidth(const std::vector<std::string>& lines, char separator) {
  std::vector<size_t> widths;
  for (const std::string& line : lines) {
    if (!Trim(line).empty()) widths.push_back(std::ranges::count(line, separator) + 1);
  }
  std::ranges::sort(widths);
  return widths.empty() ? 1 : widths[widths.size() / 2];
}

// The one that splits the most lines alike. Decimal commas do not, since the header has none.
char SeparatorOf(const std::vector<std::string>& lines) {
  return std::ranges::max({'\t', ';', '|', ','}, {}, [&](char separator) {
    const size_t width = TypicalWidth(lines, separator);
    const auto has_that_width = [&](const std::string& line) {
      return static_cast<size_t>(std::ranges::count(line, separator)) + 1 == width;
    };
    return std::tuple(width > 1, std::ranges::count_if(lines, has_that_width), width);
  });
}

int CountTitleLines(const std::vector<std::string>& lines, char separator) {
  const size_t width = TypicalWidth(lines, separator);
  for (size_t i = 0; i < std::min(lines.size(), kMostTitleLines); ++i) {
    const std::vector<std::string> fields = Split(lines[i], separator);
    const size_t filled = std::ranges::count_if(
        fields, [](const std::string& field) { return !Trim(field).empty(); });
    // A header may leave its first names out, as over an index, but a title starts at the left.
    const bool ends_filled = fields.size() >= width && !Trim(fields.back()).empty();
    if (2 * filled > width || ends_filled) return static_cast<int>(i);
  }
  return 0;
}

bool AreDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, IsDigit);
}

void LookAtNumbers(std::span<const std::string> rows, CsvOutline& outline) {
  static const RE2 kCode(R"((?i)[\d.,]+_[\d.,_]+|0[xb][\da-f_]+|0\d+|[tfyn]|yes|no)");
  for (const std::string& row : rows) {
    const std::vector<std::string> fields = Split(row, outline.separator[0]);
    for (size_t column = 0; column < fields.size(); ++column) {
      std::string_view whole = Trim(fields[column]);
      whole.remove_prefix(whole.starts_with('-'));
      if (AreDigits(whole) && whole.size() > kDigitsInDouble) outline.long_numbers.insert(column);
      if (RE2::FullMatch(whole, kCode)) outline.codes.insert(column);
      const size_t mark = whole.find_first_of(",.");
      if (mark == whole.npos || !AreDigits(whole.substr(0, mark)) ||
          !AreDigits(whole.substr(mark + 1)))
        continue;
      const bool may_be_thousands = whole.size() - mark == 4 && mark <= 3 && whole[0] != '0';
      outline.has_decimal_points |= whole[mark] == '.' && !may_be_thousands;
      outline.has_decimal_commas |= whole[mark] == ',' && !may_be_thousands;
    }
  }
  outline.has_decimal_commas &= !outline.has_decimal_points && outline.separator == ";";
}

// A blank line under a title leaves no doubt.
void CheckTitle(const std::string& file, std::span<const std::string> title,
                const CsvOutline& outline) {
  if (title.empty() || Trim(ReplaceAll(title.back(), outline.separator, "")).empty()) return;
  if (title.size() <= kMostTitleLinesWithoutGap && !outline.header_has_number) return;
  throw Error("MALFORMED_RECORD_IN_PARSING",
              fmt::format("The header of {} could be on line 1, or on line {} under a title.", file,
                          title.size() + 1),
              "Give the number of lines above the header with the option skipRows.");
}

}  // namespace

std::optional<CsvOutline> OutlineCsv(const std::string& file, const CsvHints& hints) {
  const std::vector<std::string> lines = FirstLines(file);
  if (std::ranges::all_of(lines, [](const std::string& line) { return Trim(line).empty(); }))
    return std::nullopt;
  CsvOutline outline{hints.separator.value_or(std::string(1, SeparatorOf(lines)))};
  const char separator = outline.separator[0];
  outline.title_lines =
      hints.skipped_lines.value_or(hints.has_header ? CountTitleLines(lines, separator) : 0);
  const std::span<const std::string> rows =
      std::span(lines).subspan(std::min<size_t>(outline.title_lines, lines.size()));
  LookAtNumbers(rows.subspan(hints.has_header && !rows.empty()), outline);
  if (!hints.has_header || rows.empty()) return outline;
  outline.header = ToLower(rows[0]);
  outline.header_has_number =
      std::ranges::any_of(Split(rows[0], separator),
                          [](const std::string& field) { return IsDecimalText(Trim(field)); });
  if (!hints.skipped_lines) CheckTitle(file, std::span(lines).first(outline.title_lines), outline);
  outline.pads_separators =
      rows[0].find(separator) != std::string::npos &&
      ReplaceAll(rows[0], outline.separator + " ", "").find(separator) == std::string::npos;
  outline.ends_in_separator =
      !rows[0].empty() && std::ranges::all_of(rows, [&](const std::string& line) {
        return line.empty() || line.ends_with(separator);
      });
  return outline;
}

std::string LocateCsvField(const std::vector<std::string>& files, const CsvOutline& outline,
                           size_t column, std::string_view value) {
  std::string wanted;
  bool quoted = true;
  AppendUnquoted(ReplaceAll(value, "\"", ""), quoted, wanted);
  std::string record;
  const int64_t lines_above = outline.title_lines + !outline.header.empty();
  return FindLine(files, [&](std::string_view line, int64_t number) {
    if (number == 1) quoted = false;
    if (!quoted) record.clear();
    AppendUnquoted(std::string(line) + "\n", quoted, record);
    if (quoted || number <= lines_above) return false;
    const std::vector<std::string> fields = Split(record, outline.separator[0]);
    return column < fields.size() &&
           (Trim(fields[column]) == Trim(wanted) || Trim(fields[column]) == Trim(value));
  });
}

}  // namespace silt
