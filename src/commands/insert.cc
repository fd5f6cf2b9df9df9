#include "commands/insert.h"

#include <fmt/format.h>

#include "analyze/bind_expr.h"
#include "analyze/operators.h"
#include "base/json_writer.h"
#include "commands/column_rules.h"
#include "commands/file_filters.h"
#include "commands/insert_columns.h"
#include "commands/remote/remote_write.h"
#include "commands/replace_matching.h"
#include "commands/result_rows.h"
#include "commands/row_changes.h"
#include "commands/source_keys.h"
#include "commands/statements.h"
#include "commands/writer_options.h"

namespace silt {
namespace {

// The parts of a condition that say something about a row. `1 = 0` deletes nothing, and should not
// refuse every row either.
ExprPtr RowConditions(const ExprPtr& condition) {
  if (condition->name != "and") return condition->has(kHasColumn) ? condition : BoolLiteral(true);
  Exprs terms;
  for (const ExprPtr& term : condition->args) terms.push_back(RowConditions(term));
  return And(std::move(terms));
}

class InsertCommand {
 public:
  InsertCommand(StatementRun& run, const sql::Insert& insert, Transaction& transaction)
      : run_(run),
        insert_(insert),
        options_(insert.options, run.context().settings),
        transaction_(transaction),
        metadata_(transaction_.snapshot()->metadata()) {}

  Result Run(Table& table) {
    CheckMode();
    InsertColumns columns(run_, insert_, metadata_);
    Relation source = columns.BindSource();
    if (IsRepeatedWrite(run_, options_, transaction_)) return InsertedRows(0);
    if (ReplacesMatches()) {
      BindReplaceCondition(run_, insert_, columns, RowOf(metadata_.schema), source);
      // The source is read several times, and must be the same each time.
      source.plan = run_.runner().Keep(source.plan);
    }
    std::function<void()> meanwhile;
    if (insert_.replace_where) meanwhile = [this] { FindReplacedRows(); };
    WrittenFiles written = WriteRows(columns, source, Evolves(), std::move(meanwhile));
    const int64_t inserted = written.rows;
    const std::optional<ChangeCounts> changes = RemoveOldRows(written, columns, source);
    const Operation operation = Describe(written, changes);
    if (changes) std::ranges::copy(changes->written.files, std::back_inserter(written.files));
    CommitWrite(run_, table, transaction_, operation, options_, written.files);
    return InsertedRows(inserted, IgnoredRows());
  }

  WrittenShare WriteShare() {
    InsertColumns columns(run_, insert_, metadata_);
    WrittenFiles written = WriteRows(columns, columns.BindSource(), /*evolves=*/false);
    return {std::move(written), IgnoredRows().value_or(0)};
  }

  ChangeCounts DeleteWhere(const std::vector<AddFile>& inserted, bool is_share) {
    // Whole partitions go without a look at any data.
    if (RemoteWrite* remote = run_.remote_write();
        remote && !UsesOnlyPartitionColumns(*insert_.replace_where->expr, metadata_)) {
      const ExprPtr condition = BindReplaceWhere();
      return remote->DeleteWhere(transaction_, ToPredicate(condition, changes_->row(), run_),
                                 inserted);
    }
    if (!changes_) FindReplacedRows();
    return changes_->Finish(inserted, is_share);
  }

 private:
  // Starts changes_, on whose row it is.
  ExprPtr BindReplaceWhere() {
    const Relation row = TargetRow(changes_.emplace(run_, transaction_, options_.files, "delete"));
    return BindCondition(*insert_.replace_where->expr, {run_, row.columns}, "REPLACE WHERE");
  }

  void FindReplacedRows() {
    const ExprPtr condition = BindReplaceWhere();
    changes_->DeleteWhere(*insert_.replace_where->expr, condition);
  }

  WrittenFiles WriteRows(const InsertColumns& columns, const Relation& source, bool evolves,
                         std::function<void()> meanwhile = {}) {
    const std::vector<GivenColumn> given = columns.MatchAndEvolve(source, transaction_, evolves);
    NewRows rows(run_, transaction_, source.plan, given, insert_.by_name);
    if (insert_.replace_where) RestrictToPredicate(rows);
    return Write(rows, std::move(meanwhile));
  }

