#include "analyze/bind_select.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyze/aggregation.h"
#include "analyze/bind_expr.h"
#include "analyze/bind_from.h"
#include "analyze/cast.h"
#include "analyze/comparison.h"
#include "analyze/generator.h"
#include "base/text.h"

namespace silt {
namespace {

using Syntax = sql::Expr::Kind;

// The select item that a bare number in `clause` points at.
ExprPtr ByOrdinal(const sql::Expr& expr, std::span<const NamedExpr> items,
                  std::string_view clause) {
  if (expr.kind != Syntax::kLiteral || !expr.literal.type.is(TypeKind::kInteger) ||
      IsNull(expr.literal.value))
    return nullptr;
  const int64_t ordinal = std::get<int64_t>(expr.literal.value);
  if (ordinal >= 1 && ordinal <= std::ssize(items)) return items[ordinal - 1].expr;
  throw Error(
      ReplaceAll(clause, " ", "_") + "_POS_OUT_OF_RANGE",
      fmt::format("{} {} is not among the {} selected columns.", clause, ordinal, items.size()), {},
      expr.position);
}

std::vector<SortKey> BindSortKeys(const sql::Query& query, std::span<const NamedExpr> items,
                                  const Scope& scope) {
  std::vector<SortKey> keys;
  for (const sql::SortItem& item : query.order_by) {
    const sql::Expr& expr = *item.expr;
    if (expr.kind == Syntax::kName && EqualsIgnoreCase(ToString(expr.name), "all") &&
        !scope.Find(expr.name)) {
      for (const NamedExpr& column : items)
        keys.push_back({column.expr, item.ascending, item.nulls_first});
      continue;
    }
    const ExprPtr selected = ByOrdinal(expr, items, "ORDER BY");
    keys.push_back({selected ? selected : BindExpr(expr, scope), item.ascending, item.nulls_first});
  }
  for (const SortKey& key : keys) RequireOrderable(key.expr->type, "ORDER BY");
  return keys;
}

std::optional<int64_t> BindRowCount(const sql::ExprPtr& count, const Scope& outer,
                                    std::string_view clause) {
  if (!count) return std::nullopt;
  const ExprPtr bound = BindExpr(*count, {outer.environment});
  const bool valid = bound->is_constant() && bound->type.is_integral();
  const Value value =
      valid ? ConstantValue(bound, TypeKind::kLong, outer.environment, clause) : Value();
  if (!IsNull(value) && std::get<int64_t>(value) >= 0) return std::get<int64_t>(value);
  throw Error("INVALID_LIMIT_LIKE_EXPRESSION",
              fmt::format("{} needs a constant whole number that is not negative.", clause), {},
              count->position);
}

// `keys` are columns of `plan`.
PlanPtr Order(const PlanPtr& plan, std::vector<SortKey> keys, const sql::Query& query,
              const Scope& outer) {
  if (keys.empty() && !query.limit && !query.offset) return plan;
  Plan::Order order{std::move(keys), BindRowCount(query.limit, outer, "LIMIT"),
                    BindRowCount(query.offset, outer, "OFFSET").value_or(0)};
  return Share({std::move(order), {plan}, plan->output});
}

bool MentionsOtherColumns(const Expr& expr, const Exprs& columns) {
  if (expr.kind == Expr::Kind::kColumn)
    return std::ranges::none_of(columns, [&](const ExprPtr& c) { return c->id == expr.id; });
  return std::ranges::any_of(
      expr.args, [&](const ExprPtr& arg) { return MentionsOtherColumns(*arg, columns); });
}

Relation BindInput(const sql::Select& select, const sql::Query& query, Scope outer) {
  std::vector<sql::Name> names;
  for (const sql::SelectItem& item : select.items) sql::CollectNames(*item.expr, names);
  for (const sql::SortItem& item : query.order_by) sql::CollectNames(*item.expr, names);
  for (const sql::ExprPtr& clause : {select.where, select.having, select.qualify}) {
    if (clause) sql::CollectNames(*clause, names);
  }
  for (const sql::GroupingSets& sets : select.group_by) {
    for (const sql::ExprPtr& key : std::views::join(sets)) sql::CollectNames(*key, names);
  }
  outer.wants_metadata = std::ranges::any_of(names, [](const sql::Name& name) {
    return IndexIgnoreCase(name, kMetadataColumn).has_value();
  });
  return BindFrom(*select.from, outer);
}

// Binds the clauses against the input's columns, then stacks the operators in SQL's order. Each
// operator replaces the parts that it computes by its columns, in all the clauses still to come.
class SelectBinder {
 public:
  SelectBinder(const sql::Select& select, const sql::Query& query, const Scope& outer)
      : select_(select),
        query_(query),
        outer_(outer),
        input_(select.from ? BindInput(select, query, outer) : Relation{OneRow()}),
        scope_(outer.Nested(input_.columns)),
        plan_(input_.plan) {
    scope_.windows = select.windows;
  }

