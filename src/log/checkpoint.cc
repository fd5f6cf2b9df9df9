#include "log/checkpoint.h"

#include <arrow/api.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "log/arrow_json.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using FilePtr = std::shared_ptr<const CheckpointFile>;
using RowGroup = std::pair<FilePtr, int>;

class TopFileBuilder : public LogDeltaBuilder {
 public:
  CheckpointActions* checkpoint_actions() override { return &checkpoint; }

  CheckpointActions checkpoint;
};

std::vector<RowGroup> RowGroupsWith(const std::vector<FilePtr>& files, const ColumnPath& path) {
  std::vector<RowGroup> groups;
  for (const FilePtr& file : files) {
    for (int group = 0; group < file->row_groups(); ++group) {
      if (file->Rows(group) > 0 && file->MayHaveValues(group, path))
        groups.emplace_back(file, group);
    }
  }
  return groups;
}

std::shared_ptr<arrow::Array> ReadAs(const CheckpointFile& file, int group, const ColumnPath& path,
                                     const Type& type) {
  const std::shared_ptr<arrow::Array> array = file.Read(group, path);
  try {
    return ConformLogColumn(array, ToArrow(type));
  } catch (const Error&) {
    throw CorruptLogFile(file.stored().location(),
                         fmt::format("its column {} has the wrong type.", ToString(path)));
  }
}

// The actions of one kind in a row group, as JSON lines.
std::string ReadAsJson(const CheckpointFile& file, int group, const std::string& kind) {
  const std::shared_ptr<arrow::Array> actions = file.Read(group, {kind});
  std::string lines;
  for (int64_t row = 0, left = actions->length() - actions->null_count(); left > 0; ++row) {
    if (actions->IsNull(row)) continue;
    JsonWriter json(lines);
    WriteElement(*actions, row, json.BeginObject().Key(kind));
    json.EndObject();
    lines += '\n';
    --left;
  }
  return lines;
}

void ReadTableActions(ThreadPool& pool, const std::vector<FilePtr>& files,
                      std::span<const std::string> kinds, TopFileBuilder& builder) {
  std::vector<std::pair<RowGroup, std::string>> tasks;
  for (const std::string& kind : kinds) {
    for (RowGroup& group : RowGroupsWith(files, {kind})) tasks.emplace_back(std::move(group), kind);
  }
  std::vector<std::string> lines(tasks.size());
  pool.ParallelFor(tasks.size(), [&](size_t i) {
    lines[i] = ReadAsJson(*tasks[i].first.first, tasks[i].first.second, tasks[i].second);
  });
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (!lines[i].empty())
      ParseActions(lines[i], tasks[i].first.first->stored().location(), builder);
  }
}

std::vector<FilePtr> OpenAll(ThreadPool& pool, const std::vector<StoredFile>& stored) {
  std::vector<FilePtr> files(stored.size());
  pool.ParallelFor(files.size(),
                   [&](size_t i) { files[i] = std::make_shared<CheckpointFile>(stored[i]); });
  return files;
}

// Reads actions of these kinds from a checkpoint's own files, and returns those that are Parquet.
std::vector<FilePtr> ReadTopFiles(ThreadPool& pool, const std::shared_ptr<Store>& store,
                                  const std::vector<std::string>& keys,
                                  std::span<const std::string> kinds, TopFileBuilder& builder) {
  if (keys[0].ends_with(".json")) {
    ParseActions(ReadLogFile(*store, keys[0]).bytes, store->LocationOf(keys[0]), builder);
    return {};
  }
  std::vector<StoredFile> stored;
  for (const std::string& key : keys) stored.push_back({store, key});
  std::vector<FilePtr> files = OpenAll(pool, stored);
  ReadTableActions(pool, files, kinds, builder);
  return files;
}

// A sidecar always lies in the table's own sidecar folder, however its path is spelled.
std::vector<StoredFile> Sidecars(const std::shared_ptr<Store>& store,
                                 const CheckpointActions& actions) {
  std::vector<StoredFile> files;
  for (const std::string& uri : actions.sidecars) {
    const std::string path = DecodePath(uri);
    files.push_back(
        {store, fmt::format("{}/{}", kSidecarFolder, path.substr(path.rfind('/') + 1))});
  }
  return files;
}

FileSet::Part OpenPart(const FilePtr& file, int group) {
  FileSet::Part part{std::make_shared<CheckpointChunk>(file, group), nullptr, file->Rows(group)};
  if (file->HasNoNulls(group, {"add", "path"})) return part;
  // The narrowest column tells which rows are add actions.
  const auto adds =
      file->Read(group, {"add", file->Has({"add", "dataChange"}) ? "dataChange" : "path"}, 1);
  auto live = std::make_shared<std::vector<uint8_t>>(adds->length());
  for (int64_t row = 0; row < adds->length(); ++row) (*live)[row] = adds->IsValid(row);
  part.live = std::move(live);
  part.live_count -= adds->null_count();
  return part;
}

}  // namespace