  std::optional<int64_t> IgnoredRows() const {
    if (!ignored_rows_) return std::nullopt;
    return run_.remote_write() ? run_.remote_write()->ignored_rows() : ignored_rows_->load();
  }

  Relation TargetRow(const RowChanges& changes) const {
    Relation row = changes.row().Qualified(insert_.TargetQualifier());
    row.columns.resize(metadata_.schema.size());
    return row;
  }

  bool ReplacesMatches() const { return insert_.replace_on || !insert_.replace_using.empty(); }
  bool Replaces() const { return insert_.replace_where || ReplacesMatches(); }
  bool Evolves() const { return insert_.with_schema_evolution || options_.merge_schema; }

  bool OverwritesDynamically() const {
    const size_t static_columns = std::ranges::count_if(
        insert_.partition, [](const sql::PartitionItem& item) { return item.value != nullptr; });
    return insert_.overwrite && options_.dynamic_overwrite &&
           static_columns < metadata_.partition_columns.size();
  }

  void CheckMode() const {
    if (insert_.overwrite || Replaces()) transaction_.CheckCanRemoveRows();
    if (options_.overwrite_schema)
      throw Error("DELTA_ILLEGAL_OPTION",
                  "overwriteSchema goes only with overwriting a whole table.",
                  "Use CREATE OR REPLACE TABLE.");
    if (Replaces() && options_.dynamic_by_option) {
      throw Error(insert_.replace_where
                      ? "DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE"
                      : "DELTA_DYNAMIC_PARTITION_OVERWRITE_INCOMPATIBLE_REPLACE_ON_OR_USING",
                  "A write cannot both replace rows and overwrite partitions dynamically.");
    }
    if (OverwritesDynamically() &&
        !run_.context().settings.GetBool(
            "spark.databricks.delta.dynamicPartitionOverwrite.enabled")) {
      throw Error("DELTA_DYNAMIC_PARTITION_OVERWRITE_DISABLED",
                  "Dynamic partition overwrite is turned off.",
                  "Set spark.databricks.delta.dynamicPartitionOverwrite.enabled to true.");
    }
  }

  void RestrictToPredicate(NewRows& rows) {
    const auto& [syntax, text] = *insert_.replace_where;
    const Relation row = rows.visible().Qualified(insert_.TargetQualifier());
    const Scope scope{.environment = run_,
                      .columns = std::span(row.columns).first(metadata_.schema.size()),
                      .allows_subqueries = false};
    const ExprPtr predicate = BindCondition(*syntax, scope, "REPLACE WHERE");
    Forbid(*predicate, kIsVolatile, "REPLACE WHERE", syntax->position);
    const ExprPtr condition = RowConditions(predicate);
    const Settings& settings = run_.context().settings;
    if (settings.Get("silt.replaceWhere.unmatchedRows") == "ignore") {
      ignored_rows_ = std::make_shared<std::atomic<int64_t>>(0);
      Kernel count{[count = ignored_rows_](const Row&) -> Value { return ++*count < 0; }};
      rows.Keep(If(condition, BoolLiteral(true),
                   CallKernel("ignore", std::move(count).Volatile(), {}, TypeKind::kBoolean)));
    } else if (settings.GetBool("spark.databricks.delta.replaceWhere.constraintCheck.enabled")) {
      rows.Require(condition, [text](const std::string& values) {
        return Error("DELTA_REPLACE_WHERE_MISMATCH",
                     fmt::format("A new row{} is outside REPLACE WHERE {}.", values, text),
                     "Filter the source, or SET silt.replaceWhere.unmatchedRows = ignore to leave "
                     "such rows out.");
      });
    }
  }

