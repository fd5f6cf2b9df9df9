#pragma once

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace silt {

// Case folding for names. It covers all of Unicode, as Spark's does.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
std::optional<size_t> IndexIgnoreCase(std::span<const std::string> names, std::string_view name);

// Without leading and trailing spaces and ASCII control characters.
inline std::string_view Trim(std::string_view text) {
  const auto blank = [](unsigned char c) { return c <= ' ' || c == 0x7F; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> Split(std::string_view text, char separator);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

bool IsValidUtf8(std::string_view text);
inline bool IsUtf8Continuation(char byte) { return (byte & 0xC0) == 0x80; }
size_t CountCharacters(std::string_view utf8);
void AppendUtf8(char32_t code_point, std::string& out);

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text, auto... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// "true" or "false", in any case.
std::optional<bool> ParseBoolean(std::string_view text);

// `%XX` for each byte that `keep` refuses.
std::string PercentEncode(std::string_view text, bool (*keep)(unsigned char));

// `name` in backticks, so that SQL reads it as one identifier whatever it holds.
std::string QuoteIdentifier(std::string_view name);
// The same, but a plain name stays bare.
std::string QuoteIdentifierIfNeeded(std::string_view name);
// `text` as a Databricks SQL string literal.
std::string QuoteString(std::string_view text);

// The fewest insertions, deletions and substitutions that turn one sequence into the other.
template <typename Sequence>
size_t EditDistance(const Sequence& a, const Sequence& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const auto& c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// A hint that names the candidate nearest to `name`, or `otherwise` if none is near.
std::string DidYouMean(std::string_view name, std::span<const std::string> candidates,
                       std::string_view otherwise = {});

}  // namespace silt
