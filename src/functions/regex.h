#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Java's regular expressions, run by RE2. Syntax that RE2 lacks is refused by name.
namespace silt {

bool RegexContains(std::string_view text, std::string_view pattern);

// The whole match and then its groups. One that took no part is empty.
using RegexGroups = std::span<const std::string_view>;

// Calls `visit` for each match in turn, until it returns false.
void ForEachMatch(std::string_view text, std::string_view pattern,
                  const std::function<bool(RegexGroups)>& visit);

// Throws if there is no such group.
std::string_view GroupAt(RegexGroups groups, int64_t index);

// In `replacement`, $1 is a group and a backslash quotes the next character.
std::string RegexReplace(std::string_view text, std::string_view pattern,
                         std::string_view replacement);

// At most `limit` parts, if that is positive.
std::vector<std::string_view> RegexSplit(std::string_view text, std::string_view pattern,
                                         int64_t limit);

// The regular expression that matches what a LIKE pattern does.
std::string LikeToRegex(std::string_view pattern, std::string_view escape);

}  // namespace silt
