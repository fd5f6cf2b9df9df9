#include "functions/regex.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <memory>

#include "base/text.h"
#include "functions/strings.h"
#include "silt/error.h"

namespace silt {
namespace {

Error Unsupported(std::string_view pattern, std::string_view construct) {
  return Error("UNSUPPORTED_FEATURE.REGEX",
               fmt::format("The pattern {} uses {}, which Silt's regular expressions lack.",
                           QuoteString(pattern), construct),
               "Rewrite it with groups and alternatives.");
}

// Respells the escapes that differ, and refuses what RE2 would reject obscurely or read otherwise.
std::string ToRe2Syntax(std::string_view pattern) {
  static constexpr std::pair<std::string_view, std::string_view> kRefused[] = {
      {"(?=", "a lookahead"},
      {"(?!", "a lookahead"},
      {"(?<=", "a lookbehind"},
      {"(?<!", "a lookbehind"},
      {"(?>", "an atomic group"},
      {"*+", "a possessive quantifier"},
      {"++", "a possessive quantifier"},
      {"?+", "a possessive quantifier"}};
  static const std::map<std::string_view, std::string_view> kClasses = {
      {"\\s", "\\s\\v"},
      {"\\h", " \\t\\x{A0}"},
      {"\\p{Alpha}", "[:alpha:]"},
      {"\\p{Digit}", "[:digit:]"},
      {"\\p{Alnum}", "[:alnum:]"},
      {"\\p{Upper}", "[:upper:]"},
      {"\\p{Lower}", "[:lower:]"},
      {"\\p{Punct}", "[:punct:]"},
      {"\\p{Space}", "[:space:]"},
      {"\\p{ASCII}", "[:ascii:]"},
      {"\\p{Print}", "[:print:]"},
      {"\\p{Cntrl}", "[:cntrl:]"},
      {"\\p{XDigit}", "[:xdigit:]"}};
  std::string converted;
  bool in_class = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t length = rest[0] == '\\' ? 2 : 1;
    if (rest.starts_with("\\p{")) length = std::min(rest.find('}'), rest.size() - 1) + 1;
    if (rest.starts_with("\\Q")) length = std::min(rest.find("\\E"), rest.size()) + 2;
    if (rest.starts_with("\\u")) length = 6;
    const std::string_view token = rest.substr(0, length);
    for (const auto& [start, construct] : kRefused) {
      if (!in_class && rest.starts_with(start)) throw Unsupported(pattern, construct);
    }
    if (in_class && (token == "[" || rest.starts_with("&&")))
      throw Unsupported(pattern, "a class inside a class");
    if (token == "\\k" || (token.size() == 2 && token[1] >= '1' && token[1] <= '9'))
      throw Unsupported(pattern, "a backreference");
    if (const auto known = kClasses.find(token); known != kClasses.end()) {
      converted += in_class ? std::string(known->second) : fmt::format("[{}]", known->second);
    } else {
      converted += token.starts_with("\\u") ? fmt::format("\\x{{{}}}", token.substr(2))
                                            : ReplaceAll(token, "\\p{Is", "\\p{");
    }
    in_class = token == "[" || (in_class && token != "]");
    rest.remove_prefix(token.size());
  }
  return converted;
}

const re2::RE2& Compile(std::string_view pattern) {
  constexpr size_t kMostKept = 64;
  thread_local std::map<std::string, std::unique_ptr<re2::RE2>, std::less<>> compiled;
  if (const auto kept = compiled.find(pattern); kept != compiled.end()) return *kept->second;
  auto regex = std::make_unique<re2::RE2>(ToRe2Syntax(pattern), re2::RE2::Quiet);
  if (!regex->ok())
    throw Error(
        "INVALID_PARAMETER_VALUE.PATTERN",
        fmt::format("The pattern {} is malformed: {}.", QuoteString(pattern), regex->error()));
  if (compiled.size() >= kMostKept) compiled.clear();
  return *compiled.emplace(pattern, std::move(regex)).first->second;
}

void AppendReplacement(std::string_view replacement, RegexGroups groups, std::string& out) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char c = replacement[i];
    if ((c == '\\' || c == '$') &&
        (++i == replacement.size() || (c == '$' && !IsDigit(replacement[i])))) {
      throw Error("INVALID_REGEXP_REPLACE",
                  fmt::format("The replacement {} is malformed.", QuoteString(replacement)),
                  "Write $1 for a group, and put a backslash before a plain $.");
    }
    if (c != '$') {
      out += replacement[i];
      continue;
    }
    size_t group = replacement[i] - '0';
    while (i + 1 < replacement.size() && IsDigit(replacement[i + 1]) &&
           group * 10 + replacement[i + 1] - '0' < groups.size())
      group = group * 10 + replacement[++i] - '0';
    if (group >= groups.size())
      throw Error("INVALID_REGEXP_REPLACE", fmt::format("The pattern has no group {}.", group));
    out += groups[group];
  }
}

}  // namespace

