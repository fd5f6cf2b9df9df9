#include "functions/strings.h"

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include <algorithm>

#include "base/text.h"
#include "functions/kernel.h"

namespace silt {
namespace {

constexpr int64_t kMaxBuiltBytes = 1 << 30;

bool IsAscii(std::string_view text) {
  char all = 0;
  for (const char c : text) all |= c;
  return (all & 0x80) == 0;
}

using CaseMapper = void (*)(const char*, uint32_t, icu::StringPiece, icu::ByteSink&, icu::Edits*,
                            UErrorCode&);

// `first` is the first of the ASCII letters that change.
std::string MapCase(std::string_view text, char first, CaseMapper map) {
  std::string mapped;
  if (IsAscii(text)) {
    mapped = text;
    for (char& c : mapped) c ^= c >= first && c < first + 26 ? 0x20 : 0;
    return mapped;
  }
  icu::StringByteSink<std::string> sink(&mapped);
  UErrorCode status = U_ZERO_ERROR;
  map("", 0, {text.data(), static_cast<int32_t>(text.size())}, sink, nullptr, status);
  return mapped;
}

// The offset of the character after the first `count`, or the text's size.
size_t Skip(std::string_view text, int64_t count) {
  size_t at = 0;
  for (; at < text.size(); ++at) {
    if (!IsUtf8Continuation(text[at]) && count-- <= 0) break;
  }
  return at;
}

}  // namespace

std::string Uppercase(std::string_view text) {
  return MapCase(text, 'a', icu::CaseMap::utf8ToUpper);
}
std::string Lowercase(std::string_view text) {
  return MapCase(text, 'A', icu::CaseMap::utf8ToLower);
}

std::string CapitalizeWords(std::string_view text) {
  std::string capitalized;
  for (const std::string& word : Split(Lowercase(text), ' ')) {
    const size_t first = Skip(word, 1);
    capitalized += ToUpper(word.substr(0, first)) + word.substr(first) + ' ';
  }
  capitalized.pop_back();
  return capitalized;
}

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(text.substr(0, Skip(text, 1)));
  return characters;
}

std::string_view Substring(std::string_view text, int64_t position, int64_t length, bool binary) {
  int64_t start = std::max<int64_t>(position - 1, 0);
  if (position < 0)
    start = static_cast<int64_t>(binary ? text.size() : CountCharacters(text)) + position;
  length += std::min<int64_t>(start, 0);
  if (length <= 0) return {};
  if (start > 0)
    text.remove_prefix(binary ? std::min<size_t>(start, text.size()) : Skip(text, start));
  return text.substr(0, binary || length >= std::ssize(text) ? length : Skip(text, length));
}

int64_t Locate(std::string_view needle, std::string_view text, int64_t from) {
  if (from < 1) return 0;
  if (needle.empty()) return 1;
  const size_t at = text.find(needle, Skip(text, from - 1));
  return at == text.npos ? 0 : static_cast<int64_t>(CountCharacters(text.substr(0, at))) + 1;
}

std::string_view SubstringIndex(std::string_view text, std::string_view separator, int64_t count) {
  if (separator.empty() || count == 0) return {};
  size_t at = text.npos;
  for (int64_t found = 0; found < std::abs(count); ++found) {
    if (count < 0 && at == 0) return text;
    at = count > 0 ? text.find(separator, at + 1) : text.rfind(separator, at - 1);
    if (at == text.npos) return text;
  }
  return count > 0 ? text.substr(0, at) : text.substr(at + separator.size());
}

std::string_view SplitPart(std::string_view text, std::string_view separator, int64_t number) {
  if (number == 0)
    throw Error("INVALID_INDEX_OF_ZERO", "Parts are numbered from 1, or from -1 at the end.");
  std::vector<std::string_view> parts;
  for (size_t at = 0; !separator.empty() && (at = text.find(separator)) != text.npos;
       text.remove_prefix(at + separator.size())) {
    parts.push_back(text.substr(0, at));
  }
  parts.push_back(text);
  const int64_t index = number > 0 ? number - 1 : std::ssize(parts) + number;
  return index >= 0 && index < std::ssize(parts) ? parts[index] : std::string_view();
}

std::string Pad(std::string_view text, int64_t length, std::string_view padding, bool on_left) {
  const int64_t missing = length - static_cast<int64_t>(CountCharacters(text));
  if (missing <= 0 || padding.empty()) return std::string(Substring(text, 1, length, false));
  const auto width = static_cast<int64_t>(CountCharacters(padding));
  std::string fill =
      Repeat(padding, missing / width).append(Substring(padding, 1, missing % width, false));
  return on_left ? fill.append(text) : std::string(text) + fill;
}

std::string Repeat(std::string_view text, int64_t times) {
  if (times * std::ssize(text) > kMaxBuiltBytes)
    throw InvalidArgument(fmt::format("The string would be longer than {} bytes.", kMaxBuiltBytes));
  std::string repeated;
  for (int64_t i = 0; i < times && !text.empty(); ++i) repeated += text;
  return repeated;
}

std::string_view TrimCharacters(std::string_view text, std::string_view characters, bool left,
                                bool right) {
  while (left && !text.empty() && characters.find(text.substr(0, Skip(text, 1))) != text.npos)
    text.remove_prefix(Skip(text, 1));
  while (right && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsUtf8Continuation(text[last])) --last;
    if (characters.find(text.substr(last)) == text.npos) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string Translate(std::string_view text, std::string_view from, std::string_view to) {
  std::string translated;
  for (const std::string_view character : Characters(text)) {
    const int64_t position = Locate(character, from, 1);
    translated += position == 0 ? character : Substring(to, position, 1, false);
  }
  return translated;
}

int64_t Levenshtein(std::string_view a, std::string_view b) {
  return static_cast<int64_t>(EditDistance(Characters(a), Characters(b)));
}

std::string Soundex(std::string_view text) {
  // 7 marks H and W, which do not separate equal digits as vowels do.
  const auto digit = [](char c) {
    return std::isalpha(static_cast<unsigned char>(c))
               ? "01230127022455012623017202"[(c | 0x20) - 'a']
               : '0';
  };
  if (text.empty() || !std::isalpha(static_cast<unsigned char>(text[0]))) return std::string(text);
  std::string code = ToUpper(text.substr(0, 1));
  char last = digit(text[0]);
  for (const char c : text.substr(1)) {
    if (digit(c) == '7') continue;
    if (digit(c) != '0' && digit(c) != last) code += digit(c);
    last = digit(c);
  }
  code.resize(4, '0');
  return code;
}

std::string GroupThousands(std::string digits) {
  const size_t first = digits.starts_with('-');
  for (size_t at = std::min(digits.find('.'), digits.size()); at > first + 3;)
    digits.insert(at -= 3, ",");
  return digits;
}

}  // namespace silt
