#include "write/table_writer.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/internal_error.h"
#include "log/table_properties.h"
#include "write/partitioner.h"
#include "write/rewrite.h"
#include "write/row_router.h"

namespace silt {
namespace {

using Batches = arrow::RecordBatchVector;

// Fewer are encoded before another thread would wake.
constexpr int64_t kLeastSharedBytes = 1 << 20;

}  // namespace

SizeLimits FileLimits(const Settings& settings, const Metadata& metadata,
                      const TableWriteOptions& options) {
  SizeLimits limits;
  const int64_t rows =
      options.max_records_per_file.value_or(settings.GetInt("spark.sql.files.maxRecordsPerFile"));
  if (rows > 0) limits.rows = rows;
  std::optional<bool> optimize = options.optimize_write;
  if (!optimize) optimize = settings.FindBool("spark.databricks.delta.optimizeWrite.enabled");
  if (optimize.value_or(TableProperties(metadata).IsOn("delta.autoOptimize.optimizeWrite"))) {
    limits.value_bytes = settings.GetInt("spark.databricks.delta.optimizeWrite.binSize");
  } else {
    limits.bytes = settings.GetInt("silt.write.maxFileSize");
  }
  return limits;
}

class TableWriter::State {
 public:
  class RoutingLane;

  State(const Context& context, std::shared_ptr<Store> store, const Metadata& metadata,
        const TableWriteOptions& options)
      : context_(context),
        metadata_(metadata),
        tags_(options.tags),
        file_limits_(FileLimits(context.settings, metadata, options)),
        group_limits_(file_limits_.ForRowGroups()),
        files_(context, std::move(store), metadata, options.kind),
        router_(context, files_, group_limits_) {}

  void Write(arrow::RecordBatchReader& reader, std::function<void()> meanwhile);
  bool Copy(std::span<const StoredFile> files, std::span<const std::string> columns);
  WrittenFiles Finish();

 private:
  struct Partition {
    Partition(State& state, const StringPairs& values)
        : series(state.files_, {.partition_values = values, .tags = state.tags_},
                 state.file_limits_),
          slot(state.router_.AddSlot(series)) {}

    FileSeries series;
    RowRouter::Slot& slot;
  };

  bool partitioned() const { return !metadata_.partition_columns.empty(); }
  Partition& PartitionFor(const StringPairs& values);
  void Accept(const arrow::RecordBatch& batch);
  std::function<void()> TaskFor(Batches batches);

  void Route(const Batches& batches);

  const Context context_;
  const Metadata metadata_;
  const StringPairs tags_;
  const SizeLimits file_limits_;
  const SizeLimits group_limits_;
  DataFiles files_;
  RowRouter router_;
  std::atomic<int64_t> rows_ = 0;

  std::mutex mutex_;
  std::map<StringPairs, Partition> partitions_;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
};

class TableWriter::State::RoutingLane final : public Lane {
 public:
  explicit RoutingLane(State& state)
      : state_(state), shredder_(state.files_.layout()), lane_(state.router_) {
    if (state.partitioned()) {
      partitioner_.emplace(state.metadata_, state.files_.partition_positions(),
                           state.files_.layout().options());
    }
  }

  void Push(std::shared_ptr<arrow::RecordBatch> batch) override {
    state_.Accept(*batch);
    if (!partitioner_) {
      RowRouter::Slot& slot = state_.PartitionFor({}).slot;
      return shredder_.ForEachBlock(*batch, kCachedBlockRows, [&](const LeafBlock& block, int64_t) {
        lane_.Append(slot, block);
      });
    }
    shredder_.ForEachBlock(*batch, ScatterRows(partitioner_->partitions().size()),
                           [&](const LeafBlock& block, int64_t offset) {
                             partitioner_->Classify(*batch, offset, block[0].rows);
                             std::vector<RowRouter::Slot*> slots;
                             for (const StringPairs& values : partitioner_->partitions())
                               slots.push_back(&state_.PartitionFor(values).slot);
                             lane_.Scatter(block, partitioner_->keys(), slots);
                           });
  }

  // The router holds the rows, so there is nothing to hand over.
  void Close() override {}

