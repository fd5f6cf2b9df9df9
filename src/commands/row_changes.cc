#include "commands/row_changes.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <fmt/format.h>

#include <numeric>

#include "analyze/operators.h"
#include "base/arrow_rows.h"
#include "base/text.h"
#include "commands/change_feed.h"
#include "commands/column_rules.h"
#include "commands/declared_types.h"
#include "commands/file_filters.h"
#include "log/deletion_vector.h"
#include "log/file_chunk.h"
#include "log/file_stats.h"
#include "log/hidden_columns.h"
#include "log/snapshot_view.h"
#include "log/table_features.h"
#include "skipping/file_matcher.h"

namespace silt {
namespace {

using enum TypeKind;

// Offsets into a file of deletion vectors have 31 bits.
constexpr size_t kVectorFileBytes = 64 << 20;

Exprs With(Exprs exprs, const Exprs& more) {
  for (const ExprPtr& expr : more) {
    if (std::ranges::count(exprs, expr) == 0) exprs.push_back(expr);
  }
  return exprs;
}

// Whether a row's address is at or after (">") or at or before ("<") another.
ExprPtr AddressIs(std::string_view side, const ExprPtr& file, const ExprPtr& position,
                  FileId other_file, int64_t other_position) {
  return Sql(fmt::format("$0 {0}= $2 AND ($0 {0} $2 OR $1 {0}= $3)", side),
             {file, position, IntLiteral(other_file, kLong), IntLiteral(other_position, kLong)},
             kBoolean);
}

// The rows without their last two columns, a file and a position, and in the order of those. The
// engine's sort would take several times as long.
std::shared_ptr<arrow::RecordBatch> InOrderOfAddress(const arrow::Table& table) {
  const std::shared_ptr<arrow::RecordBatch> rows = Unwrap(table.CombineChunksToBatch(BufferPool()));
  const int width = rows->num_columns() - 2;
  std::vector<int64_t> order(rows->num_rows());
  std::iota(order.begin(), order.end(), 0);
  SortRows(order, *rows->column(width), *rows->column(width + 1));
  return TakeRows(Unwrap(Unwrap(rows->RemoveColumn(width))->RemoveColumn(width)), std::move(order));
}

}  // namespace

RowChanges::RowChanges(StatementRun& run, Transaction& transaction, TableWriteOptions options,
                       std::string_view statement)
    : run_(run),
      context_(run.context()),
      transaction_(transaction),
      protocol_(transaction.protocol()),
      metadata_(transaction.metadata()),
      options_(std::move(options)),
      tracking_columns_(RowTrackingColumns(protocol_, metadata_)),
      masks_(IsActive(protocol_, metadata_, "deletionVectors") &&
             context_.settings.GetBool(
                 fmt::format("spark.databricks.delta.{}.deletionVectors.persistent", statement))),
      feeds_(IsActive(protocol_, metadata_, "changeDataFeed")),
      row_(RowOf(metadata_.schema)),
      file_(NewColumn(kLong)),
      position_(NewColumn(kLong)) {
  stored_ = row_.exprs();
  scanned_ = With(With(stored_, RowOf(tracking_columns_).exprs()), {file_, position_});
  row_ = PadCharColumns(row_, metadata_.schema);
}

PlanPtr RowChanges::ScanFiles(const FileSelection& files) {
  files_ = transaction_.snapshot()->files(context_).Materialize(context_, files);
  transaction_.ReadFiles(files_);
  const ScanRequest request{
      .snapshot = ViewOfFiles(transaction_.store(), protocol_, metadata_, files_),
      .with_file_id = true,
      .with_row_index = true,
      .with_row_tracking = true};
  return Share({Plan::Scan{std::make_shared<DeltaSource>(context_, request)}, {}, scanned_});
}

PlanPtr RowChanges::Scan(Predicate predicate) {
  return ScanToDelete(Predicate::And({std::move(predicate), Predicate::Unknown()}));
}

PlanPtr RowChanges::ScanToDelete(Predicate predicate) {
  const Snapshot& snapshot = *transaction_.snapshot();
  const FileSet& files = snapshot.files(context_);
  const FileSelection all = files.All();
  const std::vector<Match> verdicts = MatchFiles(context_, metadata_, files, all, predicate);
  FileSelection whole;
  FileSelection uncertain;
  for (size_t i = 0; i < all.size(); ++i) {
    if (verdicts[i] != Match::kNoRows)
      (verdicts[i] == Match::kAllRows ? whole : uncertain).push_back(all[i]);
  }
  transaction_.ReadWhere(std::move(predicate));
  DeleteFiles(whole);
  return ScanFiles(uncertain);
}

void RowChanges::DeleteWhere(const sql::Expr& syntax, const ExprPtr& condition) {
  Predicate predicate = ToPredicate(condition, row_, run_);
  const Snapshot& snapshot = *transaction_.snapshot();
  if (predicate.HasUnknown() && !condition->has(kIsVolatile | kHasSubquery) &&
      UsesOnlyPartitionColumns(syntax, metadata_)) {
    transaction_.ReadWhere(std::move(predicate));
    return DeleteFiles(SelectPartitions(run_, snapshot, syntax));
  }
  Delete(Filter(ScanToDelete(std::move(predicate)), condition));
}

void RowChanges::DeleteFiles(const FileSelection& files) {
  if (files.empty()) return;
  const SnapshotPtr& snapshot = transaction_.snapshot();
  deleted_files_ =
      snapshot->files(context_).Materialize(context_, files, StatsDetail::kWithoutStats);
  // This reads the files only if the log does not know their rows.
  counts_.removed.deleted_rows = run_.runner().CountRows(
      ScanOf(std::make_shared<DeltaSource>(context_, ScanRequest{snapshot, files})).plan);
}

void RowChanges::Delete(PlanPtr rows) {
  if (!files_.empty()) deleted_ = FindPositions(run_.runner(), std::move(rows), file_, position_);
}

std::vector<size_t> RowChanges::ChangingColumns(std::span<const GivenColumn> update) const {
  const Schema& schema = metadata_.schema;
  std::vector<size_t> columns;
  for (size_t i = 0; i < update.size(); ++i) {
    const auto is_assigned = [&](const ColumnPath& input) {
      const std::optional<size_t> column = FindField(schema, input[0]);
      return column && update[*column].value;
    };
    if (update[i].value || std::ranges::any_of(GenerationInputs(schema[i]), is_assigned))
      columns.push_back(i);
  }
  return columns;
}

bool RowChanges::Moves(std::span<const size_t> columns) const {
  return masks_ || std::ranges::any_of(columns, [&](size_t column) {
           return IndexIgnoreCase(metadata_.partition_columns, metadata_.schema[column].name)
               .has_value();
         });
}

Exprs RowChanges::ColumnsNeededFor(std::span<const GivenColumn> update) const {
  const std::vector<size_t> columns = ChangingColumns(update);
  const bool has_rules =
      !ConstraintsOf(metadata_).empty() || std::ranges::any_of(metadata_.schema, IsGenerated);
  if (!columns.empty() && (feeds_ || has_rules || Moves(columns))) return scanned_;
  Exprs needed = {file_, position_};
  std::ranges::copy_if(stored_, std::back_inserter(needed),
                       [&](const ExprPtr& column) { return MayUse(update, *column); });
  return needed;
}

void RowChanges::Update(PlanPtr rows, std::vector<GivenColumn> given, bool kept) {
  updated_.columns = ChangingColumns(given);
  updated_.moves = Moves(updated_.columns);
  const Exprs available = ColumnsNeededFor(given);
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].value) {
      kept &= !given[i].value->has(kIsVolatile | kHasSubquery);
    } else if (std::ranges::count(updated_.columns, i) == 0) {
      const bool is_available = std::ranges::count(available, stored_[i]) > 0;
      given[i] = {.value = is_available ? stored_[i] : NullOf(stored_[i]->type), .is_stored = true};
    }
  }
  const Relation checked = NewRows(run_, transaction_, rows, given, true, available).rows();
  if (files_.empty()) return;
  updated_.values = checked.exprs();
  updated_.values.resize(stored_.size());

  Exprs needed = {file_, position_};
  for (const size_t column : updated_.columns) needed = With(needed, {updated_.values[column]});
  if (feeds_ || updated_.moves) needed = With(With(needed, updated_.values), scanned_);
  updated_.plan = Project(checked.plan, needed);
  if (!kept) rows = updated_.plan = run_.runner().Keep(updated_.plan);
  updated_.positions = FindPositions(run_.runner(), rows, file_, position_);
}

