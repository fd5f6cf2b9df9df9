#include "log/file_chunk.h"

#include <arrow/api.h>

#include <numeric>
#include <unordered_map>

#include "base/text.h"
#include "schema/partition_value.h"

namespace silt {
namespace {

constexpr int64_t kRowsPerTask = 1 << 16;

class MemoryChunk : public FileChunk {
 public:
  explicit MemoryChunk(AddColumns columns)
      : FileChunk(columns[kAddPath]->length()), columns_(std::move(columns)) {}

  bool in_memory() const override { return true; }

  void VisitStats(std::span<const uint32_t> rows, const StatsVisitor& visit) const override {
    const auto* stats = static_cast<const arrow::StringArray*>(columns_[kAddStats].get());
    for (size_t i = 0; stats != nullptr && i < rows.size(); ++i) {
      if (stats->IsValid(rows[i])) visit(i, stats->GetView(rows[i]));
    }
  }

 private:
  std::shared_ptr<arrow::Array> LoadColumn(AddField field) const override {
    return columns_[field];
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

const std::shared_ptr<arrow::Array>& FileChunk::Column(AddField field) const {
  return columns_[field].Get([&] { return LoadColumn(field); });
}

AddColumns FileChunk::ColumnsWithoutStats() const {
  AddColumns columns;
  for (int field = 0; field < kAddStats; ++field)
    columns[field] = Column(static_cast<AddField>(field));
  return columns;
}

std::vector<ScalarColumn> FileChunk::ParseJsonStats(const Context& context,
                                                    const std::vector<StatsLeaf>& leaves) const {
  std::vector<ScalarColumn> columns = MakeColumns(leaves, rows_);
  std::vector<std::shared_ptr<const void>> strings((rows_ + kRowsPerTask - 1) / kRowsPerTask);
  context.pool.ParallelFor(strings.size(), [&](size_t task) {
    context.progress.ThrowIfCancelled();
    const int64_t first = static_cast<int64_t>(task) * kRowsPerTask;
    std::vector<uint32_t> rows(std::min(kRowsPerTask, rows_ - first));
    std::iota(rows.begin(), rows.end(), first);
    StatsParser parser(leaves);
    VisitStats(rows,
               [&](size_t i, std::string_view json) { parser.Parse(json, first + i, columns); });
    strings[task] = parser.strings();
  });
  for (ScalarColumn& column : columns) {
    for (const auto& owner : strings) column.Retain(owner);
  }
  return columns;
}

std::vector<ScalarColumnPtr> FileChunk::Stats(const Context& context,
                                              std::span<const StatsLeaf> leaves) const {
  const std::lock_guard lock(typed_mutex_);
  const auto cached = [&](const StatsLeaf& leaf) -> auto& {
    return typed_[{leaf.path, leaf.type.ToString()}];
  };
  std::vector<StatsLeaf> from_json;
  for (const StatsLeaf& leaf : leaves) {
    if (cached(leaf)) continue;
    if (const std::shared_ptr<arrow::Array> parsed = LoadParsedStats(leaf.path)) {
      cached(leaf) = std::make_shared<ScalarColumn>(ScalarColumn::FromArrow(parsed, leaf.type));
    } else {
      from_json.push_back(leaf);
    }
  }
  if (!from_json.empty()) {
    std::vector<ScalarColumn> parsed = ParseJsonStats(context, from_json);
    for (size_t i = 0; i < parsed.size(); ++i)
      cached(from_json[i]) = std::make_shared<ScalarColumn>(std::move(parsed[i]));
  }
  std::vector<ScalarColumnPtr> columns;
  for (const StatsLeaf& leaf : leaves) columns.push_back(cached(leaf));
  return columns;
}

ScalarColumnPtr FileChunk::PartitionColumn(const std::string& physical_name, const Type& type,
                                           const TimeZone& zone) const {
  const std::lock_guard lock(typed_mutex_);
  ScalarColumnPtr& column =
      typed_[{{"partitionValues", physical_name, zone.name()}, type.ToString()}];
  if (!column) {
    column = std::make_shared<ScalarColumn>(
        ParsePartitionColumn(Column(kAddPartitionValues).get(), rows_, physical_name, type, zone));
  }
  return column;
}

std::string FileChunk::KeyAt(int64_t row) const {
  return FileKey(static_cast<const arrow::StringArray&>(*Column(kAddPath)).GetView(row),
                 DeletionVectorAt(Column(kAddDeletionVector).get(), row));
}

const std::vector<uint64_t>& FileChunk::KeyHashes() const {
  return key_hashes_.Get([&] {
    const auto& paths = static_cast<const arrow::StringArray&>(*Column(kAddPath));
    const arrow::Array* vectors = Column(kAddDeletionVector).get();
    std::vector<uint64_t> hashes(rows_);
    for (int64_t row = 0; row < rows_; ++row) {
      const std::string_view path = paths.GetView(row);
      const bool is_key = (vectors == nullptr || vectors->IsNull(row)) &&
                          !path.starts_with("file:") && path.find('%') == std::string_view::npos;
      const std::hash<std::string_view> hash;
      hashes[row] = is_key ? hash(path) : hash(FileKey(path, DeletionVectorAt(vectors, row)));
    }
    return hashes;
  });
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

TimeZone SessionZone(const Context& context) {
  return TimeZone::Named(context.settings.Get("spark.sql.session.timeZone"));
}

}  // namespace silt
