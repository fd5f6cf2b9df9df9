#include "analyze/bind_expr.h"
#include "base/json_writer.h"
#include "commands/file_filters.h"
#include "commands/result_rows.h"
#include "commands/row_changes.h"
#include "commands/set_items.h"
#include "commands/statements.h"
#include "commands/writer_options.h"

namespace silt {
namespace {

// What DELETE and UPDATE have in common. `change` gets the bound condition.
template <typename Change>
Result ChangeRows(StatementRun& run, const sql::ChangedTable& target,
                  const std::optional<sql::WrittenExpr>& where, bool is_delete, Change change) {
  const std::shared_ptr<Table> table = run.workspace().OpenTable(target.name).table;
  const WriterOptions options({}, run.context().settings);
  Transaction transaction(run.context(), *table, run.Snapshot(*table));
  transaction.CheckCanRemoveRows();
  const Schema result = {{"num_affected_rows", TypeKind::kLong}};
  if (IsRepeatedWrite(run, options, transaction)) return ResultOf(result, {{int64_t{0}}});

  RowChanges changes(run, transaction, options.files, is_delete ? "delete" : "update");
  const Relation row = changes.row().Qualified(run.QualifierOf(target));
  const sql::ExprPtr syntax = where ? where->expr : sql::MakeLiteral({true, TypeKind::kBoolean});
  change(changes, transaction.metadata(), row, *syntax,
         BindCondition(*syntax, {run, row.columns}, "WHERE"));
  const ChangeCounts counts = changes.Finish();

  const int64_t affected = is_delete ? counts.removed.deleted_rows : counts.updated_rows;
  CommitWrite(run, *table, transaction,
              {is_delete ? "DELETE" : "UPDATE",
               {{"predicate", "[" + (where ? JsonString(where->text) : "") + "]"}},
               {{is_delete ? "numDeletedRows" : "numUpdatedRows", affected},
                {"numCopiedRows", counts.copied_rows},
                {"numAddedFiles", std::ssize(counts.written.files)},
                {"numRemovedFiles", counts.removed.files},
                {"numAddedBytes", counts.written.bytes},
                {"numRemovedBytes", counts.removed.bytes},
                {"numAddedChangeFiles", counts.change_files},
                {"numDeletionVectorsAdded", counts.vectors_added},
                {"numDeletionVectorsRemoved", counts.vectors_removed},
                {"numDeletionVectorsUpdated", counts.vectors_updated},
                {"executionTimeMs", counts.scan_ms + counts.rewrite_ms},
                {"scanTimeMs", counts.scan_ms},
                {"rewriteTimeMs", counts.rewrite_ms}}},
              options, counts.written.files);
  return ResultOf(result, {{affected}});
}

}  // namespace

Result Execute(StatementRun& run, const sql::Delete& statement) {
  return ChangeRows(
      run, statement.target, statement.where, /*is_delete=*/true,
      [](RowChanges& changes, const Metadata&, const Relation&, const sql::Expr& syntax,
         const ExprPtr& condition) { changes.DeleteWhere(syntax, condition); });
}

Result Execute(StatementRun& run, const sql::Update& statement) {
  return ChangeRows(run, statement.target, statement.where, /*is_delete=*/false,
                    [&](RowChanges& changes, const Metadata& metadata, const Relation& row,
                        const sql::Expr&, const ExprPtr& condition) {
                      std::vector<GivenColumn> given =
                          ApplySetItems(run, BindSetItems(statement.set, row, {run, row.columns}),
                                        metadata.schema, changes.stored(), /*evolves=*/false);
                      changes.Update(
                          Filter(changes.Scan(ToPredicate(condition, row, run)), condition),
                          std::move(given), /*kept=*/false);
                    });
}

}  // namespace silt
