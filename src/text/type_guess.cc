#include "text/type_guess.h"

#include <re2/re2.h>

#include "base/text.h"
#include "text/csv_reader.h"

namespace silt {
namespace {

using enum TypeKind;

// Narrower than what the parser takes, which is also 1.0 for an integer and 2024-01 for a date.
bool HasUsualForm(std::string_view text, TypeKind kind) {
  static const RE2 kDate(R"(\d{4}[-/.]\d\d?[-/.]\d\d?)");
  static const RE2 kTimestamp(R"(\d{4}[-/.]\d\d?[-/.]\d\d?(?:[ T]\d\d?:.*)?)");
  if (kind == TypeKind::kDate) return RE2::FullMatch(text, kDate);
  if (kind == TypeKind::kTimestamp) return RE2::FullMatch(text, kTimestamp);
  // As in a telephone number.
  if (text.starts_with('+')) return false;
  if (kind == kLong) return text.find('.') == text.npos;
  text.remove_prefix(text.starts_with('-'));
  return text.size() <= kDigitsInDouble || !std::ranges::all_of(text, IsDigit);
}

// Such a column gets its type, so that reading it asks for the order of day and month.
bool IsAmbiguousDate(std::string_view text, TypeKind kind) {
  // 1.2.10 is a version.
  static const RE2 kVersion(R"(\d\.\d+\.\d\d|\d\d\.\d\.\d\d)");
  static const RE2 kForm(
      R"((\d\d?)[-/.](\d\d?)[-/.]\d\d(?:\d\d)?( \d\d?:\d\d:\d\d(?:\.\d+)?(?: [AP]M)?)?)");
  int first = 0;
  int second = 0;
  std::string_view time;
  if (!RE2::FullMatch(text, kForm, &first, &second, &time) || RE2::FullMatch(text, kVersion))
    return false;
  const auto [low, high] = std::minmax(first, second);
  return low >= 1 && low <= 12 && high <= 31 && (kind == kDate) == time.empty();
}

bool Suggest(std::span<const std::string_view> values, TypeKind kind, const Spelling& spelling) {
  const bool is_datetime = Type(kind).is_datetime();
  const bool has_pattern =
      is_datetime && (kind == kDate ? spelling.date_pattern : spelling.timestamp_pattern);
  const FieldParser parser(kind, /*inferred=*/true, spelling);
  return std::ranges::all_of(values, [&](std::string_view value) {
    const std::string_view text = Trim(value);
    return ((has_pattern || HasUsualForm(text, kind)) && parser.Parse(value)) ||
           (is_datetime && IsAmbiguousDate(text, kind));
  });
}

}  // namespace

void TypeGuess::See(const CsvRows& rows, size_t column, const Spelling& spelling) {
  if (possible_.empty()) return;
  std::vector<std::string_view> values(rows.size());
  rows.ReadColumn(column, 0, values);
  std::erase_if(values, [](std::string_view value) { return Trim(value).empty(); });
  has_value_ |= !values.empty();
  std::erase_if(possible_, [&](TypeKind kind) { return !Suggest(values, kind, spelling); });
}

void TypeGuess::Merge(const TypeGuess& other) {
  has_value_ |= other.has_value_;
  std::erase_if(possible_,
                [&](TypeKind kind) { return std::ranges::count(other.possible_, kind) == 0; });
}

Type TypeGuess::type() const { return has_value_ && !possible_.empty() ? possible_[0] : kString; }

CsvSample SampleCsv(const CsvFile& file, const Spelling& spelling, size_t least_rows,
                    ThreadPool& pool) {
  CsvSample sample{std::vector<TypeGuess>(file.names.size())};
  CsvReader reader({&file, 1}, std::max<int64_t>(64 << 10, 512 * std::ssize(file.names)));
  CsvReader::Cursor cursor;
  while (const std::optional<CsvPiece> piece = reader.Next(cursor)) {
    pool.ParallelFor(sample.columns.size(), [&](size_t column) {
      for (const CsvBlock& block : piece->blocks)
        sample.columns[column].See(*block.rows, column, spelling);
    });
    for (const CsvBlock& block : piece->blocks) sample.rows += block.rows->size();
    if (sample.rows >= least_rows) break;
  }
  return sample;
}

}  // namespace silt
