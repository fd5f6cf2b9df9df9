#include "analyze/coercion.h"

#include <algorithm>

#include "base/decimal.h"
#include "base/text.h"

namespace silt {
namespace {

using enum TypeKind;

bool IsAtomic(const Type& type) { return !type.is_nested() && !type.is(kVariant); }

Type WiderNumber(const Type& a, const Type& b) {
  if (a.is_floating() || b.is_floating()) return kDouble;
  if (a.is_integral() && b.is_integral()) return std::max(a.kind(), b.kind());
  const Type x = AsDecimal(a);
  const Type y = AsDecimal(b);
  const int whole_digits = std::max(x.precision() - x.scale(), y.precision() - y.scale());
  const int scale = std::min(std::max(x.scale(), y.scale()), kMaxDecimalPrecision - whole_digits);
  return Type::Decimal(whole_digits + scale, scale);
}

std::optional<Type> PromoteString(const Type& other) {
  if (other.is_integral()) return kLong;
  if (other.is_numeric()) return kDouble;
  if (IsAtomic(other) && !other.is_interval()) return other;
  return std::nullopt;
}

std::optional<Type> WiderNested(const Type& a, const Type& b, bool promote_strings) {
  if (a.fields().size() != b.fields().size()) return std::nullopt;
  Schema fields;
  for (size_t i = 0; i < a.fields().size(); ++i) {
    const Field& left = a.fields()[i];
    const std::optional<Type> wider = WiderType(left.type, b.fields()[i].type, promote_strings);
    if (!wider || !EqualsIgnoreCase(left.name, b.fields()[i].name)) return std::nullopt;
    fields.push_back({left.name, *wider, !a.is(kMap) || i > 0});
  }
  return a.WithFields(std::move(fields));
}

bool AllChildren(const Type& from, const Type& to, bool (*test)(const Type&, const Type&)) {
  return from.kind() == to.kind() &&
         std::ranges::equal(from.fields(), to.fields(), test, &Field::type, &Field::type);
}

}  // namespace

std::optional<Type> WiderType(const Type& a, const Type& b, bool promote_strings) {
  if (a == b || b.is(kVoid)) return a;
  if (a.is(kVoid)) return b;
  if (a.is_numeric() && b.is_numeric()) return WiderNumber(a, b);
  if (a.is_datetime() && b.is_datetime())
    return a.is(kTimestamp) || b.is(kTimestamp) ? kTimestamp : kTimestampNtz;
  if (a.kind() == b.kind() && a.is_nested()) return WiderNested(a, b, promote_strings);
  if (a.kind() == b.kind() && a.is_interval()) {
    return Type::Interval(std::min(a.first_unit(), b.first_unit()),
                          std::max(a.last_unit(), b.last_unit()));
  }
  if (promote_strings && (a.is(kString) || b.is(kString)))
    return PromoteString(a.is(kString) ? b : a);
  return std::nullopt;
}

bool CanCast(const Type& from, const Type& to) {
  if (from == to || from.is(kVoid)) return true;
  if (to.is(kString)) return true;
  if (to.is(kVariant)) return IsAtomic(from) && !from.is_interval();
  if (from.is(kVariant)) {
    return !to.is(kVoid) && !to.is_interval() && (!to.is(kMap) || to.key().is(kString)) &&
           std::ranges::all_of(to.fields(),
                               [&](const Field& field) { return CanCast(from, field.type); });
  }
  if (!IsAtomic(from) || !IsAtomic(to)) return AllChildren(from, to, CanCast);
  if (from.is(kString)) return !to.is(kVoid);
  const auto converts = [](const Type& a, const Type& b) {
    if (a.is_numeric() && (b.is_numeric() || b.is(kBoolean) || b.is(kTimestamp))) return true;
    if (a.is_interval()) return b.kind() == a.kind() || b.is_integral() || b.is(kDecimal);
    return a.is_datetime() && b.is_datetime();
  };
  return converts(from, to) || converts(to, from);
}

bool CanCastImplicitly(const Type& from, const Type& to) {
  if (from == to || from.is(kVoid)) return true;
  if (!IsAtomic(from) || !IsAtomic(to)) return AllChildren(from, to, CanCastImplicitly);
  return from.is(kString) || to.is(kString) || (from.is_numeric() && to.is_numeric()) ||
         (from.is_datetime() && to.is_datetime()) ||
         (from.is_interval() && from.kind() == to.kind());
}

bool CanUpcast(const Type& from, const Type& to) {
  if (from == to || from.is(kVoid) || (to.is(kString) && IsAtomic(from))) return true;
  if (from.is_datetime()) return to.is_timestamp();
  if (!from.is_numeric() || !to.is_numeric()) return false;
  if (from.is_floating() || to.is_floating()) return !from.is(kDecimal) && from.kind() < to.kind();
  if (from.is_integral() && to.is_integral()) return from.kind() < to.kind();
  const Type source = AsDecimal(from);
  const Type target = AsDecimal(to);
  // An integral type holds only some numbers of its greatest length.
  const int whole_digits = target.precision() - target.scale() - to.is_integral() - to.is(kLong);
  return source.scale() <= target.scale() && source.precision() - source.scale() <= whole_digits;
}

Type AsDecimal(const Type& type) {
  switch (type.kind()) {
    case kByte:
      return Type::Decimal(3, 0);
    case kShort:
      return Type::Decimal(5, 0);
    case kInteger:
      return Type::Decimal(10, 0);
    case kLong:
      return Type::Decimal(20, 0);
    default:
      return type;
  }
}

Type AdjustedDecimal(int precision, int scale) {
  constexpr int kMinAdjustedScale = 6;
  if (precision <= kMaxDecimalPrecision) return Type::Decimal(precision, scale);
  return Type::Decimal(kMaxDecimalPrecision, std::max(kMaxDecimalPrecision - (precision - scale),
                                                      std::min(scale, kMinAdjustedScale)));
}

bool IsOrderable(const Type& type) { return !type.Contains(kMap) && !type.Contains(kVariant); }

Type WithoutLengths(const Type& type) {
  if (!type.is_nested()) return type.is(kString) ? kString : type;
  Schema fields = type.fields();
  for (Field& field : fields) field.type = WithoutLengths(field.type);
  return type.WithFields(std::move(fields));
}

}  // namespace silt
