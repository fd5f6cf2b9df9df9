#include "commands/merge_clauses.h"

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/operators.h"
#include "commands/column_rules.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr BindMergeCondition(const sql::Expr& syntax, const Scope& scope) {
  ExprPtr condition = BindExpr(syntax, scope);
  if (condition->has(kIsVolatile | kHasAggregate)) {
    const bool aggregates = condition->has(kHasAggregate);
    throw Error(aggregates ? "DELTA_AGGREGATION_NOT_SUPPORTED"
                           : "DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED",
                aggregates ? "A condition of MERGE cannot aggregate."
                           : "A condition of MERGE must be deterministic.",
                "Compute the value in the source query.", syntax.position);
  }
  Forbid(*condition, kHasWindow | kHasGenerator, "MERGE", syntax.position);
  return WithPosition(syntax.position, [&] { return AsCondition(condition, "MERGE"); });
}

ExprPtr IndexIs(const ExprPtr& index, size_t clause) {
  return Sql("$0 = $1", {index, IntLiteral(static_cast<int64_t>(clause))}, kBoolean);
}

}  // namespace

MergeClauses::MergeClauses(StatementRun& run, const sql::Merge& merge, const Schema& schema,
                           const Relation& target, const Relation& source, bool evolves)
    : run_(run), evolves_(evolves) {
  // A column that evolution adds is no name to the statement yet, unless it is qualified.
  std::vector<NamedExpr> both = target.columns;
  for (size_t i = schema.size(); i < both.size(); ++i) both[i].hidden = true;
  both.insert(both.end(), source.columns.begin(), source.columns.end());
  on_ = BindMergeCondition(*merge.on.expr, {run, both});
  for (const sql::MergeClause& clause : merge.clauses) {
    const Scope scope{run, clause.when == When::kMatched
                               ? both
                               : (clause.when == When::kNotMatched ? source : target).columns};
    try {
      clauses_.push_back({clause.when, clause.action,
                          clause.condition ? BindMergeCondition(*clause.condition->expr, scope)
                                           : BoolLiteral(true),
                          clause.star ? ExpandStar(clause, schema, source, evolves)
                                      : BindSetItems(clause.set, target, scope)});
    } catch (const Error& error) {
      if (!error.error_class().starts_with("UNRESOLVED_COLUMN")) throw;
      static constexpr const char* kSees[] = {"", " NOT MATCHED sees only the source.",
                                              " NOT MATCHED BY SOURCE sees only the target."};
      throw Error("DELTA_MERGE_UNRESOLVED_EXPRESSION",
                  error.message() + kSees[static_cast<int>(clause.when)], error.hint(),
                  error.position());
    }
  }
}

bool MergeClauses::Has(When when) const {
  return std::ranges::count(clauses_, when, &Clause::when) > 0;
}

bool MergeClauses::Has(Action action) const {
  return std::ranges::count(clauses_, action, &Clause::action) > 0;
}

ExprPtr MergeClauses::Choose(When when) const {
  Exprs branches;
  for (size_t i = 0; i < clauses_.size(); ++i) {
    if (clauses_[i].when != when) continue;
    branches.insert(branches.end(), {clauses_[i].condition, IntLiteral(static_cast<int64_t>(i))});
  }
  return branches.empty() ? NullOf(kInteger) : Case(std::move(branches));
}

std::vector<int> MergeClauses::IndexesOf(std::optional<Action> action,
                                         std::optional<When> when) const {
  std::vector<int> indexes;
  for (int i = 0; i < std::ssize(clauses_); ++i) {
    if ((!action || clauses_[i].action == action) && (!when || clauses_[i].when == when))
      indexes.push_back(i);
  }
  return indexes;
}

std::vector<GivenColumn> MergeClauses::Given(Action action, const ExprPtr& index,
                                             const Schema& schema, const Exprs& old) const {
  std::map<size_t, std::vector<GivenColumn>> by_clause;
  for (size_t i = 0; i < clauses_.size(); ++i) {
    if (clauses_[i].action == action)
      by_clause[i] = ApplySetItems(run_, clauses_[i].items, schema, old, evolves_);
  }
  if (by_clause.size() == 1) return by_clause.begin()->second;
  std::vector<GivenColumn> given(schema.size());
  for (size_t column = 0; column < schema.size(); ++column) {
    const Field& field = schema[column];
    const bool generates = IsGenerated(field) || IdentityOf(field);
    Exprs branches;
    bool is_given = false;
    for (const auto& [clause, columns] : by_clause) {
      const GivenColumn& own = columns[column];
      is_given |= own.value != nullptr;
      given[column].has_default_rows |= own.value ? own.has_default_rows : generates;
      branches.push_back(IndexIs(index, clause));
      branches.push_back(own.value
                             ? own.value
                             : (old.empty() || generates ? BindDefault(field, run_) : old[column]));
    }
    if (is_given) given[column].value = Case(std::move(branches));
  }
  return given;
}

}  // namespace silt