bool RegexContains(std::string_view text, std::string_view pattern) {
  return re2::RE2::PartialMatch(text, Compile(pattern));
}

void ForEachMatch(std::string_view text, std::string_view pattern,
                  const std::function<bool(RegexGroups)>& visit) {
  const re2::RE2& regex = Compile(pattern);
  std::vector<std::string_view> groups(regex.NumberOfCapturingGroups() + 1);
  for (size_t at = 0;
       at <= text.size() && regex.Match(text, at, text.size(), re2::RE2::UNANCHORED, groups.data(),
                                        static_cast<int>(groups.size()));) {
    if (!visit(groups)) return;
    at = groups[0].end() - text.begin() + groups[0].empty();
    while (at < text.size() && IsUtf8Continuation(text[at])) ++at;
  }
}

std::string_view GroupAt(RegexGroups groups, int64_t index) {
  if (index >= 0 && index < std::ssize(groups)) return groups[index];
  throw Error("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
              fmt::format("The pattern has no group {}.", index), "Group 0 is the whole match.");
}

std::string RegexReplace(std::string_view text, std::string_view pattern,
                         std::string_view replacement) {
  std::string replaced;
  const char* done = text.begin();
  ForEachMatch(text, pattern, [&](RegexGroups groups) {
    replaced.append(std::exchange(done, groups[0].end()), groups[0].begin());
    AppendReplacement(replacement, groups, replaced);
    return true;
  });
  return replaced.append(done, text.end());
}

std::vector<std::string_view> RegexSplit(std::string_view text, std::string_view pattern,
                                         int64_t limit) {
  std::vector<std::string_view> parts;
  const char* done = text.begin();
  ForEachMatch(text, pattern, [&](RegexGroups groups) {
    if (std::ssize(parts) + 1 == limit) return false;
    const bool cuts_nothing =
        groups[0].end() == text.begin() || (pattern.empty() && groups[0].end() == text.end());
    if (!cuts_nothing) parts.emplace_back(std::exchange(done, groups[0].end()), groups[0].begin());
    return true;
  });
  parts.emplace_back(done, text.end());
  return parts;
}

std::string LikeToRegex(std::string_view pattern, std::string_view escape) {
  std::string regex = "(?s)^";
  bool escaped = false;
  for (const std::string_view character : Characters(pattern)) {
    const bool is_wildcard = character == "%" || character == "_";
    if (escaped && !is_wildcard && character != escape) break;
    if (!escaped && character == escape) {
      escaped = true;
    } else {
      regex += is_wildcard && !escaped ? (character == "%" ? ".*" : ".")
                                       : re2::RE2::QuoteMeta(character);
      escaped = false;
    }
  }
  if (escaped)
    throw Error("INVALID_FORMAT",
                fmt::format("In the LIKE pattern {}, {} must be followed by %, _ or itself.",
                            QuoteString(pattern), escape));
  return regex + "$";
}

}  // namespace silt
