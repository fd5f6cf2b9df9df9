#pragma once

#include <string>
#include <string_view>

#include "silt/error.h"

namespace silt::sql {

enum class TokenKind { kEnd, kWord, kQuotedName, kString, kNumber, kSymbol };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  // As written. It points into the lexer's input.
  std::string_view text;
  // A word in upper case, or a quoted name or string with its quoting undone.
  std::string value;
  SourcePosition position;
};

// Splits Databricks SQL into tokens, dropping comments and hints. It reads no further than asked,
// so a script's later mistakes do not stop its earlier statements.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  Token Next();
  // The text up to the next semicolon or the end, as SET takes its value.
  std::string_view TakeRawText();

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : 0; }
  void Advance(size_t count = 1);
  void SkipBlanksAndComments();
  void SkipBlockComment();
  void ReadWord();
  bool ReadNumber();
  void ReadSymbol();
  std::string ReadQuoted(bool with_escapes);
  void ReadEscape(std::string& out);

  std::string_view text_;
  size_t at_ = 0;
  SourcePosition position_;
  bool after_name_ = false;
};

}  // namespace silt::sql
