#include "commands/remote/remote_write.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "analyze/coercion.h"
#include "base/text.h"
#include "commands/file_groups.h"
#include "commands/insert.h"
#include "commands/remote/remote_rewrite.h"
#include "commands/write_data.h"
#include "commands/writer_options.h"
#include "layout/bin_packing.h"
#include "log/table_features.h"
#include "schema/arrow_types.h"
#include "skipping/file_matcher.h"
#include "storage/uri.h"

namespace silt {
namespace {

constexpr int64_t kDeleteTaskBytes = 1 << 30;

// A worker's statement, on a table that has just the task's files.
struct WorkerInsert {
  WorkerInsert(Workspace& workspace, const Message& task, ArrowInputs inputs)
      : run(workspace, std::move(inputs)),
        snapshot(TableOf(task)),
        table(snapshot->store()),
        transaction(run.context(), table, snapshot) {
    run.set_now(task.Number("now"));
    insert = AsInsert(task.Text("name"), {.mode = static_cast<WriteMode>(task.Number("mode")),
                                          .replace_where = task.Find("where"),
                                          .options = task.Map("option")});
  }

  Message HandOver() {
    StagedFiles staged = transaction.HandOver();
    Message answer;
    answer.actions = std::move(staged.actions);
    return answer.PutAll("new", staged.new_keys);
  }

