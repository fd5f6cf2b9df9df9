#pragma once

#include <string>
#include <vector>

#include "schema/type.h"
#include "schema/value.h"

namespace silt {

enum class Comparison { kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual };

// The comparison that holds with the operands swapped.
Comparison Mirror(Comparison comparison);

// As much of a SQL condition as file statistics can judge, in three-valued logic. Columns are
// logical paths, and each value has the form of its column's own type. Whatever cannot be
// expressed is Unknown, which is safe anywhere in the tree.
struct Predicate {
  enum class Kind { kUnknown, kConstant, kAnd, kOr, kNot, kCompare, kIn, kIsNull, kStartsWith };

  static Predicate Unknown() { return {}; }
  // TRUE, FALSE or NULL.
  static Predicate Constant(Value truth) {
    return {.kind = Kind::kConstant, .values = {std::move(truth)}};
  }
  static Predicate And(std::vector<Predicate> terms) {
    return {.kind = Kind::kAnd, .children = std::move(terms)};
  }
  static Predicate Or(std::vector<Predicate> terms) {
    return {.kind = Kind::kOr, .children = std::move(terms)};
  }
  static Predicate Not(Predicate term);
  static Predicate Compare(ColumnPath column, Comparison comparison, Value value);
  // column <=> value
  static Predicate NullSafeEqual(ColumnPath column, Value value);
  static Predicate In(ColumnPath column, std::vector<Value> values);
  static Predicate IsNull(ColumnPath column) {
    return {.kind = Kind::kIsNull, .column = std::move(column)};
  }
  static Predicate StartsWith(ColumnPath column, std::string prefix);

  bool HasUnknown() const;

  Kind kind = Kind::kUnknown;
  ColumnPath column;
  Comparison comparison = Comparison::kEqual;
  // Sorted for kIn.
  std::vector<Value> values;
  std::vector<Predicate> children;
};

}  // namespace silt
