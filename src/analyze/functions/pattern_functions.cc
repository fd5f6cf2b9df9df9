#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "functions/regex.h"
#include "functions/strings.h"

namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

// The engine's LIKE, which has no escape character, is faster and can skip files by a prefix.
ExprPtr BindLike(Call& call) {
  const Value escape = call.Constant(2);
  if (IsNull(escape) || CountCharacters(std::get<std::string>(escape)) != 1)
    throw Error("INVALID_ESC", "ESCAPE takes exactly one character.");
  const auto* pattern = std::get_if<std::string>(&call.args[1]->value);
  if (!pattern || pattern->find(std::get<std::string>(escape)) != std::string::npos) {
    return call.Run(Scalar([](Text text, Text like, Text quote) {
                      return RegexContains(text, LikeToRegex(like, quote));
                    }),
                    kBoolean);
  }
  if (!pattern->empty() && pattern->find_first_of("%_") == pattern->size() - 1 &&
      pattern->back() == '%') {
    return call.Invoke("startswith",
                       {call.args[0], TextLiteral(pattern->substr(0, pattern->size() - 1))});
  }
  return Sql("$0 LIKE $1", {call.args[0], call.args[1]}, kBoolean);
}

std::optional<Text> FirstMatch(Text text, Text pattern, int64_t group) {
  std::optional<Text> match;
  ForEachMatch(text, pattern,
               [&](RegexGroups groups) { return !(match = GroupAt(groups, group)); });
  return match;
}

void AllMatches(const Row& row, std::vector<Value>& elements) {
  ForEachMatch(row.Text(0), row.Text(1), [&](RegexGroups groups) {
    elements.emplace_back(std::string(GroupAt(groups, row.Int(2))));
    return true;
  });
}

void SplitText(const Row& row, std::vector<Value>& elements) {
  for (const Text part : RegexSplit(row.Text(0), row.Text(1), row.Int(2)))
    elements.emplace_back(std::string(part));
}

std::string ReplaceFrom(Text text, Text pattern, Text replacement, int64_t position) {
  if (position < 1)
    throw Error("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                "The position of regexp_replace starts at 1.");
  const Text kept = Substring(text, 1, position - 1, false);
  if (position > 1 && kept.size() == text.size()) return std::string(text);
  return std::string(kept) + RegexReplace(text.substr(kept.size()), pattern, replacement);
}

}  // namespace

std::vector<Function> PatternFunctions() {
  return {
      {"like", "string, string, string='\\\\' -> boolean", BindLike},
      {"ilike", "string, string, string='\\\\' -> boolean", Defined{"like(lower(a), lower(b), c)"}},
      {"rlike regexp regexp_like", "string, string -> boolean",
       Scalar([](Text text, Text pattern) { return RegexContains(text, pattern); })},
      {"regexp_extract", "string, string, int=1 -> string",
       Scalar([](Text text, Text pattern, int64_t group) {
         return FirstMatch(text, pattern, group).value_or("");
       })},
      {"regexp_extract_all", "string, string, int=1 -> array<string>", Kernel{.array = AllMatches}},
      {"regexp_substr", "string, string -> string", Defined{"nullif(regexp_extract(a, b, 0), '')"}},
      {"regexp_count", "string, string -> int", Defined{"size(regexp_extract_all(a, b, 0))"}},
      {"regexp_instr", "string, string -> int", Scalar([](Text text, Text pattern) {
         const std::optional<Text> match = FirstMatch(text, pattern, 0);
         return match ? CountCharacters({text.begin(), match->begin()}) + 1 : 0;
       })},
      {"regexp_replace", "string, string, string, int=1 -> string",
       Scalar([](Text text, Text pattern, Text replacement, int64_t position) {
         return ReplaceFrom(text, pattern, replacement, position);
       })},
      {"split", "string, string, int=-1 -> array<string>", Kernel{.array = SplitText}},
  };
}

}  // namespace silt