ChangeCounts RowChanges::Finish(std::span<const AddFile> inserted, bool is_share) {
  counts_.scan_ms = NowMillis() - start_ms_;
  counts_.removed.deleted_rows += deleted_.Count();
  counts_.updated_rows = updated_.positions.Count();
  MaskOrRewrite();
  if (updated_.moves && counts_.updated_rows > 0) WriteMovedRows();
  // Otherwise the commit's added and removed files are its changes.
  if (feeds_ && (is_share || keeps_part_of_a_file_ || counts_.updated_rows > 0))
    WriteChangeFeed(inserted);
  counts_.rewrite_ms = NowMillis() - start_ms_ - counts_.scan_ms;
  return std::move(counts_);
}

void RowChanges::MaskOrRewrite() {
  std::map<FileId, FileEdit> touched;
  for (const auto& [id, rows] : deleted_.by_file) touched[id].removed = rows;
  for (const auto& [id, rows] : updated_.positions.by_file)
    (updated_.moves ? touched[id].removed : touched[id].replaced).Add(rows);

  std::vector<AddFile> removed = deleted_files_;
  std::vector<std::pair<AddFile, RowSet>> masked;
  std::vector<FileEdit> rewritten;
  std::vector<FileId> rewritten_ids;
  for (auto& [id, edit] : touched) {
    const AddFile& file = files_[id];
    edit.removed.Add(ReadDeletionVector(transaction_.store(), file.deletion_vector));
    const std::optional<int64_t> rows = file.NumRecords();
    const bool keeps_rows = rows != edit.removed.size();
    keeps_part_of_a_file_ |= keeps_rows;
    // The protocol allows no deletion vector on a file without a row count.
    if (keeps_rows && masks_ && rows) {
      masked.emplace_back(file, std::move(edit.removed));
      continue;
    }
    removed.push_back(file);
    if (!keeps_rows) continue;
    edit.file = file;
    edit.file.deletion_vector.reset();
    rewritten.push_back(std::move(edit));
    rewritten_ids.push_back(id);
  }
  transaction_.Remove(removed);
  counts_.removed.files = std::ssize(removed);
  for (const AddFile& file : removed) {
    counts_.removed.bytes += file.size;
    counts_.vectors_removed += file.deletion_vector.has_value();
  }
  Mask(std::move(masked));
  if (!rewritten.empty()) Rewrite(std::move(rewritten), rewritten_ids);
}