CheckpointChunk::CheckpointChunk(std::shared_ptr<const CheckpointFile> file, int group)
    : FileChunk(file->Rows(group)), file_(std::move(file)), group_(group) {}

std::shared_ptr<arrow::Array> CheckpointChunk::LoadColumn(AddField field) const {
  const ColumnPath path = {"add", AddSchema()[field].name};
  return file_->MayHaveValues(group_, path) ? ReadAs(*file_, group_, path, AddSchema()[field].type)
                                            : nullptr;
}

std::shared_ptr<arrow::Array> CheckpointChunk::LoadParsedStats(const ColumnPath& path) const {
  ColumnPath full = {"add", "stats_parsed"};
  if (!file_->MayHaveValues(group_, {"add", "stats_parsed", "numRecords"}) &&
      file_->MayHaveValues(group_, {"add", "stats"}))
    return nullptr;
  full.insert(full.end(), path.begin(), path.end());
  if (file_->Has(full)) return file_->Read(group_, full);
  return file_->MayHaveValues(group_, {"add", "stats"})
             ? nullptr
             : std::make_shared<arrow::NullArray>(rows());
}

void CheckpointChunk::VisitStats(std::span<const uint32_t> rows, const StatsVisitor& visit) const {
  if (file_->MayHaveValues(group_, {"add", "stats"}))
    return file_->VisitStrings(group_, {"add", "stats"}, rows, visit);
  if (!file_->MayHaveValues(group_, {"add", "stats_parsed"})) return;
  const std::shared_ptr<arrow::Array> parsed = file_->Read(group_, {"add", "stats_parsed"});
  std::string text;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (parsed->IsNull(rows[i])) continue;
    text.clear();
    JsonWriter json(text);
    WriteElement(*parsed, rows[i], json);
    visit(i, text);
  }
}

Checkpoint::Checkpoint(const Context& context, const std::shared_ptr<Store>& store,
                       const CheckpointFiles& files)
    : version_(files.version) {
  const std::array<std::string, 6> kinds = {"protocol",       "metaData",           "txn",
                                            "domainMetadata", "checkpointMetadata", "sidecar"};
  TopFileBuilder builder;
  parquet_files_ = ReadTopFiles(context.pool, store, files.keys, kinds, builder);
  std::ranges::move(OpenAll(context.pool, Sidecars(store, builder.checkpoint)),
                    std::back_inserter(parquet_files_));
  rest_ = builder.Finish();

  const std::vector<RowGroup> groups = RowGroupsWith(parquet_files_, {"add", "path"});
  std::vector<FileSet::Part> parts(groups.size());
  context.pool.ParallelFor(
      groups.size(), [&](size_t i) { parts[i] = OpenPart(groups[i].first, groups[i].second); });
  files_ = FileSet(std::move(parts));

  const std::string location = store->LocationOf(files.keys[0]);
  if (!rest_.actions.protocol) throw CorruptLogFile(location, "it has no protocol action.");
  if (!rest_.actions.metadata) throw CorruptLogFile(location, "it has no metaData action.");
  if (files.keys[0].ends_with(".json") && builder.checkpoint.version != version_) {
    throw CorruptLogFile(location, "it has no checkpointMetadata action for its version.");
  }
  const auto promised =
      ParseNumber<int64_t>(FindValue(builder.checkpoint.tags, "numOfAddFiles").value_or(""));
  if (promised && *promised != CountAdds()) {
    throw CorruptLogFile(location,
                         fmt::format("it promises {} files but has {}.", *promised, CountAdds()));
  }
}

int64_t Checkpoint::CountAdds() const {
  return files_.count() + (rest_.files->adds ? rest_.files->adds->rows() : 0);
}

std::vector<RemoveFile> Checkpoint::Removals(const Context& context) const {
  const std::vector<RowGroup> groups = RowGroupsWith(parquet_files_, {"remove", "path"});
  std::vector<std::vector<RemoveFile>> pieces(groups.size());
  context.pool.ParallelFor(groups.size(), [&](size_t i) {
    const auto array =
        ReadAs(*groups[i].first, groups[i].second, {"remove"}, Type::Struct(RemoveSchema()));
    pieces[i] = RemovesFromArrow(static_cast<const arrow::StructArray&>(*array));
  });
  std::vector<RemoveFile> removals;
  for (std::vector<RemoveFile>& piece : pieces)
    std::ranges::move(piece, std::back_inserter(removals));
  return removals;
}

std::vector<StoredFile> ReadSidecarList(const std::shared_ptr<Store>& store,
                                        const std::string& key) {
  ThreadPool this_thread(1);
  TopFileBuilder builder;
  ReadTopFiles(this_thread, store, {key}, std::array<std::string, 1>{"sidecar"}, builder);
  return Sidecars(store, builder.checkpoint);
}

}  // namespace silt
