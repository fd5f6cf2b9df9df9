#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "commands/statement_run.h"
#include "write/table_writer.h"

namespace silt {

// What a statement gives for one of a table's columns.
struct GivenColumn {
  // Null if the column was left out.
  ExprPtr value;
  // Whether DEFAULT stood in some rows of a generated or identity column. Those are NULL in
  // `value`.
  bool has_default_rows = false;
  // Whether it is the value that an updated row has in the table already.
  bool is_stored = false;
};

// Whether the values may depend on `column`.
bool MayUse(std::span<const GivenColumn> given, const Expr& column);

// Rows on their way into a table. It casts what is given, fills in the rest, and enforces the
// table's rules.
class NewRows {
 public:
  // `given` has one entry for each column of the transaction's metadata, over `source`.
  NewRows(StatementRun& run, Transaction& transaction, PlanPtr source,
          const std::vector<GivenColumn>& given, bool by_name, const Exprs& carried = {});

  // The table's columns as they will be stored, then the columns of `source` that are `carried`.
  Relation rows() const;

  // The rows as a condition on the table sees them.
  Relation visible() const;
  void Keep(const ExprPtr& condition);
  // Fails the write at a row for which `condition` is not true, with what `describe` makes of the
  // values of the columns that it mentions.
  void Require(const ExprPtr& condition, std::function<Error(const std::string& values)> describe);

  // Writes the files, and stages them and any new identity marks on the transaction.
  WrittenFiles Write(const TableWriteOptions& options, std::function<void()> meanwhile = {});

 private:
  struct Counter {
    size_t column;
    int64_t first;
    int64_t step;
    std::atomic<int64_t> count = 0;
  };

  // Moves checks_ into the plan, as is needed before its rows or columns change.
  void ApplyChecks();
  ExprPtr NextIdentity(size_t column);
  void Generate(const std::vector<GivenColumn>& given);

  StatementRun& run_;
  Transaction& transaction_;
  const Schema schema_;
  Relation rows_;
  // Conditions on rows_ that are true or throw.
  Exprs checks_;
  std::vector<std::shared_ptr<Counter>> counters_;
};

// Writes rows that have the table's columns, in order, as its data files. `checks` are
// conditions on those columns that are true or throw. If the engine is not needed to the end,
// `meanwhile` is called on another thread, and may use it.
WrittenFiles WriteFiles(StatementRun& run, const Transaction& transaction, const Relation& rows,
                        const TableWriteOptions& options, const Exprs& checks = {},
                        std::function<void()> meanwhile = {});

}  // namespace silt