  StatementRun run;
  SnapshotPtr snapshot;
  Table table;
  Transaction transaction;
  sql::Insert insert;
};

// The columns whose types come from the first rows, and not from the table.
std::vector<std::string> InferredColumns(const Transaction& transaction, bool replaces_schema) {
  const Schema before =
      transaction.snapshot() && !replaces_schema ? transaction.snapshot()->schema() : Schema();
  std::vector<std::string> names;
  for (const Field& field : transaction.metadata().schema) {
    const std::optional<size_t> old = FindField(before, field.name);
    if (!old || before[*old].type != field.type) names.push_back(field.name);
  }
  return names;
}

bool HoldsAllOf(const Type& wide, const Type& narrow) {
  if (!narrow.is_nested() || narrow.kind() != wide.kind())
    return CanUpcast(narrow, wide) && !(narrow.is_integral() && wide.is(TypeKind::kFloat));
  return std::ranges::all_of(narrow.fields(), [&](const Field& field) {
    const std::optional<size_t> index = FindField(wide.fields(), field.name);
    return index && HoldsAllOf(wide.fields()[*index].type, field.type);
  });
}

// Nobody chose those types, so no value may be rounded to fit them.
void CheckFitsInferred(const Schema& given, const Schema& table,
                       const std::vector<std::string>& inferred) {
  for (const Field& field : given) {
    if (!IndexIgnoreCase(inferred, field.name)) continue;
    const Type& type = table[*FindField(table, field.name)].type;
    if (HoldsAllOf(type, field.type)) continue;
    throw Error("DELTA_FAILED_TO_MERGE_FIELDS",
                fmt::format("The column {} is {} in the first rows, but {} in others.", field.name,
                            type.ToSql(), field.type.ToSql()),
                "Give the write a schema, or create the table first.");
  }
}

}  // namespace

RemoteWrite::RemoteWrite(StatementRun& run, const RemoteRows& rows, std::string_view table,
                         const WriteOptions& options)
    : run_(run), rows_(rows), table_(table), options_(options), insert_(AsInsert(table, options)) {
  if (insert_.replace_on || !insert_.replace_using.empty()) {
    throw Error("UNSUPPORTED_FEATURE", "Workers cannot write with replaceOn or replaceUsing.",
                "Use replace_where, or write from one process.");
  }
}

Message RemoteWrite::NewTask(const Transaction& transaction, const char* kind) const {
  Message task = TaskOn(run_.context().settings, *transaction.store(), transaction.protocol(),
                        transaction.metadata());
  task.Put("kind", kind).Put("now", run_.now()).Put("name", table_);
  if (options_.replace_where) task.Put("where", *options_.replace_where);
  return task.Put("mode", static_cast<int64_t>(options_.mode)).PutMap("option", options_.options);
}

WrittenFiles RemoteWrite::WriteRows(Transaction& transaction, const TableWriteOptions& options) {
  DataFiles output(run_.context(), transaction.store(), transaction.metadata(), options.kind);
  WrittenFiles written;
  const WriterOptions writer(insert_.options, run_.context().settings);
  Message task = NewTask(transaction, "write");
  task.PutAll("inferred", InferredColumns(transaction, writer.overwrite_schema));
  for (const std::string& text : rows_.write(task.ToText())) {
    Message answer = Message::Parse(text);
    output.Adopt(answer.actions.adds);
    std::ranges::move(answer.actions.adds, std::back_inserter(written.files));
    written.rows += answer.Number("rows");
    ignored_rows_ += answer.Number("ignored");
  }
  const SizeLimits limits = FileLimits(run_.context().settings, transaction.metadata(), options);
  if (limits.value_bytes != SizeLimits::kNone && limits.rows == SizeLimits::kNone)
    MergeSmallFiles(transaction, limits.value_bytes, written.files, output);
  written.bytes = TotalSize(written.files);
  transaction.Add(written.files);
  output.Release();
  return written;
}

// An optimized write. Each worker has made files of its own in each partition, and merging their
// pages takes the place of a shuffle.
void RemoteWrite::MergeSmallFiles(const Transaction& transaction, int64_t bin_size,
                                  std::vector<AddFile>& files, DataFiles& output) const {
  std::map<std::string, std::vector<AddFile>> partitions;
  for (AddFile& file : std::exchange(files, {}))
    partitions[PartitionKey(transaction.metadata(), file)].push_back(std::move(file));
  std::vector<BinRewrite> bins;
  std::vector<std::string> merged_keys;
  for (auto& [key, own] : partitions) {
    std::vector<FileFacts> facts;
    for (const AddFile& file : own) facts.push_back({file.size});
    for (const Bin& bin : PlanCompaction(facts, bin_size / 2, bin_size)) {
      bins.emplace_back();
      for (const size_t index : bin) {
        merged_keys.push_back(DecodePath(own[index].path));
        bins.back().inputs.push_back(std::exchange(own[index], {}));
      }
    }
    std::ranges::copy_if(own, std::back_inserter(files),
                         [](const AddFile& file) { return !file.path.empty(); });
  }
  const Message base = TaskOn(run_.context().settings, *transaction.store(), transaction.protocol(),
                              transaction.metadata());
  for (auto& merged : RewriteOnWorkers(run_.context(), *run_.workers(), base, bins, output))
    std::ranges::move(merged, std::back_inserter(files));
  transaction.store()->DeleteAll(merged_keys);
}

ChangeCounts RemoteWrite::DeleteWhere(Transaction& transaction, Predicate predicate,
                                      const std::vector<AddFile>& inserted) {
  const Context& context = run_.context();
  const FileSet& live = transaction.snapshot()->files(context);
  std::vector<AddFile> candidates = live.Materialize(
      context, SelectFiles(context, transaction.metadata(), live, live.All(), predicate));
  transaction.ReadWhere(std::move(predicate));
  transaction.ReadFiles(candidates);
  std::vector<Message> tasks;
  for (auto& share : ShareOut(std::move(candidates), *run_.workers(), kDeleteTaskBytes))
    tasks.emplace_back(NewTask(transaction, "delete")).actions.adds = std::move(share);
  if (!tasks.empty() &&
      IsActive(transaction.protocol(), transaction.metadata(), "changeDataFeed")) {
    for (auto& share : ShareOut(inserted, *run_.workers(), kDeleteTaskBytes))
      tasks.emplace_back(NewTask(transaction, "delete")).actions.change_files = std::move(share);
  }

  ChangeCounts counts;
  for (Message& answer : RunOnWorkers(context, *run_.workers(), tasks)) {
    counts.removed.files += answer.Number("removedFiles");
    counts.removed.bytes += answer.Number("removedBytes");
    counts.removed.deleted_rows += answer.Number("deletedRows");
    counts.written.rows += answer.Number("copiedRows");
    counts.change_files += std::ssize(answer.actions.change_files);
    std::ranges::copy_if(answer.actions.adds, std::back_inserter(counts.written.files),
                         [](const AddFile& file) { return !file.deletion_vector; });
    transaction.TakeOver({std::move(answer.actions), answer.All("new")});
  }
  counts.written.bytes = TotalSize(counts.written.files);
  return counts;
}

Message RunWriteTask(Workspace& workspace, const Message& task,
                     std::shared_ptr<arrow::RecordBatchReader> rows) {
  CheckFitsInferred(FromArrow(*rows->schema()), task.actions.metadata->schema,
                    task.All("inferred"));
  WorkerInsert share(workspace, task, AsWrittenData(std::move(rows)));
  const WrittenShare done = WriteShare(share.run, share.insert, share.transaction);
  return share.HandOver().Put("rows", done.written.rows).Put("ignored", done.ignored_rows);
}

Message RunDeleteTask(Workspace& workspace, const Message& task) {
  WorkerInsert share(workspace, task, {});
  const ChangeCounts counts =
      DeleteShare(share.run, share.insert, share.transaction, task.actions.change_files);
  return share.HandOver()
      .Put("removedFiles", counts.removed.files)
      .Put("removedBytes", counts.removed.bytes)
      .Put("deletedRows", counts.removed.deleted_rows)
      .Put("copiedRows", counts.written.rows);
}

}  // namespace silt
