#pragma once

#include <functional>
#include <span>

#include "commands/statement_run.h"
#include "write/table_writer.h"

// Staging the removal of a table's rows on a transaction.
namespace silt {

struct Removal {
  int64_t files = 0;
  int64_t bytes = 0;
  // In files without statistics that go unread, rows are not counted.
  int64_t deleted_rows = 0;
  // The files that took over the other rows of the removed ones.
  WrittenFiles copied;
};

// Whole files, unread.
Removal RemoveFiles(const Context& context, Transaction& transaction, const FileSelection& files);

// Every file of the partitions for which `partitions` is true.
Removal RemovePartitions(const Context& context, Transaction& transaction, Predicate partitions);

// Every file of the partitions that `added` are in.
Removal RemovePartitionsOf(const Context& context, Transaction& transaction,
                           std::span<const AddFile> added);

// Which of a table's rows go.
struct RowFilter {
  // True for those rows and no others, as far as it is known.
  Predicate predicate;
  // The plan for those of `rows` that go or, if not `matching`, for those that stay.
  std::function<PlanPtr(const Relation& rows, bool matching)> select;
};

// Files that the log shows to match in full go unread, and those that cannot match are left alone.
// Of the others, the ones that do hold a match are rewritten without it.
Removal RemoveRows(StatementRun& run, Transaction& transaction, const RowFilter& filter,
                   const TableWriteOptions& options);

// The rows for which a deterministic condition on the table's columns is true.
Removal RemoveWhere(StatementRun& run, Transaction& transaction, const sql::Expr& condition,
                    const sql::Name& qualifier, const TableWriteOptions& options);

}  // namespace silt
