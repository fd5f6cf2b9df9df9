#include "analyze/functions/signature.h"

#include <algorithm>
#include <map>

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "base/text.h"
#include "sql/parser.h"

namespace silt {
namespace {

using enum TypeKind;

// What the letters of a signature stand for in one call.
using Letters = std::map<char, Type>;

bool IsLetter(std::string_view pattern) { return pattern.size() == 1; }

// The patterns inside array<...> or map<...,...>.
std::vector<std::string_view> Inner(std::string_view pattern) {
  const size_t open = pattern.find('<');
  if (open == pattern.npos) return {};
  const std::string_view inside = pattern.substr(open + 1, pattern.size() - open - 2);
  if (pattern.starts_with("array")) return {inside};
  return {inside.substr(0, inside.find(',')), inside.substr(inside.find(',') + 1)};
}

TypeKind NestedKind(std::string_view pattern) {
  return pattern.starts_with("array") ? kArray : kMap;
}

bool Collect(std::string_view pattern, const Type& given, Letters& letters,
             std::string_view function) {
  if (IsLetter(pattern)) {
    letters[pattern[0]] = CommonType({NullOf(letters[pattern[0]]), NullOf(given)}, function);
    return true;
  }
  const std::vector<std::string_view> inner = Inner(pattern);
  if (inner.empty() || given.is(kVoid)) return true;
  if (!given.is(NestedKind(pattern))) return false;
  for (size_t i = 0; i < inner.size(); ++i) {
    if (!Collect(inner[i], given.fields()[i].type, letters, function)) return false;
  }
  return true;
}

Type Resolve(std::string_view pattern, Letters& letters) {
  if (IsLetter(pattern)) return letters[pattern[0]];
  const std::vector<std::string_view> inner = Inner(pattern);
  if (inner.empty()) return sql::ParseType(pattern);
  return inner.size() == 1 ? Type::Array(Resolve(inner[0], letters))
                           : Type::Map(Resolve(inner[0], letters), Resolve(inner[1], letters));
}

// The type that an argument is cast to. Nothing if it cannot stand for this parameter.
std::optional<Type> TargetOf(std::string_view pattern, const Type& given, Letters& letters) {
  const bool untyped = given.is(kVoid) || given.is(kString);
  const auto own = [&](bool fits, bool converts, const Type& otherwise) -> std::optional<Type> {
    if (!fits && !converts) return std::nullopt;
    return fits ? given : otherwise;
  };
  if (pattern == "any") return given;
  if (pattern == "numeric") return own(given.is_numeric(), untyped, kDouble);
  if (pattern == "integral")
    return own(given.is_integral(), untyped, given.is(kVoid) ? kInteger : kLong);
  if (pattern == "decimal") return own(given.is(kDecimal), false, given);
  if (pattern == "interval") return own(given.is_interval(), false, given);
  if (pattern == "datetime")
    return own(given.is_timestamp(), untyped || given.is(kDate), kTimestamp);
  if (pattern == "array") return own(given.is(kArray), given.is(kVoid), Type::Array(kVoid));
  if (pattern == "map") return own(given.is(kMap), given.is(kVoid), Type::Map(kVoid, kVoid));
  const Type target = Resolve(pattern, letters);
  return own(given == target, IsLetter(pattern) || CanCastImplicitly(given, target), target);
}

}  // namespace

Signature::Signature(std::string_view text) : result_(text.substr(text.rfind("-> ") + 3)) {
  for (std::string_view rest = Trim(text.substr(0, text.rfind("-> "))); !rest.empty();) {
    std::string_view parameter = rest.substr(0, rest.find(", "));
    rest.remove_prefix(std::min(parameter.size() + 2, rest.size()));
    if ((last_repeats_ = parameter.ends_with("..."))) parameter.remove_suffix(3);
    const size_t equals = parameter.find('=');
    parameters_.push_back(
        {parameter.substr(0, equals), equals == text.npos ? "" : parameter.substr(equals + 1)});
  }
}

bool Signature::TakesCount(size_t count) const {
  const auto required = [](const Parameter& parameter) { return parameter.default_value.empty(); };
  return count + last_repeats_ >= std::ranges::count_if(parameters_, required) &&
         (last_repeats_ || count <= parameters_.size());
}

bool Signature::Apply(Call& call, bool with_casts) const {
  if (!TakesCount(call.args.size())) return false;
  Exprs args = call.args;
  while (args.size() + last_repeats_ < parameters_.size()) {
    args.push_back(BindExpr(*sql::ParseExpression(parameters_[args.size()].default_value).expr,
                            {call.scope.environment}));
  }
  const auto pattern = [&](size_t i) {
    return parameters_[std::min(i, parameters_.size() - 1)].type;
  };
  Letters letters;
  for (size_t i = 0; i < args.size(); ++i) {
    if ((pattern(i) == "lambda") != (args[i] == nullptr)) return false;
    if (args[i] && !Collect(pattern(i), args[i]->type, letters, call.function)) return false;
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (!args[i]) continue;
    const Type& given = args[i]->type;
    const std::optional<Type> target = TargetOf(pattern(i), given, letters);
    if (!target ||
        (!with_casts && i < call.args.size() && *target != given && !IsLetter(pattern(i))))
      return false;
    args[i] = call.CastTo(args[i], *target);
  }
  if (result_ != "?")
    call.result = result_[0] == '$' ? args[result_[1] - '0']->type : Resolve(result_, letters);
  call.args = std::move(args);
  return true;
}

}  // namespace silt
