#include "text/csv_splitter.h"

#include <array>
#include <bit>

#include "parquet/hot_loop.h"

namespace silt {
namespace {

// The compiler picks the instructions for it, on any processor.
using Bytes16 = char __attribute__((vector_size(16)));

// A bit for each byte, which is all ones or all zeros.
uint64_t BitsOf(Bytes16 flags) {
#ifdef __SSE2__
  return __builtin_ia32_pmovmskb128(flags);
#else
  // Each byte keeps the bit of its place, and the product adds the eight up in its top byte.
  const auto pack = [](uint64_t half) {
    return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
  };
  const auto halves = std::bit_cast<std::array<uint64_t, 2> >(flags);
  return pack(halves[0]) | pack(halves[1]) << 8;
#endif
}

int CodeOf(std::optional<char> c) { return c ? static_cast<uint8_t>(*c) : -1; }

CsvField FieldBetween(size_t begin, size_t end, bool has_escapes) {
  return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin), has_escapes};
}

// At a CR or an LF. CR CR LF is what Windows makes of CR LF in a text file.
size_t LineBreakSize(std::string_view text, size_t at) {
  text.remove_prefix(at);
  return text.starts_with("\r\n") ? 2 : (text.starts_with("\r\r\n") ? 3 : 1);
}

// Final CRs may be only the start of a line break.
std::string_view WholeLines(std::string_view text) {
  for (int i = 0; i < 2; ++i) text.remove_suffix(text.ends_with('\r'));
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

}  // namespace

uint32_t CsvField::Unescape(std::string_view text, const CsvDialect& dialect, char* out) const {
  const std::string_view raw = RawIn(text);
  if (!has_escapes) return raw.copy(out, raw.size());
  const char quote = *dialect.quote;
  const char escape = dialect.escape.value_or(quote);
  uint32_t written = 0;
  // Each has a character after it, if only the closing quote.
  for (const char* at = raw.data(); at < raw.data() + raw.size(); ++at) {
    if (*at == quote || (*at == escape && (at[1] == quote || at[1] == escape))) [[unlikely]]
      ++at;
    out[written++] = *at;
  }
  return written;
}

CsvSplitter::CsvSplitter(std::string_view text, const CsvDialect& dialect)
    : text_(WholeLines(text)),
      separator_(dialect.separator),
      quote_(CodeOf(dialect.quote)),
      escape_(CodeOf(dialect.escape)),
      comment_(CodeOf(dialect.comment)) {}

SILT_HOT_LOOP uint64_t CsvSplitter::MarksOfBlock(size_t block) const {
  const auto byte_of = [](int code) { return static_cast<char>(code < 0 ? '\n' : code); };
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += 16) {
    const auto bytes = Load<Bytes16>(text_.data() + block + i);
    bits |=
        BitsOf(std::bit_cast<Bytes16>((bytes == separator_[0]) | (bytes == '\n') | (bytes == '\r') |
                                      (bytes == byte_of(quote_)) | (bytes == byte_of(escape_))))
        << i;
  }
  const size_t left = text_.size() - block;
  return left < 64 ? bits & ((uint64_t{1} << left) - 1) : bits;
}

// Once there is none left, it gives the size of the text.
SILT_HOT_LOOP CsvSplitter::Marks CsvSplitter::FindMarks() {
  uint32_t* end = found_.data();
  size_t block = searched_;
  for (const size_t stop = block + kStretchBytes;
       block < text_.size() && (block < stop || end == found_.data()); block += 64) {
    uint64_t bits = MarksOfBlock(block);
    // Sixteen at a time, used or not, since a loop of their own length would be mispredicted.
    uint32_t* out = std::exchange(end, end + std::popcount(bits));
    do {
#pragma GCC unroll 16
      for (int i = 0; i < 16; ++i, bits &= bits - 1) *out++ = block + std::countr_zero(bits);
    } while (bits != 0);
  }
  searched_ = block;
  if (end == found_.data()) *end++ = text_.size();
  return {found_.data(), end};
}

[[gnu::noinline]] CsvSplitter::Marks CsvSplitter::MoreMarks() { return SILT_RUN_HOT(FindMarks()); }

