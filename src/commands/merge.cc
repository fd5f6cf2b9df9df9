#include <arrow/table.h>
#include <fmt/format.h>

#include "analyze/bind_from.h"
#include "analyze/operators.h"
#include "base/arrow_status.h"
#include "base/json_writer.h"
#include "commands/column_rules.h"
#include "commands/declared_types.h"
#include "commands/file_filters.h"
#include "commands/joined_rows.h"
#include "commands/merge_clauses.h"
#include "commands/result_rows.h"
#include "commands/row_changes.h"
#include "commands/source_keys.h"
#include "commands/statements.h"
#include "commands/writer_options.h"

namespace silt {
namespace {

using enum TypeKind;
using enum sql::MergeClause::When;
using enum sql::MergeClause::Action;
using sql::JoinKind;

// Stands for the clause of a row that matches, but to which none applies.
constexpr int kOnlyMatched = -1;

Result MergedRows(int64_t updated, int64_t deleted, int64_t inserted) {
  return ResultOf({{"num_affected_rows", kLong},
                   {"num_updated_rows", kLong},
                   {"num_deleted_rows", kLong},
                   {"num_inserted_rows", kLong}},
                  {{updated + deleted + inserted, updated, deleted, inserted}});
}

ExprPtr RowNumber() {
  return Finish({.kind = Expr::Kind::kWindow, .type = kLong, .sql = "row_number() OVER ()"});
}

Properties Parameters(const sql::Merge& merge) {
  static constexpr const char* kKinds[] = {"matchedPredicates", "notMatchedPredicates",
                                           "notMatchedBySourcePredicates"};
  static constexpr const char* kActions[] = {"delete", "update", "insert"};
  Properties parameters = {{"predicate", "[" + JsonString(merge.on.text) + "]"}};
  for (int when = 0; when < std::ssize(kKinds); ++when) {
    JsonWriter json(parameters[kKinds[when]]);
    json.BeginArray();
    for (const sql::MergeClause& clause : merge.clauses) {
      if (static_cast<int>(clause.when) != when) continue;
      json.BeginObject();
      if (clause.condition) json.Key("predicate").String(clause.condition->text);
      json.Key("actionType").String(kActions[static_cast<int>(clause.action)]).EndObject();
    }
    json.EndArray();
  }
  return parameters;
}

class MergeCommand {
 public:
  MergeCommand(StatementRun& run, const sql::Merge& merge, Table& table)
      : run_(run),
        merge_(merge),
        table_(table),
        options_({}, run.context().settings),
        evolves_(merge.with_schema_evolution || options_.merge_schema),
        transaction_(run.context(), table, run.Snapshot(table)),
        source_(BindFrom(*merge.source, {run})) {}

  Result Run() {
    if (IsRepeatedWrite(run_, options_, transaction_)) return MergedRows(0, 0, 0);
    source_ = Select(source_.plan, source_.columns);
    if (evolves_) Evolve();
    RowChanges changes(run_, transaction_, options_.files, "merge");
    const MergeClauses clauses = Bind(changes.row());
    const Schema schema = transaction_.metadata().schema;
    const std::vector<GivenColumn> updates =
        clauses.Given(kUpdate, index_, schema, changes.stored());
    const std::vector<GivenColumn> inserts = clauses.Given(kInsert, index_, schema, {});

    const int64_t start_ms = NowMillis();
    if (clauses.on()->has(kHasSubquery)) source_number_ = Extend(source_.plan, {RowNumber()})[0];
    // It is read more than once, and must be the same each time.
    source_.plan = run_.runner().Keep(source_.plan);
    metrics_ = {{"numSourceRows", run_.runner().CountRows(source_.plan)},
                {"materializeSourceTimeMs", NowMillis() - start_ms}};
    const Target target = MatchableTarget(clauses, changes);
    PlanPtr new_rows;
    if (clauses.Has(kUpdate) || clauses.Has(kDelete)) {
      const JoinedRows rows = JoinAndChoose(clauses, changes, target, updates, inserts);
      CountMatches(clauses, changes, rows);
      if (clauses.Has(kDelete)) changes.Delete(rows.Of(clauses.IndexesOf(kDelete)));
      if (clauses.Has(kUpdate)) {
        changes.Update(rows.Of(clauses.IndexesOf(kUpdate), changes.file(), changes.position()),
                       updates, /*kept=*/true);
      }
      if (clauses.Has(kInsert)) new_rows = rows.Of(clauses.IndexesOf(kInsert), rows.source_row());
    } else {
      new_rows = Filter(WithColumn(Join(JoinKind::kAnti, source_.plan, target.rows, target.on),
                                   index_, clauses.Choose(kNotMatched)),
                        Not(IsNullTest(index_)));
    }
    WrittenFiles inserted;
    if (new_rows)
      inserted = NewRows(run_, transaction_, new_rows, inserts, true).Write(options_.files);
    return Commit(changes.Finish(inserted.files), inserted);
  }

