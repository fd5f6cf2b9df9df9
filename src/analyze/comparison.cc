#include "analyze/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "functions/cast_value.h"

namespace silt {
namespace {

using enum TypeKind;

// Whether distinct values stay distinct, and in order, when cast.
bool WidensExactly(const Type& from, const Type& to) {
  if (from.is(kDate)) return to.is_timestamp();
  if (to.is_floating())
    return to.is(kDouble) && (from.is(kFloat) || (from.is_integral() && !from.is(kLong)));
  return from.is_numeric() && to.is_numeric() && CanUpcast(from, to);
}

ExprPtr NarrowExactly(const Expr& literal, const Type& to, const TimeZone& zone) {
  if (!literal.is_literal()) return nullptr;
  if (literal.is_null()) return NullOf(to);
  const std::optional<Value> narrow = CastValue(ViewOf(literal.value), literal.type, to, zone);
  if (!narrow || IsNull(*narrow)) return nullptr;
  const std::optional<Value> back = CastValue(ViewOf(*narrow), to, literal.type, zone);
  return back && CompareValues(*back, literal.value) == 0 ? Literal(*narrow, to) : nullptr;
}

void PadCharValues(Exprs& values) {
  int length = 0;
  for (const ExprPtr& value : values) length = std::max(length, value->char_length);
  if (length == 0) return;
  for (const ExprPtr& value : values) {
    if (const auto* text = std::get_if<std::string>(&value->value)) {
      length = std::max(length, static_cast<int>(CountCharacters(*text)));
    }
  }
  for (ExprPtr& value : values) {
    const bool padded = value->char_length > 0 || (value->is_literal() && value->type.is(kString));
    if (padded && value->char_length != length) value = PadToLength(value, length);
  }
}

// Struct fields meet by position, whatever their names.
ExprPtr RenameLike(const ExprPtr& value, const Type& model) {
  const Type& type = value->type;
  if (!type.is(kStruct) || !model.is(kStruct) || type.fields().size() != model.fields().size())
    return value;
  if (FieldNames(type.fields()) == FieldNames(model.fields())) return value;
  return MapChildren(value, model, [&](const ExprPtr& child, size_t i) {
    return RenameLike(child, model.fields()[i].type);
  });
}

ExprPtr Plain(const std::string& symbol, Exprs operands) {
  const std::string sql = symbol == "<=>" ? "$0 IS NOT DISTINCT FROM $1" : "$0 " + symbol + " $1";
  return Sql(sql, std::move(operands), kBoolean, symbol);
}

// CAST(timestamp AS DATE) against a date, as a range of the timestamp itself.
ExprPtr CompareDayOfTimestamp(const std::string& symbol, const Expr& day, const Expr& date,
                              const TimeZone& zone) {
  if (day.name != "cast" || !day.type.is(kDate) || !day.args[0]->type.is_timestamp())
    return nullptr;
  if (!date.is_literal() || date.is_null() || symbol == "<=>") return nullptr;
  const ExprPtr& timestamp = day.args[0];
  const auto midnight = [&](const char* op, int64_t days_later) {
    return Plain(op, {timestamp, Cast(Literal(std::get<int64_t>(date.value) + days_later, kDate),
                                      timestamp->type, {zone})});
  };
  if (symbol == "<" || symbol == "<=") return midnight("<", symbol == "<=");
  if (symbol == ">" || symbol == ">=") return midnight(">=", symbol == ">");
  const ExprPtr within = And({midnight(">=", 0), midnight("<", 1)});
  return symbol == "=" ? within : Not(within);
}

}  // namespace

Exprs UnifyForComparison(Exprs values, std::string_view what, const TimeZone& zone) {
  PadCharValues(values);
  for (ExprPtr& value : values) value = RenameLike(value, values[0]->type);
  const auto subject = std::ranges::find_if_not(values, &Expr::is_literal);
  Exprs unified = Unify(values, what, zone);
  RequireOrderable(unified[0]->type, what);
  if (subject == values.end() || (*subject)->type == unified[0]->type) return unified;
  if (!WidensExactly((*subject)->type, unified[0]->type)) return unified;
  Exprs narrowed;
  for (size_t i = 0; i < values.size(); ++i) {
    narrowed.push_back(values[i] == *subject ? *subject
                                             : NarrowExactly(*unified[i], (*subject)->type, zone));
    if (!narrowed.back()) return unified;
  }
  return narrowed;
}

ExprPtr Compare(const std::string& symbol, ExprPtr left, ExprPtr right, const TimeZone& zone) {
  Exprs operands = UnifyForComparison({std::move(left), std::move(right)}, symbol, zone);
  if (ExprPtr range = CompareDayOfTimestamp(symbol, *operands[0], *operands[1], zone)) return range;
  return Plain(symbol, std::move(operands));
}

void RequireNoVariant(const Type& type, std::string_view what, const char* error_class) {
  if (!type.Contains(TypeKind::kVariant)) return;
  throw Error(error_class, fmt::format("VARIANT values cannot be compared, which {} needs.", what),
              "Cast them first, as in v:name::string.");
}

void RequireOrderable(const Type& type, std::string_view what) {
  RequireNoVariant(type, what);
  if (IsOrderable(type)) return;
  throw Error("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
              fmt::format("{} has no order, which {} needs.", type.ToSql(), what),
              "Use array_sort(map_entries(...)) in place of a map.");
}

ExprPtr PadToLength(const ExprPtr& text, int length) {
  Kernel pad = Scalar([](std::string_view value, int64_t characters) {
    const int64_t missing = characters - static_cast<int64_t>(CountCharacters(value));
    return std::string(value).append(std::max<int64_t>(missing, 0), ' ');
  });
  return CallKernel("pad", std::move(pad), {text, IntLiteral(length)}, kString);
}

}  // namespace silt
