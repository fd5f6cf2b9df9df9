#include "sql/lexer.h"

#include <fmt/format.h>

#include "base/text.h"

namespace silt::sql {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || (c & 0x80) != 0;
}

bool IsNumberSuffix(std::string_view suffix) {
  const std::string upper = ToUpper(suffix);
  return upper == "BD" || upper.empty() || (upper.size() == 1 && std::strchr("LSYDF", upper[0]));
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text_.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  if (!IsValidUtf8(text_)) {
    throw Error("INVALID_UTF8_STRING", "The SQL text is not valid UTF-8.", "Save it as UTF-8.");
  }
}

Token Lexer::Next() {
  SkipBlanksAndComments();
  Token token{.position = position_};
  const size_t start = at_;
  const char first = Peek();
  if (at_ == text_.size()) {
    token.kind = TokenKind::kEnd;
  } else if (first == '`') {
    token.kind = TokenKind::kQuotedName;
    token.value = ReadQuoted(false);
  } else if (first == '\'' || first == '"') {
    token.kind = TokenKind::kString;
    token.value = ReadQuoted(true);
  } else if ((first == 'r' || first == 'R') && (Peek(1) == '\'' || Peek(1) == '"')) {
    Advance();
    token.kind = TokenKind::kString;
    token.value = ReadQuoted(false);
  } else if (ReadNumber()) {
    token.kind = TokenKind::kNumber;
  } else if (IsWordCharacter(first)) {
    ReadWord();
    token.kind = TokenKind::kWord;
    token.value = ToUpper(text_.substr(start, at_ - start));
  } else {
    ReadSymbol();
    token.kind = TokenKind::kSymbol;
    token.value = text_.substr(start, at_ - start);
  }
  token.text = text_.substr(start, at_ - start);
  after_name_ = token.kind == TokenKind::kWord || token.kind == TokenKind::kQuotedName;
  return token;
}

std::string_view Lexer::TakeRawText() {
  const size_t start = at_;
  while (at_ < text_.size() && Peek() != ';' && !text_.substr(at_).starts_with(" --")) {
    if (Peek() == '\'' || Peek() == '`' || Peek() == '"') {
      ReadQuoted(false);
    } else {
      Advance();
    }
  }
  return Trim(text_.substr(start, at_ - start));
}

void Lexer::Advance(size_t count) {
  for (; count > 0 && at_ < text_.size(); --count, ++at_) {
    if (text_[at_] == '\n') {
      position_ = {position_.line + 1, 1};
    } else if (!IsUtf8Continuation(text_[at_])) {
      ++position_.column;
    }
  }
}

void Lexer::SkipBlanksAndComments() {
  for (const size_t start = at_; at_ < text_.size(); after_name_ &= at_ == start) {
    if (std::isspace(static_cast<unsigned char>(Peek()))) {
      Advance();
    } else if (text_.substr(at_).starts_with(kNoBreakSpace)) {
      Advance(kNoBreakSpace.size());
    } else if (Peek() == '-' && Peek(1) == '-') {
      while (at_ < text_.size() && Peek() != '\n' && Peek() != '\r') Advance();
    } else if (Peek() == '/' && Peek(1) == '*') {
      SkipBlockComment();
    } else {
      return;
    }
  }
}

void Lexer::SkipBlockComment() {
  const SourcePosition start = position_;
  int depth = 0;
  do {
    if (at_ == text_.size()) {
      throw Error("UNCLOSED_BRACKETED_COMMENT", "A comment is not closed.", "End it with */.",
                  start);
    }
    const int change = (Peek() == '/' && Peek(1) == '*') - (Peek() == '*' && Peek(1) == '/');
    depth += change;
    Advance(change == 0 ? 1 : 2);
  } while (depth > 0);
}

void Lexer::ReadWord() {
  while (IsWordCharacter(Peek()) && !text_.substr(at_).starts_with(kNoBreakSpace)) Advance();
}

// Digits followed by other letters, as in 1st, are a name instead.
bool Lexer::ReadNumber() {
  if (!IsDigit(Peek()) && (Peek() != '.' || !IsDigit(Peek(1)) || after_name_)) return false;
  size_t length = 0;
  const auto take_digits = [&] {
    while (IsDigit(Peek(length))) ++length;
  };
  take_digits();
  const bool has_point = Peek(length) == '.';
  length += has_point;
  take_digits();
  const bool signed_exponent = Peek(length + 1) == '+' || Peek(length + 1) == '-';
  if ((Peek(length) == 'e' || Peek(length) == 'E') && IsDigit(Peek(length + 1 + signed_exponent))) {
    length += 1 + signed_exponent;
    take_digits();
  }
  const size_t digits_end = length;
  while (IsWordCharacter(Peek(length))) ++length;
  if (!IsNumberSuffix(text_.substr(at_ + digits_end, length - digits_end))) {
    if (!has_point) return false;
    length = digits_end;
  }
  Advance(length);
  return true;
}

void Lexer::ReadSymbol() {
  // Shifts are left as single brackets, since those also close types.
  for (const std::string_view symbol :
       {"<=>", "<=", ">=", "<>", "!=", "==", "||", "->", "=>", "::"}) {
    if (text_.substr(at_).starts_with(symbol)) return Advance(symbol.size());
  }
  Advance();
}

std::string Lexer::ReadQuoted(bool with_escapes) {
  const SourcePosition start = position_;
  const char quote = Peek();
  std::string value;
  for (Advance(); at_ < text_.size();) {
    if (Peek() == '\\' && with_escapes) {
      ReadEscape(value);
      continue;
    }
    const char c = Peek();
    Advance();
    if (c == quote && Peek() != quote) return value;
    if (c == quote) Advance();
    value += c;
  }
  throw Error("PARSE_SYNTAX_ERROR", fmt::format("The opening {} is never closed.", quote), {},
              start);
}

void Lexer::ReadEscape(std::string& out) {
  const auto number = [&](size_t offset, size_t digits, int base) -> std::optional<uint32_t> {
    if (at_ + offset + digits > text_.size()) return std::nullopt;
    return ParseNumber<uint32_t>(text_.substr(at_ + offset, digits), base);
  };
  const char kind = Peek(1);
  size_t length = kind == 'u' ? 6 : (kind == 'U' ? 10 : 4);
  std::optional<uint32_t> code_point;
  if (kind == 'u' || kind == 'U') code_point = number(2, length - 2, 16);
  if (kind == '0' || kind == '1') code_point = number(1, 3, 8);
  if (code_point) {
    const uint32_t low = Peek(6) == '\\' && Peek(7) == 'u' ? number(8, 4, 16).value_or(0) : 0;
    if (*code_point >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
      code_point = 0x10000 + ((*code_point & 0x3FF) << 10) + (low & 0x3FF);
      length += 6;
    }
    const bool valid = *code_point >> 11 != 0xD800 >> 11 && *code_point <= 0x10FFFF;
    AppendUtf8(valid ? *code_point : '?', out);
    return Advance(length);
  }
  // LIKE needs the backslash before its wildcards.
  if (kind == '%' || kind == '_') out += '\\';
  const size_t named = std::string_view("0bnrtZ").find(kind);
  out += named == std::string_view::npos ? kind : "\0\b\n\r\t\x1A"[named];
  Advance(2);
}

}  // namespace silt::sql