  // Delta reports a replacing write's broken constraints under that write's own class.
  WrittenFiles Write(NewRows& rows, std::function<void()> meanwhile) {
    try {
      return rows.Write(options_.files, std::move(meanwhile));
    } catch (const Error& error) {
      const std::string& cause = error.error_class();
      if (!Replaces() || (cause != "DELTA_NOT_NULL_CONSTRAINT_VIOLATED" &&
                          cause != "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES"))
        throw;
      throw Error(insert_.replace_where ? "DELTA_REPLACE_WHERE_MISMATCH"
                                        : "DELTA_REPLACE_ON_OR_USING_TABLE_CONSTRAINT_VIOLATION",
                  error.message(), error.hint());
    }
  }

  std::optional<ChangeCounts> RemoveOldRows(const WrittenFiles& written,
                                            const InsertColumns& columns, const Relation& source) {
    if (OverwritesDynamically())
      return ChangeCounts{RemovePartitionsOf(run_.context(), transaction_, written.files)};
    if (insert_.overwrite)
      return ChangeCounts{RemovePartitions(run_.context(), transaction_,
                                           PartitionPredicate(insert_.partition, metadata_, run_))};
    if (!Replaces()) return std::nullopt;
    if (insert_.replace_where) return DeleteWhere(written.files, /*is_share=*/false);
    RowChanges changes(run_, transaction_, options_.files, "delete");
    if (written.rows > 0) {
      const Relation row = TargetRow(changes);
      const ExprPtr condition = BindReplaceCondition(run_, insert_, columns, row, source);
      const PlanPtr target = changes.Scan(MayMatchSource(run_, condition, row, source.plan));
      changes.Delete(Join(sql::JoinKind::kSemi, target, source.plan, condition));
    }
    return changes.Finish(written.files);
  }

  Operation Describe(const WrittenFiles& written,
                     const std::optional<ChangeCounts>& changes) const {
    const Removal* removal = changes ? &changes->removed : nullptr;
    const WrittenFiles& copied = changes ? changes->written : WrittenFiles();
    Operation operation{"WRITE",
                        {{"mode", removal ? "Overwrite" : "Append"}, {"partitionBy", "[]"}},
                        {{"numFiles", std::ssize(written.files) + std::ssize(copied.files)},
                         {"numOutputRows", written.rows + copied.rows},
                         {"numOutputBytes", written.bytes + copied.bytes}}};
    if (insert_.replace_where) operation.parameters["predicate"] = insert_.replace_where->text;
    if (insert_.replace_on) operation.parameters["replaceOnCond"] = insert_.replace_on->text;
    if (!insert_.replace_using.empty())
      JsonWriter(operation.parameters["replaceUsingCols"]).StringArray(insert_.replace_using);
    if (OverwritesDynamically()) operation.parameters["isDynamicPartitionOverwrite"] = "true";
    if (Evolves()) operation.parameters["canMergeSchema"] = "true";
    if (removal)
      operation.metrics.insert(
          {{"numRemovedFiles", removal->files}, {"numRemovedBytes", removal->bytes}});
    if (Replaces())
      operation.metrics.insert({{"numDeletedRows", removal->deleted_rows},
                                {"numCopiedRows", copied.rows},
                                {"numAddedChangeFiles", changes->change_files}});
    return operation;
  }

  StatementRun& run_;
  const sql::Insert& insert_;
  const WriterOptions options_;
  Transaction& transaction_;
  // As the statement found it.
  const Metadata& metadata_;
  std::optional<RowChanges> changes_;
  std::shared_ptr<std::atomic<int64_t>> ignored_rows_;
};

}  // namespace

Result Execute(StatementRun& run, const sql::Insert& insert) {
  const NamedTable target = run.workspace().OpenTable(insert.table);
  Transaction transaction(run.context(), *target.table, run.Snapshot(*target.table));
  return InsertCommand(run, insert, transaction).Run(*target.table);
}

WrittenShare WriteShare(StatementRun& run, const sql::Insert& insert, Transaction& transaction) {
  return InsertCommand(run, insert, transaction).WriteShare();
}

ChangeCounts DeleteShare(StatementRun& run, const sql::Insert& insert, Transaction& transaction,
                         const std::vector<AddFile>& inserted) {
  return InsertCommand(run, insert, transaction).DeleteWhere(inserted, /*is_share=*/true);
}

}  // namespace silt