 private:
  // What the source is joined with, and on which condition.
  struct Target {
    PlanPtr rows;
    ExprPtr on;
  };

  MergeClauses Bind(const Relation& target) {
    return {run_,
            merge_,
            transaction_.snapshot()->schema(),
            target.Qualified(run_.QualifierOf(merge_.target)),
            source_,
            evolves_};
  }

  void Evolve() {
    Metadata metadata = transaction_.metadata();
    const MergeClauses clauses = Bind(PadCharColumns(RowOf(metadata.schema), metadata.schema));
    for (const MergeClauses::Clause& clause : clauses.all()) {
      std::vector<BoundSetItem> items = clause.items;
      // A new column needs its name in the source, so that a misspelling does not make one.
      std::erase_if(items, [&](const BoundSetItem& item) {
        return !FindField(metadata.schema, item.column[0]) &&
               !FindField(source_.schema(), item.column[0]);
      });
      EvolveSchema(metadata, items);
    }
    if (Type::Struct(metadata.schema) != Type::Struct(transaction_.metadata().schema))
      transaction_.UpdateMetadata(std::move(metadata));
  }

  // True for at least the target's rows that any clause needs.
  Predicate Reach(const MergeClauses& clauses, const Relation& target) {
    std::vector<Predicate> terms = {MayMatchSource(run_, clauses.on(), target, source_.plan)};
    for (const MergeClauses::Clause& clause : clauses.all()) {
      if (clause.when == kNotMatchedBySource)
        terms.push_back(ToPredicate(clause.condition, target, run_));
    }
    return Predicate::Or(std::move(terms));
  }

  // The engine takes any subquery only in the condition of an inner join. That one then finds the
  // pairs, and each row of the target gets the number of its source row.
  Target MatchableTarget(const MergeClauses& clauses, RowChanges& changes) {
    const PlanPtr rows = changes.Scan(Reach(clauses, changes.row()));
    if (!source_number_) return {rows, clauses.on()};
    const Exprs own = {changes.file(), changes.position(), source_number_};
    const Exprs paired = NewColumnsLike(own);
    const PlanPtr pairs = Share(
        {Plan::Project{own}, {Join(JoinKind::kInner, rows, source_.plan, clauses.on())}, paired});
    const auto same = [&](size_t i) { return Sql("$0 = $1", {own[i], paired[i]}, kBoolean); };
    return {Join(JoinKind::kLeft, rows, pairs, And({same(0), same(1)})), same(2)};
  }

  // The joined rows that match or that a clause applies to, with the columns that are needed later.
  JoinedRows JoinAndChoose(const MergeClauses& clauses, const RowChanges& changes,
                           const Target& target, const std::vector<GivenColumn>& updates,
                           const std::vector<GivenColumn>& inserts) {
    Exprs values;
    std::ranges::copy_if(source_.plan->output, std::back_inserter(values),
                         [&](const ExprPtr& column) {
                           return MayUse(updates, *column) || MayUse(inserts, *column);
                         });
    JoinedRows rows(run_, source_.plan, std::move(values));
    const JoinKind kind = clauses.Has(kNotMatchedBySource)
                              ? (clauses.Has(kNotMatched) ? JoinKind::kFull : JoinKind::kLeft)
                              : (clauses.Has(kNotMatched) ? JoinKind::kRight : JoinKind::kInner);
    const PlanPtr join =
        WithColumn(Join(kind, target.rows, rows.source(), target.on), index_,
                   Case({IsNullTest(changes.file()), clauses.Choose(kNotMatched),
                         IsNullTest(rows.source_row()), clauses.Choose(kNotMatchedBySource),
                         Coalesce({clauses.Choose(kMatched), IntLiteral(kOnlyMatched)})}));
    rows.Keep(Filter(join, Not(IsNullTest(index_))), index_, changes.ColumnsNeededFor(updates));
    return rows;
  }

