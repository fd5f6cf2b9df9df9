#include "commands/joined_rows.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <numeric>

#include "analyze/operators.h"
#include "base/arrow_rows.h"
#include "base/arrow_status.h"
#include "engine/held_rows.h"

namespace silt {
namespace {

using enum TypeKind;

int PositionOf(const ExprPtr& column, const PlanPtr& plan) {
  return static_cast<int>(std::ranges::find(plan->output, column) - plan->output.begin());
}

// A scan of `rows`, whose columns are `columns`, with their positions as one more.
PlanPtr Numbered(const arrow::Table& rows, Exprs columns, const ExprPtr& number) {
  std::vector<int64_t> numbers(rows.num_rows());
  std::iota(numbers.begin(), numbers.end(), 0);
  columns.push_back(number);
  return ScanOfHeld(
      Unwrap(rows.AddColumn(rows.num_columns(), arrow::field("number", arrow::int64()),
                            std::make_shared<arrow::ChunkedArray>(AsArray(std::move(numbers))))),
      std::move(columns));
}

}  // namespace

JoinedRows::JoinedRows(StatementRun& run, const PlanPtr& source, Exprs values)
    : run_(run), values_(std::move(values)) {
  if (const auto held = run.runner().Held(source, values_))
    held_values_ = TryToCombine(*held, run.context().pool);
  source_ = held_values_
                ? Numbered(*run.runner().Held(source, source->output), source->output, source_row_)
                : WithColumn(source, source_row_, IntLiteral(0, kLong));
}

void JoinedRows::Keep(const PlanPtr& join, const ExprPtr& clause, Exprs needed) {
  clause_ = clause;
  needed.insert(needed.end(), {clause, source_row_});
  if (!held_values_) needed.insert(needed.end(), values_.begin(), values_.end());
  kept_ = run_.runner().Keep(Project(join, needed));
  if (!held_values_) return;
  if (const auto held = run_.runner().Held(kept_, needed))
    held_ = TryToCombine(*held, run_.context().pool);
  if (held_ || values_.empty()) return;

  // Too many to hold, so the engine looks their values up whenever they are read.
  const ExprPtr number = NewColumn(kLong);
  const PlanPtr values =
      Numbered(*Unwrap(arrow::Table::FromRecordBatches({held_values_})), values_, number);
  kept_ =
      Join(sql::JoinKind::kLeft, kept_, values, Sql("$0 = $1", {source_row_, number}, kBoolean));
}

PlanPtr JoinedRows::Of(std::span<const int> clauses, const ExprPtr& major,
                       const ExprPtr& minor) const {
  if (!held_) {
    Exprs terms;
    for (const int clause : clauses)
      terms.push_back(Sql("$0 = $1", {clause_, IntLiteral(clause)}, kBoolean));
    return Filter(kept_, Or(std::move(terms)));
  }
  const auto* chosen = held_->column_data(PositionOf(clause_, kept_))->GetValues<int32_t>(1);
  const int64_t count = held_->num_rows();
  std::vector<int64_t> picked;
  picked.reserve(count);
  for (int64_t row = 0; row < count; ++row) {
    if (std::ranges::find(clauses, chosen[row]) != clauses.end()) picked.push_back(row);
  }
  const auto column = [&](const ExprPtr& expr) { return held_->column(PositionOf(expr, kept_)); };
  if (major) SortRows(picked, *column(major), *column(minor ? minor : major));
  const std::shared_ptr<arrow::RecordBatch> rows = TakeRows(held_, std::move(picked));

  arrow::FieldVector fields = rows->schema()->fields();
  arrow::ArrayVector columns = rows->columns();
  const std::shared_ptr<arrow::Array> numbers = columns[PositionOf(source_row_, kept_)];
  // Each as a dictionary, which the writer and the engine read through.
  for (int i = 0; i < held_values_->num_columns(); ++i) {
    columns.push_back(Indexed(numbers, held_values_->column(i)));
    fields.push_back(held_values_->schema()->field(i)->WithType(columns.back()->type()));
  }
  Exprs output = kept_->output;
  output.insert(output.end(), values_.begin(), values_.end());
  return ScanOfHeld(arrow::Table::Make(arrow::schema(fields), columns), std::move(output));
}

}  // namespace silt