void RowChanges::Mask(std::vector<std::pair<AddFile, RowSet>> files) {
  for (auto next = files.begin(); next != files.end();) {
    DeletionVectorFileBuilder vectors;
    std::vector<AddFile> masked;
    for (; next != files.end() && vectors.bytes().size() < kVectorFileBytes; ++next) {
      auto& [file, deleted] = *next;
      transaction_.Remove({&file, 1});
      ++counts_.vectors_added;
      counts_.vectors_removed += file.deletion_vector.has_value();
      counts_.vectors_updated += file.deletion_vector.has_value();
      file.deletion_vector = vectors.Add(deleted);
      file.stats = WithWideBounds(file.stats);
      file.data_change = true;
      masked.push_back(std::move(file));
    }
    transaction_.WriteSideFile(vectors.key(), vectors.bytes());
    transaction_.AddExisting(std::move(masked));
  }
}

void RowChanges::Rewrite(std::vector<FileEdit> edits, const std::vector<FileId>& ids) {
  Replacements replacements;
  Exprs values;
  if (!updated_.moves && counts_.updated_rows > 0) {
    replacements.columns = updated_.columns;
    for (const size_t column : updated_.columns) values.push_back(updated_.values[column]);
    if (!tracking_columns_.empty()) {
      // An updated row keeps its id, and takes its version from the file that this commit adds.
      replacements.columns.push_back(stored_.size() + 1);
      values.push_back(NullOf(kLong));
    }
  }
  values.insert(values.end(), {file_, position_});
  if (const auto held =
          replacements.columns.empty() ? nullptr : run_.runner().Held(updated_.plan, values))
    replacements.all = InOrderOfAddress(*held);
  replacements.fetch = [&](RowAddress first, RowAddress last) {
    const PlanPtr rows = Filter(
        updated_.plan, And({AddressIs(">", file_, position_, ids[first.edit], first.position),
                            AddressIs("<", file_, position_, ids[last.edit], last.position)}));
    return InOrderOfAddress(*run_.runner().Collect(Unnamed(rows, values)));
  };
  const auto scan = [&](size_t edit, BatchSink& sink) {
    run_.workspace().engine().Scan(
        context_,
        {.snapshot = ViewOfFiles(transaction_.store(), protocol_, metadata_, {edits[edit].file}),
         .with_row_tracking = true},
        sink, RowOrder::kPreserved);
  };
  DataFiles output(context_, transaction_.store(), metadata_,
                   {.hidden_columns = tracking_columns_});
  std::vector<AddFile> files =
      EditFiles(context_, output, transaction_.store(), edits, replacements, scan);
  output.Release();
  for (const FileEdit& edit : edits) {
    counts_.copied_rows += std::max<int64_t>(
        0, edit.file.NumRecords().value_or(0) - edit.removed.size() - edit.replaced.size());
  }
  AddWritten(std::move(files));
}