SILT_HOT_LOOP size_t CsvSplitter::NextMark(Marks& marks) {
  if (marks.next == marks.end) [[unlikely]]
    marks = MoreMarks();
  return *marks.next++;
}

inline bool CsvSplitter::EndsLine(size_t at) const {
  return text_[at] == '\n' || text_[at] == '\r';
}

inline bool CsvSplitter::EndsField(size_t at) const {
  if (text_[at] != separator_[0]) return EndsLine(at);
  return separator_.size() == 1 || text_.substr(at).starts_with(separator_);
}

SILT_HOT_LOOP size_t CsvSplitter::AfterLineEnd(size_t at, Marks& marks) {
  for (size_t more = LineBreakSize(text_, at) - 1; more > 0; --more) at = NextMark(marks);
  return at + 1;
}

inline bool CsvSplitter::AreSpaces(size_t begin, size_t end) const {
  while (begin < end && text_[begin] == ' ') ++begin;
  return begin == end;
}

void CsvSplitter::PassComments() {
  while (bytes_ < text_.size() && static_cast<uint8_t>(text_[bytes_]) == comment_) {
    size_t mark = NextMark(marks_);
    while (!EndsLine(mark)) mark = NextMark(marks_);
    bytes_ = AfterLineEnd(mark, marks_);
    ++lines_;
  }
}

// The size of the text, if there is none.
SILT_HOT_LOOP size_t CsvSplitter::ClosingQuote(Marks& marks, bool& has_escapes, int64_t& lines) {
  size_t mark = NextMark(marks);
  for (; mark < text_.size(); mark = NextMark(marks)) {
    const int code = static_cast<uint8_t>(text_[mark]);
    if (code != quote_ && code != escape_) {
      lines += EndsLine(mark) && LineBreakSize(text_, mark) == 1;
    } else if (static_cast<uint8_t>(text_[mark + 1]) == quote_ || text_[mark + 1] == text_[mark]) {
      has_escapes = met_escapes_ = true;
      NextMark(marks);
    } else if (code == quote_) {
      break;
    }
  }
  return mark;
}

bool CsvSplitter::Next(PodVector<CsvField>& fields) {
  PassComments();
  const size_t first_field = fields.size();
  const int short_separator = separator_.size() == 1 ? CodeOf(separator_[0]) : -1;
  const char* const text = text_.data();
  // A copy, which can stay in registers.
  Marks marks = marks_;
  std::optional<size_t> stray_text;
  int64_t lines = 1;
  if (bytes_ == text_.size()) return false;
  for (size_t begin = bytes_;;) {
    size_t mark = NextMark(marks);
    const int code = static_cast<uint8_t>(text[mark]);
    if (code == short_separator) {
      fields.Push(FieldBetween(begin, mark, false));
      begin = mark + 1;
      continue;
    }
    const bool is_quoted = code == quote_ && mark - begin <= 1 && AreSpaces(begin, mark);
    bool has_escapes = false;
    size_t closing = 0;
    if (is_quoted) {
      begin = mark + 1;
      closing = ClosingQuote(marks, has_escapes, lines);
      if (closing == text_.size()) break;
      mark = NextMark(marks);
    }
    while (!EndsField(mark)) mark = NextMark(marks);
    if (is_quoted && !AreSpaces(closing + 1, mark) && !stray_text) stray_text = begin;
    fields.Push(FieldBetween(begin, is_quoted ? closing : mark, has_escapes));
    if (EndsLine(mark)) {
      bytes_ = AfterLineEnd(mark, marks);
      lines_ += lines;
      marks_ = marks;
      if (!stray_text_) stray_text_ = stray_text;
      return true;
    }
    begin = mark + separator_.size();
    if (short_separator >= 0) continue;
    // A longer separator may have more marks in it.
    while (NextMark(marks) < begin) {
    }
    --marks.next;
  }
  fields.Resize(first_field);
  return false;
}

int64_t CountLines(std::string_view text) {
  int64_t lines = 0;
  for (size_t i = 0; i < text.size(); ++i)
    lines += (text[i] == '\n' || text[i] == '\r') && LineBreakSize(text, i) == 1;
  return lines;
}

}  // namespace silt
