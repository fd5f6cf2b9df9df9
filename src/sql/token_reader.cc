#include "sql/token_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace silt::sql {

const Token& TokenReader::Peek(size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(lexer_.Next());
  return ahead_[ahead];
}

Token TokenReader::Take() {
  Peek();
  Token token = std::move(ahead_.front());
  ahead_.pop_front();
  taken_end_ = token.text.data() + token.text.size();
  return token;
}

size_t TokenReader::MatchLength(std::string_view phrase, size_t ahead) {
  for (size_t length = 0;; ++length) {
    const Token& token = Peek(ahead + length);
    if (token.kind != TokenKind::kWord && token.kind != TokenKind::kSymbol) return 0;
    if (!phrase.starts_with(token.value)) return 0;
    if (phrase.size() == token.value.size()) return length + 1;
    if (phrase[token.value.size()] != ' ') return 0;
    phrase.remove_prefix(token.value.size() + 1);
  }
}

bool TokenReader::AtAny(std::initializer_list<std::string_view> phrases, size_t ahead) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return At(phrase, ahead); });
}

bool TokenReader::AtName(size_t ahead) {
  return Peek(ahead).kind == TokenKind::kWord || Peek(ahead).kind == TokenKind::kQuotedName;
}

bool TokenReader::Accept(std::string_view phrase) {
  const size_t length = MatchLength(phrase, 0);
  for (size_t i = 0; i < length; ++i) Take();
  return length > 0;
}

bool TokenReader::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

void TokenReader::Expect(std::string_view phrase) {
  if (!Accept(phrase)) Fail(phrase.size() == 1 ? fmt::format("'{}'", phrase) : std::string(phrase));
}

void TokenReader::ExpectEnd() {
  if (!AtEnd()) Fail("nothing more");
}

std::string TokenReader::ParseIdentifier() {
  if (!AtName()) Fail("a name");
  Token token = Take();
  return token.kind == TokenKind::kWord ? std::string(token.text) : std::move(token.value);
}

Name TokenReader::ParseName() {
  Name name;
  do {
    if (!Accept("IDENTIFIER (")) {
      name.push_back(ParseIdentifier());
      continue;
    }
    const Nesting nesting(*this);
    const SourcePosition position = Peek().position;
    std::string text = ParseString();
    while (Accept("||")) text += ParseString();
    Expect(")");
    try {
      TokenReader inner(text, parameters_);
      do {
        name.push_back(inner.ParseIdentifier());
      } while (inner.Accept("."));
      inner.ExpectEnd();
    } catch (const Error&) {
      throw Error(
          "PARSE_SYNTAX_ERROR", fmt::format("{} is not a name.", QuoteString(text)),
          "Put backticks around a name that holds other characters than letters, digits and _.",
          position);
    }
  } while (At(".") && AtName(1) && Accept("."));
  return name;
}

Name TokenReader::ParseIdentifierList() {
  return InParentheses([&] { return ParseList([&] { return ParseIdentifier(); }); });
}

std::string TokenReader::ParseString() {
  if (At(":")) {
    const SourcePosition position = Peek().position;
    const Literal parameter = ParseParameter();
    if (const auto* text = std::get_if<std::string>(&parameter.value)) return *text;
    throw Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "This parameter must be a string.", {},
                position);
  }
  if (Peek().kind != TokenKind::kString) Fail("a string in quotes");
  std::string text;
  while (Peek().kind == TokenKind::kString) text += Take().value;
  return text;
}

int64_t TokenReader::ParseInteger() {
  const std::string sign = Accept("-") ? "-" : "";
  const std::optional<int64_t> number = ParseNumber<int64_t>(sign + std::string(Peek().text));
  if (!number) Fail("a whole number");
  Take();
  return *number;
}

Literal TokenReader::ParseParameter() {
  const SourcePosition position = Take().position;
  const std::string name = ParseIdentifier();
  if (const auto given = parameters_.find(name); given != parameters_.end()) return given->second;
  throw Error("UNBOUND_SQL_PARAMETER", fmt::format("The parameter :{} has no value.", name),
              "Pass it with --param, or in args.", position);
}

void TokenReader::Fail(std::string_view expected) {
  constexpr size_t kLongestShown = 60;
  const Token& token = Peek();
  std::string_view shown = token.text;
  while (shown.size() > kLongestShown)
    shown = shown.substr(0, std::min(shown.rfind(' '), shown.size() / 2));
  if (!IsValidUtf8(shown)) shown = "...";
  throw Error("PARSE_SYNTAX_ERROR",
              AtEnd() ? "Syntax error at the end of the input."
                      : fmt::format("Syntax error at or near '{}'.", shown),
              fmt::format("Expected {}.", expected), token.position);
}

void TokenReader::Refuse(std::string_view feature, std::string hint) {
  throw Error("UNSUPPORTED_FEATURE", fmt::format("Silt does not support {}.", feature),
              std::move(hint), Peek().position);
}

void TokenReader::CheckDepth(int depth) {
  if (depth <= kMaxNestingDepth) return;
  throw Error("FAILED_TO_PARSE_TOO_COMPLEX",
              fmt::format("The statement nests more than {} levels deep.", kMaxNestingDepth),
              "Split it into several statements.", Peek().position);
}

}  // namespace silt::sql
