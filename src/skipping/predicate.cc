#include "skipping/predicate.h"

#include <algorithm>

namespace silt {

Comparison Mirror(Comparison comparison) {
  using enum Comparison;
  switch (comparison) {
    case kLess:
      return kGreater;
    case kLessOrEqual:
      return kGreaterOrEqual;
    case kGreater:
      return kLess;
    case kGreaterOrEqual:
      return kLessOrEqual;
    default:
      return comparison;
  }
}

Predicate Predicate::Not(Predicate term) {
  using enum Comparison;
  if (term.kind != Kind::kCompare) return {.kind = Kind::kNot, .children = {std::move(term)}};
  constexpr Comparison kOpposites[] = {kNotEqual, kEqual,       kGreaterOrEqual,
                                       kGreater,  kLessOrEqual, kLess};
  term.comparison = kOpposites[static_cast<int>(term.comparison)];
  return term;
}

Predicate Predicate::Compare(ColumnPath column, Comparison comparison, Value value) {
  if (silt::IsNull(value)) return Constant({});
  return {Kind::kCompare, std::move(column), comparison, {std::move(value)}};
}

Predicate Predicate::NullSafeEqual(ColumnPath column, Value value) {
  if (silt::IsNull(value)) return IsNull(std::move(column));
  return And({Not(IsNull(column)), Compare(column, Comparison::kEqual, std::move(value))});
}

Predicate Predicate::In(ColumnPath column, std::vector<Value> values) {
  const bool has_null = std::erase_if(values, silt::IsNull) > 0;
  std::ranges::sort(values, [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; });
  Predicate in = {.kind = Kind::kIn, .column = std::move(column), .values = std::move(values)};
  return has_null ? Or({std::move(in), Constant({})}) : in;
}

Predicate Predicate::StartsWith(ColumnPath column, std::string prefix) {
  return {.kind = Kind::kStartsWith, .column = std::move(column), .values = {std::move(prefix)}};
}

bool Predicate::HasUnknown() const {
  return kind == Kind::kUnknown || std::ranges::any_of(children, &Predicate::HasUnknown);
}

}  // namespace silt
