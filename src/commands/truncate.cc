#include "commands/file_filters.h"
#include "commands/result_rows.h"
#include "commands/row_removal.h"
#include "commands/statements.h"

namespace silt {

Result Execute(StatementRun& run, const sql::Truncate& truncate) {
  const NamedTable target = run.workspace().OpenTable(truncate.table);
  Transaction transaction(run.context(), *target.table, run.Snapshot(*target.table));
  transaction.CheckCanRemoveRows();
  const Removal removal =
      RemovePartitions(run.context(), transaction,
                       PartitionPredicate(truncate.partition, transaction.metadata(), run));
  if (!transaction.empty())
    transaction.Commit({"TRUNCATE", {}, {{"numRemovedFiles", removal.files}}});
  return NoRows();
}

}  // namespace silt
