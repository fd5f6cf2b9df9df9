#include "commands/row_removal.h"

#include <arrow/table.h>

#include <set>

#include "analyze/bind_expr.h"
#include "analyze/operators.h"
#include "base/arrow_status.h"
#include "commands/declared_types.h"
#include "commands/file_filters.h"
#include "commands/new_rows.h"
#include "commands/store_assignment.h"
#include "log/file_chunk.h"
#include "log/table_features.h"
#include "log/table_properties.h"
#include "schema/partition_value.h"
#include "skipping/file_matcher.h"

namespace silt {
namespace {

using PartitionKey = std::vector<std::optional<std::string>>;

// One value can have several spellings, so it is parsed and written again.
PartitionKey KeyOf(const AddFile& file, const Schema& columns, ColumnMappingMode mode,
                   const TimeZone& zone) {
  PartitionKey key;
  for (const Field& column : columns) {
    const Value value = ParsePartitionValue(
        FindValue(file.partition_values, PhysicalName(column, mode)), column.type, zone);
    key.push_back(FormatPartitionValue(
        value == Value(0.0) ? Value(0.0) : Spellings(value, column).back(), column.type));
  }
  return key;
}

// True for at least the partitions that have these keys.
Predicate Covering(const std::set<PartitionKey>& keys, const Schema& columns) {
  std::vector<Predicate> terms;
  for (size_t i = 0; i < columns.size(); ++i) {
    std::vector<Value> values;
    bool has_null = false;
    for (const PartitionKey& key : keys) {
      if (key[i])
        std::ranges::move(Spellings(ParsePartitionValue(key[i], columns[i].type), columns[i]),
                          std::back_inserter(values));
      has_null |= !key[i];
    }
    const ColumnPath column = {columns[i].name};
    terms.push_back(Predicate::Or(
        {values.empty() ? Predicate::Constant(false) : Predicate::In(column, std::move(values)),
         has_null ? Predicate::IsNull(column) : Predicate::Constant(false)}));
  }
  return Predicate::And(std::move(terms));
}

Relation ScanFiles(StatementRun& run, const SnapshotPtr& snapshot, FileSelection files,
                   bool with_file_id) {
  return ScanOf(std::make_shared<DeltaSource>(
      run.context(), ScanRequest{snapshot, std::move(files), with_file_id}));
}

// How many rows match in each of `files` that has any.
std::map<FileId, int64_t> CountMatches(StatementRun& run, const SnapshotPtr& snapshot,
                                       const FileSelection& files, const RowFilter& filter) {
  if (files.empty()) return {};
  Relation rows = PadCharColumns(ScanFiles(run, snapshot, files, true), snapshot->schema());
  const ExprPtr file = rows.columns.back().expr;
  rows.columns.pop_back();
  const PlanPtr counts =
      Aggregate(filter.select(rows, true), {.keys = {file}, .aggregates = {CountRowsAggregate()}});
  const auto table = Unwrap(run.runner()
                                .Collect({counts, {{"file", file}, {"rows", counts->output[1]}}})
                                ->CombineChunksToBatch());
  std::map<FileId, int64_t> matches;
  for (int64_t i = 0; i < table->num_rows(); ++i) {
    matches[std::get<int64_t>(ValueAt(*table->column(0), i))] =
        std::get<int64_t>(ValueAt(*table->column(1), i));
  }
  return matches;
}

// The same commit may have evolved the schema, so the rows are brought up to it.
WrittenFiles CopySurvivors(StatementRun& run, Transaction& transaction, const FileSelection& files,
                           const RowFilter& filter, const TableWriteOptions& options) {
  const SnapshotPtr& snapshot = transaction.snapshot();
  CheckCanCopyRows(transaction.protocol(), transaction.metadata(), true);
  const Relation stored = ScanFiles(run, snapshot, files, false);
  const Assignment assignment(Settings(), run.zone(), true);
  Relation survivors{filter.select(PadCharColumns(stored, snapshot->schema()), false)};
  for (const Field& field : transaction.metadata().schema) {
    const size_t i = survivors.columns.size();
    survivors.columns.push_back(
        {field.name, i < stored.columns.size()
                         ? assignment.Apply(stored.columns[i].expr, field.type, {field.name})
                         : NullOf(field.type)});
  }
  WrittenFiles copied = WriteFiles(run, transaction, survivors, options);
  transaction.Add(copied.files);
  return copied;
}

}  // namespace

Removal RemoveFiles(const Context& context, Transaction& transaction, const FileSelection& files) {
  const FileSet& all = transaction.snapshot()->files(context);
  const std::vector<AddFile> removed = all.Materialize(context, files, StatsDetail::kWithoutStats);
  transaction.Remove(removed);
  Removal removal{std::ssize(removed), 0, all.CountRows(context, files).value_or(0)};
  for (const AddFile& file : removed) removal.bytes += file.size;
  return removal;
}

Removal RemovePartitions(const Context& context, Transaction& transaction, Predicate partitions) {
  const FileSet& files = transaction.snapshot()->files(context);
  const FileSelection selected =
      SelectFiles(context, transaction.snapshot()->metadata(), files, files.All(), partitions);
  transaction.ReadWhere(std::move(partitions));
  return RemoveFiles(context, transaction, selected);
}

Removal RemovePartitionsOf(const Context& context, Transaction& transaction,
                           std::span<const AddFile> added) {
  const Metadata& metadata = transaction.snapshot()->metadata();
  const Schema columns = metadata.PartitionSchema();
  const ColumnMappingMode mode = TableProperties(metadata).column_mapping();
  const TimeZone zone = SessionZone(context);
  std::set<PartitionKey> keys;
  for (const AddFile& file : added) keys.insert(KeyOf(file, columns, mode, zone));

  const FileSet& files = transaction.snapshot()->files(context);
  Predicate covering = Covering(keys, columns);
  const FileSelection candidates = SelectFiles(context, metadata, files, files.All(), covering);
  const std::vector<AddFile> details =
      files.Materialize(context, candidates, StatsDetail::kWithoutStats);
  FileSelection replaced;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (keys.contains(KeyOf(details[i], columns, mode, zone))) replaced.push_back(candidates[i]);
  }
  transaction.ReadWhere(std::move(covering));
  return RemoveFiles(context, transaction, replaced);
}

