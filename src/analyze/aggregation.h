#pragma once

#include <optional>
#include <vector>

#include "analyze/plan.h"

namespace silt {

// What a query groups by.
struct Grouping {
  Exprs keys;
  // Indices of keys. Empty for a plain GROUP BY.
  std::vector<std::vector<size_t>> sets;

  std::optional<size_t> IndexOf(const Expr& expr) const;
  // The index of `key`, which is appended if it is new.
  size_t Add(const ExprPtr& key);
  // Pairs each set so far with each of `alternatives`.
  void CombineSets(const std::vector<std::vector<size_t>>& alternatives);
};

// Aggregates `input`, and rewrites `exprs` to use the result's columns. Throws if one needs a
// column that is neither grouped nor aggregated.
PlanPtr ApplyAggregation(const Relation& input, const Grouping& grouping,
                         const std::vector<ExprPtr*>& exprs);

}  // namespace silt
