#pragma once

#include <span>

#include "commands/statement_run.h"

namespace silt {

// The rows of a MERGE's join, kept so that each kind of clause can take its own. If the source is
// held in memory, the join carries just the number of a source row, and its values are not copied.
class JoinedRows {
 public:
  // `source` is kept already. `values` are those of its columns that the clauses may store.
  JoinedRows(StatementRun& run, const PlanPtr& source, Exprs values);

  // The side to join. It has one more column, source_row(), which is never NULL there.
  const PlanPtr& source() const { return source_; }
  const ExprPtr& source_row() const { return source_row_; }

  // Runs the join. `clause` is an INT that is never NULL, and `needed` are columns of the target.
  void Keep(const PlanPtr& join, const ExprPtr& clause, Exprs needed);

  // The rows whose `clause` is among `clauses`. They come in the order of the BIGINT columns
  // `major` and `minor`, where those are given and the rows are held.
  PlanPtr Of(std::span<const int> clauses, const ExprPtr& major = nullptr,
             const ExprPtr& minor = nullptr) const;

 private:
  StatementRun& run_;
  const Exprs values_;
  const ExprPtr source_row_ = NewColumn(TypeKind::kLong);
  PlanPtr source_;
  // Null if the source is not held.
  std::shared_ptr<arrow::RecordBatch> held_values_;
  ExprPtr clause_;
  PlanPtr kept_;
  // The rows of kept_, if they are held and lack the source's values.
  std::shared_ptr<arrow::RecordBatch> held_;
};

}  // namespace silt
