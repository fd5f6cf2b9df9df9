#include <algorithm>

#include "analyze/cast.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "functions/format_string.h"
#include "functions/strings.h"

namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

ExprPtr BindConcat(Call& call) {
  if (call.args.empty()) return TextLiteral("");
  const auto all_are = [&](TypeKind kind) {
    return std::ranges::all_of(call.args, [&](const ExprPtr& arg) { return arg->type.is(kind); });
  };
  if (std::ranges::any_of(call.args, [](const ExprPtr& arg) { return arg->type.is(kArray); })) {
    return Concat(Unify(call.args, "concat", call.zone()));
  }
  if (std::ranges::any_of(call.args, [](const ExprPtr& arg) { return arg->type.is_nested(); }))
    throw call.Mismatch("strings, binary values or arrays");
  const Type type = all_are(kBinary) ? kBinary : kString;
  for (ExprPtr& arg : call.args) arg = call.CastTo(arg, type);
  return call.Run(Scalar([](const Row& row) {
                    std::string joined;
                    for (size_t i = 0; i < row.size(); ++i) joined += row.Text(i);
                    return joined;
                  }),
                  type);
}

ExprPtr BindConcatWithSeparator(Call& call) {
  Exprs arrays = {MakeArray({}, kString)};
  for (const ExprPtr& arg : std::span(call.args).subspan(1)) {
    arrays.push_back(arg->type.is(kArray) ? call.CastTo(arg, Type::Array(kString))
                                          : MakeArray({call.CastTo(arg, kString)}, kString));
  }
  return NullWhereNull(
      call.args[0],
      JoinStrings(Sql("list_concat($*)", std::move(arrays), Type::Array(kString)), call.args[0]));
}

std::optional<std::string> JoinPresent(const Row& row) {
  if (row.IsNull(0)) return std::nullopt;
  std::optional<std::string> joined;
  for (size_t i = 1; i < row.size(); ++i) {
    if (!row.IsNull(i))
      (joined ? joined->append(row.Text(0)) : joined.emplace()).append(row.Text(i));
  }
  return joined.value_or("");
}

int64_t FirstCodePoint(Text text) {
  if (text.empty()) return 0;
  const Text first = Substring(text, 1, 1, false);
  int64_t code_point =
      static_cast<uint8_t>(first[0]) & (first.size() == 1 ? 0x7F : 0x7F >> first.size());
  for (const char byte : first.substr(1)) code_point = code_point << 6 | (byte & 0x3F);
  return code_point;
}

Value Choose(const Row& row) {
  if (row.IsNull(0)) return {};
  if (row.Int(0) >= 1 && row.Int(0) < std::ssize(row)) return CopyOf(row[row.Int(0)]);
  throw Error("INVALID_ARRAY_INDEX", "The index of elt is not that of one of its values.");
}

}  // namespace