Removal RemoveRows(StatementRun& run, Transaction& transaction, const RowFilter& filter,
                   const TableWriteOptions& options) {
  const Context& context = run.context();
  const SnapshotPtr& snapshot = transaction.snapshot();
  const FileSet& files = snapshot->files(context);
  const FileSelection all = files.All();
  const std::vector<Match> verdicts =
      MatchFiles(context, snapshot->metadata(), files, all, filter.predicate);
  FileSelection removed;
  FileSelection uncertain;
  for (size_t i = 0; i < all.size(); ++i) {
    if (verdicts[i] != Match::kNoRows)
      (verdicts[i] == Match::kAllRows ? removed : uncertain).push_back(all[i]);
  }
  transaction.ReadWhere(filter.predicate);
  transaction.ReadFiles(files.Materialize(context, uncertain, StatsDetail::kWithoutStats));

  int64_t deleted_rows = files.CountRows(context, removed).value_or(0);
  FileSelection rewritten;
  for (const auto& [file, matches] : CountMatches(run, snapshot, uncertain, filter)) {
    deleted_rows += matches;
    removed.push_back(file);
    if (files.CountRows(context, {&file, 1}) != matches) rewritten.push_back(file);
  }
  std::ranges::sort(removed);
  Removal removal = RemoveFiles(context, transaction, removed);
  removal.deleted_rows = deleted_rows;
  if (!rewritten.empty())
    removal.copied = CopySurvivors(run, transaction, rewritten, filter, options);
  return removal;
}

Removal RemoveWhere(StatementRun& run, Transaction& transaction, const sql::Expr& condition,
                    const sql::Name& qualifier, const TableWriteOptions& options) {
  const auto bind = [&](const Relation& rows) {
    return BindCondition(condition,
                         {.environment = run,
                          .columns = rows.Qualified(qualifier).columns,
                          .allows_subqueries = false},
                         "WHERE");
  };
  const Metadata& metadata = transaction.snapshot()->metadata();
  const Relation row =
      PadCharColumns(ScanFiles(run, transaction.snapshot(), {}, false), metadata.schema);
  Predicate predicate = ToPredicate(bind(row), row, run);
  if (UsesOnlyPartitionColumns(condition, metadata)) {
    transaction.ReadWhere(std::move(predicate));
    return RemoveFiles(run.context(), transaction,
                       SelectPartitions(run, *transaction.snapshot(), condition));
  }
  const auto select = [&](const Relation& rows, bool matching) {
    return Filter(rows.plan, matching ? bind(rows) : IsNotTrue(bind(rows)));
  };
  return RemoveRows(run, transaction, {std::move(predicate), select}, options);
}

}  // namespace silt
