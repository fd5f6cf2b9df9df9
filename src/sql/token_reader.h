#pragma once

#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"
#include "sql/parser.h"

namespace silt::sql {

// The first layer of the parser: looking ahead, keywords, names and errors.
//
// A "phrase" is keywords in upper case or symbols, separated by spaces, such as "IF NOT EXISTS".
class TokenReader {
 public:
  TokenReader(std::string_view text, const Parameters& parameters)
      : lexer_(text), parameters_(parameters) {}

  const Token& Peek(size_t ahead = 0);
  Token Take();
  bool AtEnd() { return Peek().kind == TokenKind::kEnd; }

  bool At(std::string_view phrase, size_t ahead = 0) { return MatchLength(phrase, ahead) > 0; }
  bool AtAny(std::initializer_list<std::string_view> phrases, size_t ahead = 0);
  bool AtName(size_t ahead = 0);
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  void Expect(std::string_view phrase);
  void ExpectEnd();

  std::string ParseIdentifier();
  // A dotted name, or IDENTIFIER('a dotted name').
  Name ParseName();
  // (a, b, c)
  Name ParseIdentifierList();
  // Adjacent literals are joined. A parameter may stand in.
  std::string ParseString();
  int64_t ParseInteger();
  Literal ParseParameter();

  // One or more of what `parse` reads, separated by commas.
  template <typename Parse>
  auto ParseList(Parse parse) {
    std::vector<decltype(parse())> items;
    do {
      items.push_back(parse());
    } while (Accept(","));
    return items;
  }

  template <typename Parse>
  auto InParentheses(Parse parse) {
    Expect("(");
    auto inside = parse();
    Expect(")");
    return inside;
  }

  // What is written from the token `start` to the last one taken.
  std::string TextSince(const char* start) const { return {start, taken_end_}; }
  // Call it only when nothing has been looked at past the last token taken.
  std::string_view TakeRawText() { return lexer_.TakeRawText(); }

  [[noreturn]] void Fail(std::string_view expected);
  [[noreturn]] void Refuse(std::string_view feature, std::string hint = {});
  void CheckDepth(int depth);

  // Counts one level of recursion while it lives.
  class Nesting {
   public:
    explicit Nesting(TokenReader& reader) : reader_(reader) {
      reader_.CheckDepth(++reader_.depth_);
    }
    Nesting(const Nesting&) = delete;
    ~Nesting() { --reader_.depth_; }

   private:
    TokenReader& reader_;
  };

 private:
  size_t MatchLength(std::string_view phrase, size_t ahead);

  Lexer lexer_;
  const Parameters& parameters_;
  std::deque<Token> ahead_;
  const char* taken_end_ = nullptr;
  int depth_ = 0;
};

}  // namespace silt::sql
