#include <fmt/format.h>

#include "analyze/bind_expr.h"
#include "analyze/comparison.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "base/text.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr CheckedStruct(Exprs values, const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || IndexIgnoreCase(names, names[i]) != i) {
      throw Error("UNSUPPORTED_FEATURE",
                  fmt::format("A struct's fields need distinct names, unlike '{}'.", names[i]),
                  "Name them with AS.");
    }
  }
  return MakeStruct(std::move(values), names);
}

ExprPtr BindStruct(Call& call) {
  using Syntax = sql::Expr::Kind;
  std::vector<std::string> names;
  for (const sql::ExprPtr& arg : call.syntax->args) {
    if (arg->kind == Syntax::kStar) {
      for (const NamedExpr& column : ExpandStar(*arg, call.scope)) names.push_back(column.name);
    } else {
      const bool has_name = arg->kind == Syntax::kName || arg->kind == Syntax::kField ||
                            arg->kind == Syntax::kNamedArgument;
      names.push_back(has_name ? arg->name.back() : fmt::format("col{}", names.size() + 1));
    }
  }
  return CheckedStruct(call.args, names);
}

// The arguments at `first`, `first` + 2 and so on.
Exprs EveryOther(const Call& call, size_t first) {
  if (call.args.size() % 2 == 1)
    throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                fmt::format("{} takes its arguments in pairs.", call.function));
  Exprs picked;
  for (size_t i = first; i < call.args.size(); i += 2) picked.push_back(call.args[i]);
  return picked;
}

ExprPtr BindNamedStruct(Call& call) {
  std::vector<std::string> names;
  for (size_t i = 0; i < call.args.size(); i += 2) {
    const Value name = call.type(i).is(kString) ? call.Constant(i) : Value();
    if (IsNull(name)) throw call.Mismatch("a constant string as each name");
    names.push_back(std::get<std::string>(name));
  }
  return CheckedStruct(EveryOther(call, 1), names);
}

ExprPtr BindMapOfArrays(Call& call) {
  RequireOrderable(call.type(0), "a map's key");
  return MakeMap(call.args[0], call.args[1]);
}

ExprPtr BindFromEntries(Call& call) {
  const Type& entry = call.type(0).element();
  if (!entry.is(kStruct) || entry.fields().size() != 2)
    throw call.Mismatch("an array of structs with two fields");
  const auto side = [&](size_t i) {
    return Transform(call.args[0], [&](const ExprPtr& element) { return GetField(element, i); });
  };
  return Case({Sql("list_count($0) = len($0)", call.args, kBoolean), MakeMap(side(0), side(1))});
}

ExprPtr BindMapConcat(Call& call) {
  Exprs entries;
  for (const ExprPtr& map : call.args) entries.push_back(MapEntries(map));
  return call.Invoke("map_from_entries", {Concat(std::move(entries))});
}

ExprPtr BindFieldByName(Call& call) {
  const Value name = call.Constant(1);
  const bool has_fields = call.type(0).is(kStruct) || call.type(0).is(kArray);
  if (!has_fields)
    throw Error("INVALID_EXTRACT_BASE_FIELD_TYPE",
                fmt::format("{} has no elements or fields.", call.type(0).ToSql()));
  if (IsNull(name)) throw call.Mismatch("a field's name");
  return AccessField(call.args[0], std::get<std::string>(name));
}

}  // namespace

std::vector<Function> MapFunctions() {
  return {
      {"struct", "any, any... -> ?", BindStruct},
      {"named_struct", "any, any, any... -> ?", BindNamedStruct},
      {"map", "any... -> ?",
       +[](Call& call) {
         return call.Invoke("map_from_arrays", {call.Invoke("array", EveryOther(call, 0)),
                                                call.Invoke("array", EveryOther(call, 1))});
       }},
      {"[] element_at try_element_at", "map<K,V>, K -> V", EngineSql{"map_extract_value($0, $1)"}},
      {"[]", "any, string -> ?", BindFieldByName},
      {"size cardinality", "map -> int", EngineSql{"cardinality($0)"}},
      {"map_keys", "map -> ?", +[](Call& call) { return MapKeys(call.args[0]); }},
      {"map_values", "map -> ?", +[](Call& call) { return MapValues(call.args[0]); }},
      {"map_entries", "map -> ?", +[](Call& call) { return MapEntries(call.args[0]); }},
      {"map_contains_key", "map<K,V>, K -> boolean", Defined{"array_contains(map_keys(a), b)"}},
      {"map_from_arrays", "array, array -> ?", BindMapOfArrays},
      {"map_from_entries", "array -> ?", BindFromEntries},
      {"map_concat", "map<K,V>, map<K,V>... -> map<K,V>", BindMapConcat},
      {"str_to_map", "string, string=',', string=':' -> map<string,string>",
       Defined{"map_from_entries(transform(split(a, b), pair -> struct(split(pair, c, 2)[0], "
               "get(split(pair, c, 2), 1))))"}},
  };
}

}  // namespace silt