  Relation Bind(const DefaultProvider& defaults) {
    if (select_.where) plan_ = Filter(plan_, BindCondition(*select_.where, scope_, "WHERE"));
    for (const sql::SelectItem& item : select_.items) AddItem(item, defaults);
    if (items_.empty())
      throw Error("UNSUPPORTED_FEATURE", "A query must select at least one column.");
    BindLaterClauses();
    Group();
    if (having_) plan_ = Filter(plan_, std::exchange(having_, nullptr));
    Compute([](const Expr& expr) { return expr.kind == Expr::Kind::kWindow; });
    ComputeVolatileItems([&](const Expr& item) { return qualify_ || FeedsGenerator(item); });
    if (qualify_) plan_ = Filter(plan_, std::exchange(qualify_, nullptr));
    Compute([](const Expr& expr) { return expr.name == "generator"; });
    ComputeVolatileItems([](const Expr&) { return true; });
    if (select_.distinct) RemoveDuplicates();
    return SortAndProject();
  }

 private:
  // An alias is tried after the input's columns, but before those of an outer query.
  template <typename Bind>
  auto WithAliases(Bind bind) const {
    const Scope aliases = outer_.Nested(aliases_);
    Scope scope = scope_;
    scope.outer = &aliases;
    return bind(scope);
  }

  void AddItem(const sql::SelectItem& item, const DefaultProvider& defaults) {
    const sql::Expr& expr = *item.expr;
    std::vector<NamedExpr> added;
    if (expr.kind == Syntax::kStar) {
      added = ExpandStar(expr, scope_);
    } else if (IsGenerator(expr)) {
      if (std::exchange(has_generator_, true)) {
        throw Error("UNSUPPORTED_GENERATOR", "A select list can have only one generator.",
                    "Use LATERAL VIEW.", expr.position);
      }
      added = BindGenerator(expr, scope_, false);
    } else {
      const std::string name = item.aliases.empty() ? sql::DisplayName(expr) : item.aliases[0];
      const bool is_default = defaults && expr.kind == Syntax::kDefault;
      added = {{expr.kind == Syntax::kField ? expr.name[0] : name,
                is_default ? defaults(items_.size(), name) : WithAliases([&](const Scope& scope) {
                  return BindExpr(expr, scope);
                })}};
      Forbid(*added[0].expr, has_generator_ ? 0 : kHasGenerator, "an expression", expr.position);
    }
    added = WithPosition(expr.position,
                         [&] { return RenameColumns({nullptr, added}, item.aliases).columns; });
    for (const NamedExpr& column : added) {
      items_.push_back({column.name, column.expr});
      if (!item.aliases.empty()) aliases_.push_back(items_.back());
    }
  }

  void BindLaterClauses() {
    Scope output_first = scope_.Nested(items_);
    output_first.in_aggregates = &scope_;
    keys_ = BindSortKeys(query_, items_, output_first);
    WithAliases([&](const Scope& scope) {
      grouping_ = BindGrouping(scope);
      if (select_.qualify) qualify_ = AsCondition(BindExpr(*select_.qualify, scope), "QUALIFY");
    });
    if (!select_.having) return;
    // HAVING sees a grouping column before an alias of the same name, and other columns last.
    std::vector<NamedExpr> grouped;
    std::ranges::copy_if(input_.columns, std::back_inserter(grouped), [&](const NamedExpr& column) {
      return grouping_.IndexOf(*column.expr).has_value();
    });
    Scope scope = output_first.Nested(grouped);
    scope.in_aggregates = &scope_;
    having_ = AsCondition(BindExpr(*select_.having, scope), "HAVING");
    Forbid(*having_, kHasWindow | kHasGenerator, "HAVING", select_.having->position);
  }

  Grouping BindGrouping(const Scope& scope) const {
    Grouping grouping;
    if (select_.group_by_all) {
      for (const NamedExpr& item : items_) {
        if (!item.expr->has(kHasAggregate | kHasWindow) && !item.expr->is_constant())
          grouping.Add(item.expr);
      }
    }
    for (const sql::GroupingSets& term : select_.group_by) {
      std::vector<std::vector<size_t>> alternatives;
      for (const std::vector<sql::ExprPtr>& set : term) {
        std::vector<size_t>& indices = alternatives.emplace_back();
        for (const sql::ExprPtr& expr : set) {
          ExprPtr key = ByOrdinal(*expr, items_, "GROUP BY");
          if (!key) key = BindExpr(*expr, scope);
          Forbid(*key, kHasAggregate | kHasWindow | kHasGenerator, "GROUP BY", expr->position);
          indices.push_back(grouping.Add(key));
        }
      }
      if (select_.has_grouping_sets) grouping.CombineSets(alternatives);
    }
    return grouping;
  }

