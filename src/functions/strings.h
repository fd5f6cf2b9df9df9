#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Spark's string functions over UTF-8. Positions count characters, from 1.
namespace silt {

// With Unicode's full mappings, so that ß becomes SS.
std::string Uppercase(std::string_view text);
std::string Lowercase(std::string_view text);
std::string CapitalizeWords(std::string_view text);

std::vector<std::string_view> Characters(std::string_view text);

// A negative position counts from the end. Binary values count bytes.
std::string_view Substring(std::string_view text, int64_t position, int64_t length, bool binary);
// 0 if `needle` does not occur at or after `from`.
int64_t Locate(std::string_view needle, std::string_view text, int64_t from);
std::string_view SubstringIndex(std::string_view text, std::string_view separator, int64_t count);
std::string_view SplitPart(std::string_view text, std::string_view separator, int64_t number);

std::string Pad(std::string_view text, int64_t length, std::string_view padding, bool on_left);
std::string Repeat(std::string_view text, int64_t times);
std::string_view TrimCharacters(std::string_view text, std::string_view characters, bool left,
                                bool right);
std::string Translate(std::string_view text, std::string_view from, std::string_view to);

int64_t Levenshtein(std::string_view a, std::string_view b);
std::string Soundex(std::string_view text);

// Digits in groups of three: -1,234.50 for "-1234.50".
std::string GroupThousands(std::string digits);

}  // namespace silt