void RowChanges::WriteMovedRows() {
  TableWriteOptions options = options_;
  options.kind.hidden_columns = tracking_columns_;
  Exprs values = updated_.values;
  if (!tracking_columns_.empty())
    values.insert(values.end(), {scanned_[stored_.size()], NullOf(kLong)});
  AddWritten(WriteFiles(run_, transaction_, Unnamed(updated_.plan, values), options).files);
}

void RowChanges::AddWritten(std::vector<AddFile> files) {
  for (const AddFile& file : files) {
    counts_.written.bytes += file.size;
    counts_.written.files.push_back(file);
  }
  counts_.written.rows = counts_.copied_rows + counts_.updated_rows;
  transaction_.Add(std::move(files));
}

void RowChanges::WriteChangeFeed(std::span<const AddFile> inserted) {
  std::vector<ChangedFile> changes;
  for (const AddFile& file : deleted_files_) changes.push_back({file, kDeleted});
  for (const auto& [id, rows] : deleted_.by_file) changes.push_back({files_[id], kDeleted, rows});
  for (const AddFile& file : inserted) changes.push_back({file, kInserted});
  std::vector<Relation> parts = {
      ScanChanges(context_, transaction_.store(), protocol_, metadata_, std::move(changes))};
  parts[0].columns.resize(stored_.size() + 1);
  const auto add_images = [&](Exprs values, const char* type) {
    values.push_back(TextLiteral(type));
    parts.push_back(Unnamed(updated_.plan, values));
  };
  if (counts_.updated_rows > 0) {
    add_images(stored_, kPreimage);
    add_images(updated_.values, kPostimage);
  }
  TableWriteOptions options = options_;
  options.kind = {.data_change = false,
                  .hidden_columns = {HiddenColumn(kChangeTypeColumn, kString)},
                  .is_change_feed = true};
  WrittenFiles written = WriteFiles(run_, transaction_, UnionAll(parts), options);
  counts_.change_files = std::ssize(written.files);
  transaction_.AddChangeFiles(std::move(written.files));
}

}  // namespace silt