  std::vector<ExprPtr*> Pending() {
    std::vector<ExprPtr*> pending;
    for (NamedExpr& item : items_) pending.push_back(&item.expr);
    for (SortKey& key : keys_) pending.push_back(&key.expr);
    if (having_) pending.push_back(&having_);
    if (qualify_) pending.push_back(&qualify_);
    return pending;
  }

  void Group() {
    const std::vector<ExprPtr*> pending = Pending();
    const bool aggregates = std::ranges::any_of(
        pending, [](const ExprPtr* expr) { return (*expr)->has(kHasAggregate); });
    if (aggregates || having_ || !grouping_.keys.empty() || !select_.group_by.empty()) {
      plan_ = ApplyAggregation({plan_, input_.columns}, grouping_, pending);
    }
  }

  // An item such as rand() must have one value per row, wherever its alias is used.
  void ComputeVolatileItems(const std::function<bool(const Expr&)>& is_due) {
    for (const NamedExpr& item : items_) {
      const ExprPtr value = item.expr;
      if (!value->has(kIsVolatile) || value->has(kHasGenerator) || !is_due(*value)) continue;
      Compute([&](const Expr& part) { return &part == value.get(); });
    }
  }

  bool FeedsGenerator(const Expr& value) const {
    return std::ranges::any_of(items_, [&](const NamedExpr& item) {
      return item.expr->has(kHasGenerator) && Mentions(*item.expr, value);
    });
  }

  // Moves the parts that `wanted` picks into columns of their own.
  void Compute(const std::function<bool(const Expr&)>& wanted) {
    Exprs parts;
    const auto index_of = [&](const ExprPtr& expr) {
      return std::ranges::find_if(parts,
                                  [&](const ExprPtr& part) { return SameExpr(*part, *expr); }) -
             parts.begin();
    };
    for (const ExprPtr* pending : Pending()) {
      Rewrite(*pending, [&](const ExprPtr& expr) -> ExprPtr {
        if (!wanted(*expr)) return nullptr;
        if (index_of(expr) == std::ssize(parts)) parts.push_back(expr);
        return expr;
      });
    }
    if (parts.empty()) return;
    const Exprs columns = Extend(plan_, parts);
    for (ExprPtr* pending : Pending()) {
      *pending = Rewrite(*pending, [&](const ExprPtr& expr) {
        return wanted(*expr) ? columns[index_of(expr)] : nullptr;
      });
    }
  }

  void RemoveDuplicates() {
    const Relation selected = Select(plan_, items_);
    for (SortKey& key : keys_) {
      key.expr = Rewrite(key.expr, [&](const ExprPtr& expr) -> ExprPtr {
        const auto item = std::ranges::find_if(
            items_, [&](const NamedExpr& i) { return SameExpr(*i.expr, *expr); });
        return item == items_.end() ? nullptr : selected.columns[item - items_.begin()].expr;
      });
      if (MentionsOtherColumns(*key.expr, selected.plan->output)) {
        throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    "With DISTINCT, ORDER BY can use only what is selected.");
      }
    }
    items_ = selected.columns;
    RequireNoVariant(Type::Struct(selected.schema()), "DISTINCT",
                     "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE");
    plan_ = Distinct(selected.plan);
  }

  Relation SortAndProject() {
    std::vector<NamedExpr> columns = items_;
    for (const SortKey& key : keys_) columns.push_back({"", key.expr});
    Relation result = Select(plan_, std::move(columns));
    for (size_t i = 0; i < keys_.size(); ++i)
      keys_[i].expr = result.columns[items_.size() + i].expr;
    result.columns.resize(items_.size());
    return Select(Order(result.plan, keys_, query_, outer_), std::move(result.columns));
  }

  const sql::Select& select_;
  const sql::Query& query_;
  const Scope& outer_;
  const Relation input_;
  Scope scope_;
  PlanPtr plan_;

  std::vector<NamedExpr> items_;
  std::vector<NamedExpr> aliases_;
  Grouping grouping_;
  ExprPtr having_;
  ExprPtr qualify_;
  std::vector<SortKey> keys_;
  bool has_generator_ = false;
};

}  // namespace

Relation BindSelect(const sql::Select& select, const sql::Query& query, const Scope& outer,
                    const DefaultProvider& defaults) {
  return SelectBinder(select, query, outer).Bind(defaults);
}

Relation OrderAndLimit(Relation body, const sql::Query& query, const Scope& outer) {
  std::vector<SortKey> keys = BindSortKeys(query, body.columns, outer.Nested(body.columns));
  for (SortKey& key : keys) {
    Forbid(*key.expr, kHasAggregate | kHasWindow | kHasGenerator, "this ORDER BY", query.position);
    key.expr = Extend(body.plan, {key.expr})[0];
  }
  return Select(Order(body.plan, std::move(keys), query, outer), std::move(body.columns));
}

}  // namespace silt
