#include "analyze/aggregation.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyze/comparison.h"
#include "analyze/operators.h"

namespace silt {
namespace {

constexpr size_t kMaxGroupingSets = 4096;

std::optional<size_t> IndexIn(const Exprs& exprs, const Expr& wanted) {
  const auto found =
      std::ranges::find_if(exprs, [&](const ExprPtr& expr) { return SameExpr(*expr, wanted); });
  return found == exprs.end() ? std::nullopt : std::optional<size_t>(found - exprs.begin());
}

// grouping and grouping_id name keys, which are columns by now.
ExprPtr BindToKeys(const Expr& call, const Grouping& grouping, const Exprs& key_columns) {
  if (grouping.sets.empty()) {
    throw Error("UNSUPPORTED_GROUPING_EXPRESSION",
                "grouping and grouping_id need ROLLUP, CUBE or GROUPING SETS.");
  }
  Expr bound = call;
  for (ExprPtr& arg : bound.args) {
    const std::optional<size_t> key = grouping.IndexOf(*arg);
    if (!key)
      throw Error("GROUPING_COLUMN_MISMATCH", "The argument of grouping is not a grouping key.");
    arg = key_columns[*key];
  }
  if (bound.args.empty()) bound.args = key_columns;
  return Finish(std::move(bound));
}

Error NotAggregated(const Relation& input, const Expr& column, bool has_keys) {
  const auto named = std::ranges::find_if(
      input.columns, [&](const NamedExpr& c) { return c.expr->id == column.id; });
  const std::string name =
      named == input.columns.end() ? "A column" : "The column " + ToString({named->name});
  return Error(has_keys ? "MISSING_AGGREGATION" : "MISSING_GROUP_BY",
               fmt::format("{} is neither grouped nor aggregated.", name),
               "Add it to GROUP BY, or wrap it in an aggregate such as any_value.");
}

}  // namespace

std::optional<size_t> Grouping::IndexOf(const Expr& expr) const { return IndexIn(keys, expr); }

size_t Grouping::Add(const ExprPtr& key) {
  if (const std::optional<size_t> index = IndexOf(*key)) return *index;
  RequireNoVariant(key->type, "GROUP BY", "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE");
  keys.push_back(key);
  return keys.size() - 1;
}

void Grouping::CombineSets(const std::vector<std::vector<size_t>>& alternatives) {
  if (sets.empty()) sets.emplace_back();
  if (sets.size() * alternatives.size() > kMaxGroupingSets) {
    throw Error("UNSUPPORTED_FEATURE",
                fmt::format("A query can have at most {} grouping sets.", kMaxGroupingSets));
  }
  for (const std::vector<size_t>& set : std::exchange(sets, {})) {
    for (const std::vector<size_t>& alternative : alternatives) {
      sets.push_back(set);
      sets.back().insert(sets.back().end(), alternative.begin(), alternative.end());
    }
  }
}

PlanPtr ApplyAggregation(const Relation& input, const Grouping& grouping,
                         const std::vector<ExprPtr*>& exprs) {
  // A key that is a column keeps its id, so that subqueries which mention it stay valid.
  PlanPtr plan = input.plan;
  Plan::Aggregate node;
  for (const ExprPtr& key : grouping.keys)
    node.keys.push_back(IndexIn(plan->output, *key) ? key : Extend(plan, {key})[0]);
  for (const std::vector<size_t>& set : grouping.sets) {
    Exprs& columns = node.grouping_sets.emplace_back();
    for (const size_t key : set) columns.push_back(node.keys[key]);
  }

  Exprs calls;
  for (const ExprPtr* expr : exprs) {
    Rewrite(*expr, [&](const ExprPtr& part) -> ExprPtr {
      if (part->kind != Expr::Kind::kAggregate) return nullptr;
      if (!IndexIn(calls, *part)) {
        calls.push_back(part);
        node.aggregates.push_back(part->name == "grouping" ? BindToKeys(*part, grouping, node.keys)
                                                           : part);
      }
      return part;
    });
  }
  if (node.keys.empty() && calls.empty()) node.aggregates.push_back(CountRowsAggregate());
  plan = Aggregate(plan, std::move(node));

  for (ExprPtr* expr : exprs) {
    *expr = Rewrite(*expr, [&](const ExprPtr& part) -> ExprPtr {
      if (part->is_constant() && grouping.sets.empty()) return part;
      if (part->kind == Expr::Kind::kAggregate)
        return plan->output[grouping.keys.size() + *IndexIn(calls, *part)];
      if (const std::optional<size_t> key =
              part->is_literal() && part != *expr ? std::nullopt : grouping.IndexOf(*part))
        return plan->output[*key];
      if (part->kind == Expr::Kind::kColumn && IndexIn(input.plan->output, *part))
        throw NotAggregated(input, *part, !grouping.keys.empty());
      return nullptr;
    });
  }
  return plan;
}

}  // namespace silt