std::vector<Function> StringFunctions() {
  const Kernel substring = Scalar([](Text text, int64_t position, int64_t length, const Row& row) {
    return Substring(text, position, length, row.type(0).is(kBinary));
  });
  return {
      {"concat", "any... -> ?", BindConcat},
      {"concat_ws", "string, string... -> string",
       Scalar([](const Row& row) { return JoinPresent(row); }).SeeingNulls()},
      {"concat_ws", "string, any... -> string", BindConcatWithSeparator},
      {"length len char_length character_length", "string -> int", EngineSql{"length($0)"}},
      {"length len char_length character_length", "binary -> int", Defined{"octet_length(a)"}},
      {"octet_length", "string -> int", EngineSql{"strlen($0)"}},
      {"octet_length", "binary -> int", EngineSql{"octet_length($0)"}},
      {"bit_length", "any -> int", Defined{"8 * octet_length(a)"}},
      {"upper ucase", "string -> string", Scalar([](Text text) { return Uppercase(text); })},
      {"lower lcase", "string -> string", Scalar([](Text text) { return Lowercase(text); })},
      {"initcap", "string -> string", Scalar([](Text text) { return CapitalizeWords(text); })},
      {"substring substr", "string, int, int=2147483647 -> string", substring},
      {"substring substr", "binary, int, int=2147483647 -> binary", substring},
      {"left", "any, int -> ?", Defined{"substring(a, 1, b)"}},
      {"right", "string, int -> string", Scalar([](Text text, int64_t length) {
         return length <= 0 ? Text() : Substring(text, -length, INT64_MAX, false);
       })},
      {"substring_index", "string, string, int -> string",
       Scalar([](Text text, Text separator, int64_t count) {
         return SubstringIndex(text, separator, count);
       })},
      {"split_part", "string, string, int -> string",
       Scalar([](Text text, Text separator, int64_t number) {
         return SplitPart(text, separator, number);
       })},
      {"overlay", "string, string, int, int=-1 -> string",
       Defined{"substring(a, 1, c - 1) || b || substring(a, c + if(d >= 0, d, length(b))) || "
               "left('', d)"}},
      {"locate position charindex", "string, string, int=1 -> int",
       Defined{"if(c IS NULL, 0, _locate(a, b, c))"}},
      {"_locate", "string, string, int -> int",
       Scalar([](Text needle, Text text, int64_t from) { return Locate(needle, text, from); })},

      {"instr", "string, string -> int", Defined{"_locate(b, a, 1)"}},
      {"find_in_set", "string, string -> int", Scalar([](Text item, Text list) {
         const std::vector<std::string> items = Split(list, ',');
         return (std::ranges::find(items, item) - items.begin() + 1) % (std::ssize(items) + 1);
       })},
      {"contains", "string, string -> boolean", EngineSql{"contains($0, $1)"}},
      {"startswith", "string, string -> boolean", EngineSql{"prefix($0, $1)"}},
      {"endswith", "string, string -> boolean", EngineSql{"suffix($0, $1)"}},
      {"replace", "string, string, string='' -> string", Scalar([](Text text, Text from, Text to) {
         return from.empty() ? std::string(text) : ReplaceAll(text, from, to);
       })},
      {"translate", "string, string, string -> string",
       Scalar([](Text text, Text from, Text to) { return Translate(text, from, to); })},
      {"btrim", "string, string=' ' -> string", Scalar([](Text text, Text characters) {
         return TrimCharacters(text, characters, true, true);
       })},
      {"trim", "string -> string", Defined{"btrim(a)"}},
      {"trim", "string, string -> string", Defined{"btrim(b, a)"}},
      {"ltrim", "string -> string", Defined{"ltrim(' ', a)"}},
      {"ltrim", "string, string -> string", Scalar([](Text characters, Text text) {
         return TrimCharacters(text, characters, true, false);
       })},
      {"rtrim", "string -> string", Defined{"rtrim(' ', a)"}},
      {"rtrim", "string, string -> string", Scalar([](Text characters, Text text) {
         return TrimCharacters(text, characters, false, true);
       })},
      {"lpad", "string, int, string=' ' -> string",
       Scalar([](Text text, int64_t length, Text padding) {
         return Pad(text, length, padding, true);
       })},
      {"rpad", "string, int, string=' ' -> string",
       Scalar([](Text text, int64_t length, Text padding) {
         return Pad(text, length, padding, false);
       })},
      {"repeat", "string, int -> string",
       Scalar([](Text text, int64_t times) { return Repeat(text, times); })},
      {"space", "int -> string", Defined{"repeat(' ', a)"}},
      {"reverse", "string -> string", Scalar([](Text text) {
         std::string reversed;
         const std::vector<Text> characters = Characters(text);
         std::for_each(characters.rbegin(), characters.rend(),
                       [&](Text character) { reversed += character; });
         return reversed;
       })},
      {"ascii", "string -> int", Scalar([](Text text) { return FirstCodePoint(text); })},
      {"char chr", "bigint -> string", Scalar([](int64_t code) {
         std::string text;
         if (code >= 0) AppendUtf8(code & 0xFF, text);
         return text;
       })},
      {"elt", "int, string, string... -> string", Kernel{Choose}.SeeingNulls()},
      {"levenshtein", "string, string -> int",
       Scalar([](Text a, Text b) { return Levenshtein(a, b); })},
      {"soundex", "string -> string", Scalar([](Text text) { return Soundex(text); })},
      {"format_string printf", "string, any... -> string",
       +[](Call& call) {
         for (ExprPtr& arg : call.args)
           arg = arg->type.is_nested() ? call.CastTo(arg, kString) : arg;
         return call.Run(Scalar([](const Row& row) {
                           return row.IsNull(0) ? std::nullopt : std::optional(FormatString(row));
                         }).SeeingNulls(),
                         kString);
       }},
      {"format_number", "numeric, int -> string",
       Scalar([](const Row& row) { return FormatNumber(row, row.Int(1)); })},
  };
}

}  // namespace silt