 private:
  State& state_;
  Shredder shredder_;
  RowRouter::Lane lane_;
  std::optional<Partitioner> partitioner_;
};

TableWriter::State::Partition& TableWriter::State::PartitionFor(const StringPairs& values) {
  const std::lock_guard lock(mutex_);
  return partitions_.try_emplace(values, *this, values).first->second;
}

void TableWriter::State::Accept(const arrow::RecordBatch& batch) {
  if (batch.num_columns() != std::ssize(files_.schema())) {
    throw InternalError(fmt::format("The writer got {} columns for a table of {}.",
                                    batch.num_columns(), files_.schema().size()));
  }
  rows_ += batch.num_rows();
}

// Cuts the stream into tasks of a row group each, or less where rows are wide or memory is short.
void TableWriter::State::Write(arrow::RecordBatchReader& reader, std::function<void()> meanwhile) {
  const size_t max_pending = 2 * context_.pool.size();
  const int64_t task_bytes =
      std::clamp<int64_t>(context_.memory.buffer_share() / (2 * max_pending), 1 << 20, 128 << 20);
  const int64_t task_rows = partitioned() ? kRowGroupRows : group_limits_.rows;
  Shredder sampler(files_.layout());
  TaskGroup tasks(context_.pool);
  Batches gathered;
  int64_t rows = 0;
  int64_t bytes = 0;
  while (const auto batch = Unwrap(reader.Next())) {
    context_.progress.ThrowIfCancelled();
    if (!partitioned()) Accept(*batch);
    const int64_t row_bytes = sampler.EstimateRowBytes(*batch);
    for (int64_t offset = 0; offset < batch->num_rows();) {
      const int64_t count = std::min(
          {batch->num_rows() - offset, task_rows - rows, (task_bytes - bytes) / row_bytes + 1});
      gathered.push_back(count == batch->num_rows() ? batch : batch->Slice(offset, count));
      offset += count;
      rows += count;
      bytes += count * row_bytes;
      if (rows < task_rows && bytes < task_bytes) continue;
      tasks.Spawn(TaskFor(std::exchange(gathered, {})));
      tasks.Wait(max_pending);
      rows = bytes = 0;
    }
  }
  if (meanwhile) tasks.Spawn(std::move(meanwhile));
  // The last rows would otherwise keep one thread busy and the others idle.
  if (!partitioned() && bytes >= kLeastSharedBytes && group_limits_.Allow(rows, bytes, bytes) &&
      rows >= kCachedBlockRows * std::ssize(gathered)) {
    PartitionFor({}).series.Append(EncodeByColumn(files_.layout(), gathered, context_.pool));
  } else if (!gathered.empty()) {
    TaskFor(std::move(gathered))();
  }
  tasks.Wait();
}

std::function<void()> TableWriter::State::TaskFor(Batches batches) {
  if (partitioned()) return [this, batches = std::move(batches)] { Route(batches); };
  FileSeries& series = PartitionFor({}).series;
  return [this, &series, turn = series.TakeTurn(), batches = std::move(batches)] {
    series.Append(turn, EncodeBatches(files_.layout(), group_limits_, batches));
  };
}

void TableWriter::State::Route(const Batches& batches) {
  std::unique_lock lock(mutex_);
  if (idle_lanes_.empty()) idle_lanes_.push_back(std::make_unique<RoutingLane>(*this));
  std::unique_ptr<Lane> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  lock.unlock();
  for (const auto& batch : batches) lane->Push(batch);
  lock.lock();
  idle_lanes_.push_back(std::move(lane));
}

bool TableWriter::State::Copy(std::span<const StoredFile> files,
                              std::span<const std::string> columns) {
  if (partitioned() || file_limits_.rows != SizeLimits::kNone) return false;
  Schema schema = files_.schema();
  for (size_t i = 0; i < columns.size(); ++i) schema[i].name = columns[i];
  const FileLayout as_stored(schema);
  const auto fits = [&](const SourceRowGroup& group) {
    return group.size <= std::min({4 * kRowGroupBytes, file_limits_.bytes,
                                   context_.memory.buffer_share() / 16}) &&
           group.uncompressed_size <= file_limits_.value_bytes;
  };
  std::vector<std::vector<SourceRowGroup>> by_file(files.size());
  std::atomic<bool> declined = false;
  context_.pool.ParallelFor(files.size(), [&](size_t i) {
    if (declined) return;
    const StoredFile& file = files[i];
    auto groups =
        ReadRowGroups(as_stored, file.location(), [file] { return file.store->Open(file.key); });
    if (groups && std::ranges::all_of(*groups, fits)) {
      by_file[i] = *std::move(groups);
    } else {
      declined = true;
    }
  });
  if (declined) return false;
  std::vector<SourceRowGroup> groups;
  for (std::vector<SourceRowGroup>& own : by_file)
    std::ranges::move(own, std::back_inserter(groups));
  for (const SourceRowGroup& group : groups) rows_ += group.rows;
  FileSeries& series = PartitionFor({}).series;
  MergeInto(context_, files_.layout(), groups, series, CopyCheck::kDecode);
  series.CloseFile();
  return true;
}

WrittenFiles TableWriter::State::Finish() {
  router_.Finish();

  WrittenFiles written{.rows = rows_};
  for (auto& [values, partition] : partitions_) {
    for (AddFile& file : partition.series.TakeFiles()) {
      written.bytes += file.size;
      written.files.push_back(std::move(file));
    }
  }
  files_.Release();
  return written;
}

TableWriter::TableWriter(const Context& context, std::shared_ptr<Store> store,
                         const Metadata& metadata, const TableWriteOptions& options)
    : state_(std::make_unique<State>(context, std::move(store), metadata, options)) {}

TableWriter::~TableWriter() = default;

std::unique_ptr<BatchSink::Lane> TableWriter::OpenLane() {
  return std::make_unique<State::RoutingLane>(*state_);
}

void TableWriter::Write(arrow::RecordBatchReader& reader, std::function<void()> meanwhile) {
  state_->Write(reader, std::move(meanwhile));
}

bool TableWriter::Copy(std::span<const StoredFile> files, std::span<const std::string> columns) {
  return state_->Copy(files, columns);
}

WrittenFiles TableWriter::Finish() { return state_->Finish(); }

}  // namespace silt
