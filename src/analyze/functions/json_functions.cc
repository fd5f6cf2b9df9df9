#include <fmt/format.h>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "analyze/variant.h"
#include "base/json_writer.h"
#include "functions/json_text.h"
#include "sql/parser.h"

// Nested values are taken apart, or put together, one level at a time by the engine's own
// functions.
namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

ExprPtr ToJson(const ExprPtr& value, const TimeZone& zone) {
  const Type& type = value->type;
  const auto or_null = [&](const ExprPtr& child) {
    return Coalesce({ToJson(child, zone), TextLiteral("null")});
  };
  const auto enclosed = [](const char* open, const ExprPtr& items, const char* close) {
    return Concat({TextLiteral(open), JoinStrings(items, TextLiteral(",")), TextLiteral(close)});
  };
  if (type.is(kArray)) return enclosed("[", Transform(value, or_null), "]");
  if (type.is(kMap)) {
    return enclosed(
        "{",
        Transform(MapEntries(value),
                  [&](const ExprPtr& entry) {
                    return Concat({ToJson(Cast(GetField(entry, 0), kString, {zone}), zone),
                                   TextLiteral(":"), or_null(GetField(entry, 1))});
                  }),
        "}");
  }
  if (type.is(kVariant)) return JsonOfVariant(value, zone);
  if (!type.is(kStruct))
    return CallKernel(
        "json", Scalar([](const Row& row) { return ValueToJson(row[0], row.type(0), row.zone()); }),
        {value}, kString, zone);
  // A NULL field makes its member NULL, and so is left out.
  Exprs members;
  for (const Field& field : type.fields())
    members.push_back(Concat({TextLiteral(JsonString(field.name) + ":"),
                              ToJson(GetField(value, members.size()), zone)}));
  return NullWhereNull(value, enclosed("{", MakeArray(std::move(members), kString), "}"));
}

ExprPtr StartsWith(const ExprPtr& json, const char* bracket) {
  return Sql("prefix($0, $1)", {json, TextLiteral(bracket)}, kBoolean);
}

void Elements(const Row& row, std::vector<Value>& out) {
  for (std::string& element : JsonElements(row.Text(0)).value_or(std::vector<std::string>()))
    out.emplace_back(std::move(element));
}

// Of several members with one name, the last counts.
template <int kSide>
void Members(const Row& row, std::vector<Value>& out) {
  std::map<std::string, size_t> positions;
  for (auto& member :
       JsonMembers(row.Text(0)).value_or(std::vector<std::pair<std::string, std::string>>())) {
    const auto [position, is_new] = positions.emplace(member.first, out.size());
    (is_new ? out.emplace_back() : out[position->second]) = std::move(std::get<kSide>(member));
  }
}

ExprPtr Parts(const char* name, void (*kernel)(const Row&, std::vector<Value>&),
              const ExprPtr& json, const char* bracket) {
  return Case({StartsWith(json, bracket),
               CallKernel(name, {.array = kernel}, {json}, Type::Array(kString))});
}

ExprPtr Checked(const ExprPtr& text) {
  return CallKernel("checked_json", Scalar([](Text json) { return CheckedJson(json); }), {text},
                    kString);
}

ExprPtr FromJson(const ExprPtr& json, const Type& type, const TimeZone& zone);

ExprPtr StructFromJson(const ExprPtr& json, const Type& type, const TimeZone& zone) {
  const ExprPtr members = MakeMap(Parts("json_keys", Members<0>, json, "{"),
                                  Parts("json_values", Members<1>, json, "{"));
  return Shared(members, [&](const ExprPtr& object) {
    Exprs fields;
    for (const Field& field : type.fields())
      fields.push_back(FromJson(AccessField(object, field.name), field.type, zone));
    return MakeStruct(std::move(fields), FieldNames(type.fields()));
  });
}

