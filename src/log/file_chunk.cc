#include "log/file_chunk.h"

#include <arrow/api.h>

#include <numeric>
#include <unordered_map>

#include "base/text.h"
#include "schema/partition_value.h"

namespace silt {
namespace {

constexpr int64_t kAlwaysKeptRows = 1 << 14;
// After so many reads of a few rows, a column is evidently worth keeping.
constexpr int kMaxExcerpts = 4;

std::shared_ptr<arrow::Array> Excerpt(const std::shared_ptr<arrow::Array>& column, int64_t first,
                                      int64_t count) {
  return column && count < column->length() ? column->Slice(first, count) : column;
}

class MemoryChunk : public FileChunk {
 public:
  explicit MemoryChunk(AddColumns columns)
      : FileChunk(columns[kAddPath]->length()), columns_(std::move(columns)) {}

  bool in_memory() const override { return true; }

  void VisitStats(std::span<const uint32_t> rows, const TextVisitor& visit) const override {
    Visit(kAddStats, rows, visit);
  }

 private:
  std::shared_ptr<arrow::Array> LoadRows(AddField field, int64_t first,
                                         int64_t count) const override {
    return Excerpt(columns_[field], first, count);
  }
  void VisitPaths(const TextVisitor& visit) const override { Visit(kAddPath, AllRows(), visit); }

  void Visit(AddField field, std::span<const uint32_t> rows, const TextVisitor& visit) const {
    const auto* texts = static_cast<const arrow::StringArray*>(columns_[field].get());
    for (size_t i = 0; texts != nullptr && i < rows.size(); ++i) {
      if (texts->IsValid(rows[i])) visit(i, texts->GetView(rows[i]));
    }
  }

  const AddColumns columns_;
};

// The entry of a map's row that has `name`, which nearly always matches in case too; or -1.
int64_t FindEntry(const arrow::MapArray& map, int64_t row, std::string_view name) {
  const auto& keys = static_cast<const arrow::StringArray&>(*map.keys());
  for (const bool exact : {true, false}) {
    for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
      if (exact ? keys.GetView(i) == name : EqualsIgnoreCase(keys.GetView(i), name)) return i;
    }
  }
  return -1;
}

}  // namespace

std::shared_ptr<const FileChunk> FileChunk::Of(AddColumns columns) {
  return std::make_shared<MemoryChunk>(std::move(columns));
}

std::vector<uint32_t> FileChunk::AllRows() const {
  std::vector<uint32_t> rows(rows_);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

template <typename T>
std::shared_ptr<T> FileChunk::Offer(Cached<T>& cached, std::shared_ptr<T> value) const {
  if (std::exchange(cached.used, true) || rows_ <= kAlwaysKeptRows) cached.kept = value;
  return value;
}

std::shared_ptr<arrow::Array> FileChunk::Column(AddField field) const {
  const std::lock_guard lock(mutex_);
  return columns_[field].kept ? *columns_[field].kept : Offer(columns_[field], LoadColumn(field));
}

std::shared_ptr<arrow::Array> FileChunk::Column(AddField field, int64_t first,
                                                int64_t count) const {
  const std::lock_guard lock(mutex_);
  Cached<arrow::Array>& cached = columns_[field];
  if (cached.kept || rows_ <= kAlwaysKeptRows || count > rows_ / 4 ||
      ++cached.excerpts > kMaxExcerpts)
    return Excerpt(Column(field), first, count);
  return LoadRows(field, first, count);
}

std::vector<ScalarColumnPtr> FileChunk::Stats(std::span<const StatsLeaf> leaves) const {
  const std::lock_guard lock(mutex_);
  const auto cached = [&](size_t i) -> auto& {
    return typed_[{leaves[i].path, leaves[i].type.ToString()}];
  };
  const auto offer = [&](size_t i, ScalarColumn column) {
    return Offer(cached(i), std::make_shared<const ScalarColumn>(std::move(column)));
  };
  std::vector<ScalarColumnPtr> columns(leaves.size());
  std::vector<StatsLeaf> from_json;
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (const auto& kept = cached(i).kept) {
      columns[i] = *kept;
    } else if (const std::shared_ptr<arrow::Array> parsed = LoadParsedStats(leaves[i].path)) {
      columns[i] = offer(i, ScalarColumn::FromArrow(parsed, leaves[i].type));
    } else {
      from_json.push_back(leaves[i]);
    }
  }
  if (from_json.empty()) return columns;

  std::vector<ScalarColumn> parsed = MakeColumns(from_json, rows_);
  StatsParser parser(from_json);
  VisitStats(AllRows(),
             [&](size_t row, std::string_view json) { parser.Parse(json, row, parsed); });
  for (size_t i = 0, next = 0; i < leaves.size(); ++i) {
    if (columns[i]) continue;
    parsed[next].Retain(parser.strings());
    columns[i] = offer(i, std::move(parsed[next++]));
  }
  return columns;
}

ScalarColumnPtr FileChunk::PartitionColumn(const std::string& physical_name, const Type& type,
                                           const TimeZone& zone) const {
  const std::lock_guard lock(mutex_);
  Cached<const ScalarColumn>& cached =
      typed_[{{"partitionValues", physical_name, zone.name()}, type.ToString()}];
  if (cached.kept) return *cached.kept;
  return Offer(cached, std::make_shared<const ScalarColumn>(ParsePartitionColumn(
                           Column(kAddPartitionValues).get(), rows_, physical_name, type, zone)));
}

std::string FileChunk::KeyAt(int64_t row) const {
  return FileKey(static_cast<const arrow::StringArray&>(*Column(kAddPath)).GetView(row),
                 DeletionVectorAt(Column(kAddDeletionVector).get(), row));
}

std::shared_ptr<const std::vector<uint64_t>> FileChunk::KeyHashes() const {
  const std::lock_guard lock(mutex_);
  if (key_hashes_.kept) return *key_hashes_.kept;

  const std::shared_ptr<arrow::Array> vectors = LoadColumn(kAddDeletionVector);
  std::vector<uint64_t> hashes(rows_);
  VisitPaths([&](int64_t row, std::string_view path) {
    const bool is_key = (!vectors || vectors->IsNull(row)) && !path.starts_with("file:") &&
                        path.find('%') == std::string_view::npos;
    const std::hash<std::string_view> hash;
    hashes[row] = is_key ? hash(path) : hash(FileKey(path, DeletionVectorAt(vectors.get(), row)));
  });
  return Offer(key_hashes_, std::make_shared<const std::vector<uint64_t>>(std::move(hashes)));
}

ScalarColumn ParsePartitionColumn(const arrow::Array* partition_values, int64_t rows,
                                  const std::string& physical_name, const Type& type,
                                  const TimeZone& zone) {
  ScalarColumn column(type, rows);
  if (partition_values == nullptr) return column;
  const auto& map = static_cast<const arrow::MapArray&>(*partition_values);
  const auto& texts = static_cast<const arrow::StringArray&>(*map.items());
  // Files far outnumber values. The column's views point at the values; the keys are not read
  // again.
  const auto parsed = std::make_shared<std::unordered_map<std::string_view, Value>>();
  column.Retain(parsed);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t entry = map.IsValid(row) ? FindEntry(map, row, physical_name) : -1;
    if (entry < 0 || texts.IsNull(entry)) continue;
    const auto [value, is_new] = parsed->try_emplace(texts.GetView(entry));
    if (is_new) value->second = ParsePartitionValue(value->first, type, zone);
    column.SetValue(row, value->second);
  }
  return column;
}

}  // namespace silt
