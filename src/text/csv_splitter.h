#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parquet/pod_vector.h"

namespace silt {

struct CsvDialect {
  std::string separator = ",";
  std::optional<char> quote = '"';
  // Inside quotes it makes the next quote or escape plain text, as doubling a quote always does.
  std::optional<char> escape;
  // A line that starts with it is passed over.
  std::optional<char> comment;
};

// Where a field stands in the text, without its quotes.
struct CsvField {
  uint32_t begin;
  uint32_t size : 31;
  uint32_t has_escapes : 1;

  std::string_view RawIn(std::string_view text) const { return {text.data() + begin, size}; }
  // Writes it without its escapes, and returns that size.
  uint32_t Unescape(std::string_view text, const CsvDialect& dialect, char* out) const;
};

// Cuts text into records and fields. A line ends in LF, CR LF or CR. A quote opens a field only at
// its start, or after one space there, and is plain text elsewhere.
class CsvSplitter {
 public:
  // `text` starts with a record, is under 2 GiB, and may be read kPadding bytes past its end.
  CsvSplitter(std::string_view text, const CsvDialect& dialect);

  // Appends the next record's fields, unless the text ends before that record does. Then that is
  // all.
  bool Next(PodVector<CsvField>& fields);

  // What the records so far take up.
  size_t bytes() const { return bytes_; }
  int64_t lines() const { return lines_; }
  bool met_escapes() const { return met_escapes_; }
  // Where the first field with text after its closing quote begins.
  std::optional<size_t> stray_text() const { return stray_text_; }

 private:
  // Marks are the bytes that may mean something. They are found for this much text at a time.
  static constexpr size_t kStretchBytes = 2048;

  struct Marks {
    const uint32_t* next = nullptr;
    const uint32_t* end = nullptr;
  };

  size_t NextMark(Marks& marks);
  Marks MoreMarks();
  Marks FindMarks();
  uint64_t MarksOfBlock(size_t block) const;
  bool EndsLine(size_t at) const;
  bool EndsField(size_t at) const;
  size_t AfterLineEnd(size_t at, Marks& marks);
  size_t ClosingQuote(Marks& marks, bool& has_escapes, int64_t& lines);
  bool AreSpaces(size_t begin, size_t end) const;
  void PassComments();

  // Up to its last line break, so that only a quoted field can run into the end.
  const std::string_view text_;
  const std::string_view separator_;
  // Each is -1 if there is none.
  const int quote_;
  const int escape_;
  const int comment_;
  size_t searched_ = 0;
  std::array<uint32_t, kStretchBytes + 64> found_;
  Marks marks_;
  size_t bytes_ = 0;
  int64_t lines_ = 0;
  bool met_escapes_ = false;
  std::optional<size_t> stray_text_;
};

// How many lines end in `text`.
int64_t CountLines(std::string_view text);

}  // namespace silt