ExprPtr FromJson(const ExprPtr& json, const Type& type, const TimeZone& zone) {
  const auto each = [&](const ExprPtr& parts, const Type& part_type) {
    return Transform(parts, [&](const ExprPtr& part) { return FromJson(part, part_type, zone); });
  };
  if (type.is(kArray)) return each(Parts("json_elements", Elements, json, "["), type.element());
  if (type.is(kStruct)) return Case({StartsWith(json, "{"), StructFromJson(json, type, zone)});
  if (type.is(kVariant)) return ParseJson(json, /*lenient=*/true);
  if (type.is(kMap) && !type.key().is(kString)) {
    throw Error("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                fmt::format("from_json cannot make a {}.", type.ToSql()));
  }
  if (type.is(kMap))
    return MakeMap(Parts("json_keys", Members<0>, json, "{"),
                   each(Parts("json_values", Members<1>, json, "{"), type.value()));
  return CallKernel("json_value", Scalar([](Text text, const Row& row) {
                      return JsonToValue(text, row.result_type(), row.zone());
                    }),
                    {json}, type, zone);
}

// Malformed text gives a struct of NULLs, as in Spark's permissive mode.
ExprPtr BindFromJson(Call& call) {
  const Value schema = call.Constant(1);
  const Type type =
      IsNull(schema) ? Type() : WithoutLengths(sql::ParseType(std::get<std::string>(schema)));
  if (!type.is_nested())
    throw Error("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                "from_json makes a struct, an array or a map.");
  if (!type.is(kStruct)) return FromJson(Checked(call.args[0]), type, call.zone());
  return Case({Sql("trim($0) <> ''", {call.args[0]}, kBoolean),
               StructFromJson(Checked(call.args[0]), type, call.zone())});
}

template <bool kLenient>
ExprPtr BindVariantGet(Call& call) {
  const Value name = call.Constant(2);
  const Type type =
      IsNull(name) ? Type() : WithoutLengths(sql::ParseType(std::get<std::string>(name)));
  if (!CanCast(kVariant, type)) {
    throw Error("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
                fmt::format("Cannot cast VARIANT to {}.", type.ToSql()));
  }
  return VariantGet(call.args[0], call.args[1], type, {call.zone(), kLenient});
}

}  // namespace

std::vector<Function> JsonFunctions() {
  return {
      {"get_json_object", "string, string -> string",
       Scalar([](Text json, Text path) { return GetJsonObject(json, path); })},
      // For the colon operator.
      {"get_json_object", "variant, string -> variant", Defined{"variant_get(a, b)"}},
      {"parse_json", "string -> variant",
       +[](Call& call) { return ParseJson(call.args[0], /*lenient=*/false); }},
      {"try_parse_json", "string -> variant",
       +[](Call& call) { return ParseJson(call.args[0], /*lenient=*/true); }},
      {"variant_get", "variant, string, string='variant' -> ?", BindVariantGet<false>},
      {"try_variant_get", "variant, string, string='variant' -> ?", BindVariantGet<true>},
      {"is_variant_null", "variant -> boolean",
       +[](Call& call) { return IsVariantNull(call.args[0]); }},
      {"json_array_length", "string -> int",
       +[](Call& call) {
         return call.Invoke("size", {Parts("json_elements", Elements, Checked(call.args[0]), "[")});
       }},
      {"json_object_keys", "string -> array<string>",
       +[](Call& call) { return Parts("json_keys", Members<0>, Checked(call.args[0]), "{"); }},
      {"from_json", "string, string -> ?", BindFromJson},
      {"to_json", "any -> string",
       +[](Call& call) {
         if (!call.type(0).is_nested() && !call.type(0).is(kVariant))
           throw call.Mismatch("a struct, an array, a map or a variant");
         return ToJson(call.args[0], call.zone());
       }},
      {"_iso_text", "datetime -> string", Scalar([](int64_t timestamp, const Row& row) {
         return IsoText(timestamp, row.type(0), row.zone());
       })},
  };
}

}  // namespace silt
