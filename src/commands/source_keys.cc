#include "commands/source_keys.h"

#include <arrow/table.h>

#include "base/arrow_status.h"
#include "commands/file_filters.h"
#include "log/file_chunk.h"

namespace silt {
namespace {

constexpr int64_t kMostListedKeys = 10'000;

// A column of the target that must equal an expression of the source.
struct Key {
  ColumnPath column;
  ExprPtr value;
  bool matches_null;
};

bool UsesOnly(const Expr& expr, const Exprs& columns) {
  if (expr.kind == Expr::Kind::kColumn)
    return std::ranges::any_of(columns,
                               [&](const ExprPtr& column) { return column->id == expr.id; });
  return std::ranges::all_of(expr.args,
                             [&](const ExprPtr& arg) { return UsesOnly(*arg, columns); });
}

void CollectKeys(const ExprPtr& condition, const Relation& target, const Exprs& source,
                 std::vector<Key>& keys) {
  if (condition->name == "and") {
    for (const ExprPtr& term : condition->args) CollectKeys(term, target, source, keys);
  }
  if (condition->name != "=" && condition->name != "<=>") return;
  for (size_t side = 0; side < 2; ++side) {
    ExprPtr own = condition->args[side];
    const ExprPtr& other = condition->args[1 - side];
    const Type& type = other->type;
    // Integers of every width have one form.
    if (own->name == "cast" && type.is_integral() && own->args[0]->type.is_integral() &&
        own->args[0]->type.kind() <= type.kind())
      own = own->args[0];
    const std::optional<ColumnPath> column = ColumnPathOf(*own, target);
    if (column && other->has(kHasColumn) && !other->has(kHasSubquery) && !type.is_nested() &&
        !type.is_floating() && !type.is(TypeKind::kVariant) && UsesOnly(*other, source))
      keys.push_back({*column, other, condition->name == "<=>"});
  }
}

// Those that are not NULL.
std::vector<Value> ValuesOf(const arrow::ChunkedArray& column) {
  std::vector<Value> values;
  for (const auto& chunk : column.chunks()) {
    for (int64_t i = 0; i < chunk->length(); ++i) {
      if (chunk->IsValid(i)) values.push_back(ValueAt(*chunk, i));
    }
  }
  return values;
}

}  // namespace

Predicate MayMatchSource(StatementRun& run, const ExprPtr& condition, const Relation& target,
                         const PlanPtr& source) {
  std::vector<Predicate> terms = {ToPredicate(condition, target, run), Predicate::Unknown()};
  std::vector<Key> keys;
  CollectKeys(condition, target, source->output, keys);
  if (keys.empty()) return Predicate::And(std::move(terms));

  const bool few = run.runner().CountRows(source) <= kMostListedKeys;
  Relation values{source};
  Plan::Aggregate bounds;
  for (const Key& key : keys) {
    values.columns.push_back({"key", key.value});
    for (const char* sql : {"min($0)", "max($0)"}) {
      bounds.aggregates.push_back(Finish({.kind = Expr::Kind::kAggregate,
                                          .type = key.value->type,
                                          .sql = sql,
                                          .args = {key.value}}));
    }
  }
  if (!few) {
    values = {Aggregate(source, std::move(bounds))};
    for (const ExprPtr& bound : values.plan->output) values.columns.push_back({"bound", bound});
  }
  const std::shared_ptr<arrow::Table> found = run.runner().Collect(values);

  for (int i = 0; i < std::ssize(keys); ++i) {
    const ColumnPath& column = keys[i].column;
    std::vector<Value> lowest = ValuesOf(*found->column(few ? i : 2 * i));
    Predicate term = Predicate::Constant(false);
    if (!lowest.empty() && few) {
      term = Predicate::In(column, std::move(lowest));
    } else if (!lowest.empty()) {
      term = Predicate::And({Predicate::Compare(column, Comparison::kGreaterOrEqual, lowest[0]),
                             Predicate::Compare(column, Comparison::kLessOrEqual,
                                                ValuesOf(*found->column(2 * i + 1))[0])});
    }
    terms.push_back(keys[i].matches_null ? Predicate::Or({term, Predicate::IsNull(column)}) : term);
  }
  return Predicate::And(std::move(terms));
}

}  // namespace silt
