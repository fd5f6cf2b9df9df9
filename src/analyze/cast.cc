#include "analyze/cast.h"

#include <fmt/format.h>

#include "analyze/coercion.h"
#include "analyze/operators.h"
#include "analyze/variant.h"
#include "functions/cast_value.h"

namespace silt {
namespace {

using enum TypeKind;

// Whether the engine's own cast gives Spark's result. It is faster, and filters see through it.
bool EngineCastsAlike(const Type& from, const Type& to) {
  if (from.is_integral() && (to.is(kString) || to.is_floating())) return true;
  if (from.is(kDecimal) && to.is(kDouble)) return from.precision() <= kDigitsInDouble;
  if (from.is(kDate) && to.is(kTimestampNtz)) return true;
  return from.is_numeric() && to.is_numeric() && CanUpcast(from, to);
}

ExprPtr CastScalar(const ExprPtr& value, const Type& to, const CastOptions& options) {
  if (!value->is_literal() && EngineCastsAlike(value->type, to))
    return Sql("$0", {value}, to, "cast");
  Kernel kernel{[options](const Row& row) {
    std::optional<Value> cast = CastValue(row[0], row.type(0), row.result_type(), row.zone());
    if (cast) return *std::move(cast);
    if (options.lenient) return Value();
    const Error error =
        CastError(row[0], row.type(0), row.result_type(), row.zone(), options.column);
    throw options.hint.empty() ? error : Error(error.error_class(), error.message(), options.hint);
  }};
  kernel.is_monotonic = !options.lenient && value->type.is_datetime() && to.is_datetime();
  kernel.parses_whole_value =
      value->type.is(kString) && (to.is_integral() || to.is_datetime() ||
                                  (to.is(kDecimal) && to.precision() <= kDigitsInLong));
  return CallKernel(options.lenient ? "try_cast" : "cast", std::move(kernel), {value}, to,
                    options.zone);
}

ExprPtr NestedToString(const ExprPtr& value, const CastOptions& options) {
  const auto text = [&](const ExprPtr& child) {
    return Coalesce({Cast(child, kString, options), TextLiteral("null")});
  };
  const auto entry_text = [&](const ExprPtr& entry) {
    return Concat({text(GetField(entry, 0)), TextLiteral(" -> "), text(GetField(entry, 1))});
  };
  const ExprPtr comma = TextLiteral(", ");
  if (value->type.is(kArray))
    return Concat({TextLiteral("["), JoinStrings(Transform(value, text), comma), TextLiteral("]")});
  if (value->type.is(kMap)) {
    return Concat({TextLiteral("{"), JoinStrings(Transform(MapEntries(value), entry_text), comma),
                   TextLiteral("}")});
  }
  Exprs parts;
  for (size_t i = 0; i < value->type.fields().size(); ++i) {
    parts.insert(parts.end(), {i == 0 ? TextLiteral("{") : comma, text(GetField(value, i))});
  }
  parts.push_back(TextLiteral("}"));
  return NullWhereNull(value, Concat(std::move(parts)));
}

}  // namespace

ExprPtr Cast(const ExprPtr& value, const Type& to, const CastOptions& options) {
  const Type& from = value->type;
  if (from == to) return value;
  if (!CanCast(from, to)) {
    const std::string target = options.column.empty() ? "" : " for the column " + options.column;
    const bool counts_days =
        (from.is(kDate) && to.is_numeric()) || (from.is_numeric() && to.is(kDate));
    throw Error(counts_days ? "DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION"
                            : "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
                fmt::format("Cannot cast {} to {}{}.", from.ToSql(), to.ToSql(), target),
                counts_days       ? "unix_date and date_from_unix_date convert days since 1970."
                : to.is(kVariant) ? "Use parse_json(to_json(...))."
                                  : "Convert the value with a function that gives that type.");
  }
  if (from.is(kVoid) && value->has(kHasAggregate | kIsVolatile))
    return Sql("CASE WHEN $0 IS NULL THEN NULL END", {value}, to);
  if (from.is(kVoid) || value->is_null()) return NullOf(to);
  if (from.is(kVariant)) return VariantGet(value, nullptr, to, options);
  if (to.is(kVariant)) return CastToVariant(value);
  if (!from.is_nested()) return CastScalar(value, to, options);
  if (to.is(kString)) return NestedToString(value, options);
  return MapChildren(value, to, [&](const ExprPtr& child, size_t index) {
    return Cast(child, to.fields()[index].type, options);
  });
}

Type CommonType(const Exprs& values, std::string_view what) {
  Type common;
  for (const ExprPtr& value : values) {
    std::optional<Type> wider = WiderType(common, value->type);
    if (!wider) {
      throw Error("DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                  fmt::format("{} and {} have no common type, which {} needs.", common.ToSql(),
                              value->type.ToSql(), what),
                  "Cast one of them.");
    }
    common = *std::move(wider);
  }
  return common;
}

Exprs Unify(Exprs values, std::string_view what, const TimeZone& zone) {
  const Type common = CommonType(values, what);
  for (ExprPtr& value : values) value = Cast(value, common, {zone});
  return values;
}

ExprPtr AsCondition(const ExprPtr& value, std::string_view what) {
  if (CanCastImplicitly(value->type, kBoolean)) return Cast(value, kBoolean);
  throw Error("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
              fmt::format("{} needs a BOOLEAN, but this is {}.", what, value->type.ToSql()),
              "Compare the value with something.");
}

}  // namespace silt