  // Refuses a row that matches twice, unless all that can happen to it is deletion.
  void CountMatches(const MergeClauses& clauses, const RowChanges& changes,
                    const JoinedRows& rows) {
    std::vector<int> matching = clauses.IndexesOf(std::nullopt, kMatched);
    matching.push_back(kOnlyMatched);
    const RowPositions matched =
        FindPositions(run_.runner(), rows.Of(matching), changes.file(), changes.position());
    const sql::MergeClause& first = merge_.clauses[0];
    const bool only_deletes = first.when == kMatched && first.action == kDelete && !first.condition;
    if (matched.given > matched.Count() && !only_deletes) {
      throw Error("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
                  "Several rows of the source match the same row of the table, so the result would "
                  "depend on which came last.",
                  "Keep one source row for each key, for example with QUALIFY row_number() OVER "
                  "(PARTITION BY key ORDER BY ...) = 1.");
    }
    if (!clauses.Has(kNotMatchedBySource)) return;
    updated_by_absence_ =
        run_.runner().CountRows(rows.Of(clauses.IndexesOf(kUpdate, kNotMatchedBySource)));
    deleted_by_absence_ =
        run_.runner().CountRows(rows.Of(clauses.IndexesOf(kDelete, kNotMatchedBySource)));
  }

  Result Commit(ChangeCounts counts, const WrittenFiles& inserted) {
    const int64_t deleted = counts.removed.deleted_rows;
    std::vector<AddFile>& added = counts.written.files;
    added.insert(added.end(), inserted.files.begin(), inserted.files.end());
    metrics_.insert({{"numOutputRows", counts.written.rows + inserted.rows},
                     {"numTargetRowsInserted", inserted.rows},
                     {"numTargetRowsUpdated", counts.updated_rows},
                     {"numTargetRowsDeleted", deleted},
                     {"numTargetRowsCopied", counts.copied_rows},
                     {"numTargetRowsMatchedUpdated", counts.updated_rows - updated_by_absence_},
                     {"numTargetRowsMatchedDeleted", deleted - deleted_by_absence_},
                     {"numTargetRowsNotMatchedBySourceUpdated", updated_by_absence_},
                     {"numTargetRowsNotMatchedBySourceDeleted", deleted_by_absence_},
                     {"numTargetFilesAdded", std::ssize(added)},
                     {"numTargetFilesRemoved", counts.removed.files},
                     {"numTargetBytesAdded", counts.written.bytes + inserted.bytes},
                     {"numTargetBytesRemoved", counts.removed.bytes},
                     {"numTargetChangeFilesAdded", counts.change_files},
                     {"numTargetDeletionVectorsAdded", counts.vectors_added},
                     {"numTargetDeletionVectorsRemoved", counts.vectors_removed},
                     {"numTargetDeletionVectorsUpdated", counts.vectors_updated},
                     {"executionTimeMs", counts.scan_ms + counts.rewrite_ms},
                     {"scanTimeMs", counts.scan_ms},
                     {"rewriteTimeMs", counts.rewrite_ms}});
    CommitWrite(run_, table_, transaction_, {"MERGE", Parameters(merge_), metrics_}, options_,
                added);
    return MergedRows(counts.updated_rows, deleted, inserted.rows);
  }

  StatementRun& run_;
  const sql::Merge& merge_;
  Table& table_;
  const WriterOptions options_;
  const bool evolves_;
  Transaction transaction_;
  Relation source_;
  // Null unless ON has a subquery.
  ExprPtr source_number_;
  // The clause that applies to a joined row.
  const ExprPtr index_ = NewColumn(kInteger);
  int64_t updated_by_absence_ = 0;
  int64_t deleted_by_absence_ = 0;
  std::map<std::string, int64_t> metrics_;
};

}  // namespace

Result Execute(StatementRun& run, const sql::Merge& merge) {
  const NamedTable target = run.workspace().OpenTable(merge.target.name);
  return MergeCommand(run, merge, *target.table).Run();
}

}  // namespace silt
