#pragma once

#include <vector>

#include "commands/set_items.h"

namespace silt {

// A MERGE's ON and WHEN clauses, bound to a target and a source.
class MergeClauses {
 public:
  using When = sql::MergeClause::When;
  using Action = sql::MergeClause::Action;

  struct Clause {
    When when;
    Action action;
    ExprPtr condition;
    std::vector<BoundSetItem> items;
  };

  // `schema` is the table's before any evolution.
  MergeClauses(StatementRun& run, const sql::Merge& merge, const Schema& schema,
               const Relation& target, const Relation& source, bool evolves);

  const ExprPtr& on() const { return on_; }
  const std::vector<Clause>& all() const { return clauses_; }
  bool Has(When when) const;
  bool Has(Action action) const;

  // The index of the first clause of this kind that applies to a row, or NULL.
  ExprPtr Choose(When when) const;
  // Those of the clauses with this action and of this kind, where either is given.
  std::vector<int> IndexesOf(std::optional<Action> action, std::optional<When> when = {}) const;
  // What the clauses with `action` give each column, by the index of the one that applies. `old` is
  // as for ApplySetItems.
  std::vector<GivenColumn> Given(Action action, const ExprPtr& index, const Schema& schema,
                                 const Exprs& old) const;

 private:
  StatementRun& run_;
  const bool evolves_;
  ExprPtr on_;
  std::vector<Clause> clauses_;
};

}  // namespace silt
