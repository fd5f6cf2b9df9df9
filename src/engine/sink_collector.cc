#include "engine/sink_collector.h"

#include <arrow/record_batch.h>

#include <duckdb/execution/operator/helper/physical_result_collector.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/prepared_statement_data.hpp>

#include "engine/arrow_output.h"

namespace silt {
namespace {

using duckdb::unique_ptr;

// A sink's batches are small enough to be still in the processor's cache when it encodes them.
constexpr int64_t kStreamedBatchRows = 8 << 10;
constexpr int64_t kKeptBatchRows = 128 << 10;
constexpr int64_t kBatchBytes = 32 << 20;

enum class Mode { kParallel, kParallelInNumberedRuns, kSerial };

class ThreadState : public duckdb::LocalSinkState {
 public:
  ThreadState(duckdb::ClientContext& client, QueryOutput& output)
      : output_(output), builder_(client, output.schema, output.layout) {}

  void Append(duckdb::DataChunk& chunk, uint64_t run) {
    if (run != run_) Flush();
    run_ = run;
    builder_.Append(chunk);
    if (builder_.rows() >= (output_.sink != nullptr ? kStreamedBatchRows : kKeptBatchRows) ||
        builder_.bytes() >= kBatchBytes)
      Flush();
  }

  void Flush() {
    if (builder_.rows() == 0) return;
    output_.rows += builder_.rows();
    std::shared_ptr<arrow::RecordBatch> batch = builder_.Finish();
    if (output_.sink == nullptr) {
      const std::lock_guard lock(output_.mutex);
      output_.batches.emplace(run_, std::move(batch));
      return;
    }
    if (!lane_) lane_ = output_.sink->OpenLane();
    lane_->Push(std::move(batch));
  }

  void Close() {
    Flush();
    if (lane_) std::exchange(lane_, nullptr)->Close();
  }

 private:
  QueryOutput& output_;
  ArrowBatchBuilder builder_;
  std::unique_ptr<BatchSink::Lane> lane_;
  uint64_t run_ = 0;
};

// A serial query may still run as several pipelines, one after the other. They share one state.
struct QueryState : duckdb::GlobalSinkState {
  std::optional<ThreadState> serial;
};

class SinkCollector : public duckdb::PhysicalResultCollector {
 public:
  SinkCollector(duckdb::PhysicalPlan& plan, duckdb::PreparedStatementData& data,
                QueryOutput& output, Mode mode)
      : PhysicalResultCollector(plan, data), output_(output), mode_(mode) {}

  bool ParallelSink() const override { return mode_ != Mode::kSerial; }
  bool SinkOrderDependent() const override { return mode_ == Mode::kSerial; }
  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return mode_ == Mode::kParallelInNumberedRuns
               ? duckdb::OperatorPartitionInfo::BatchIndex()
               : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(
      duckdb::ClientContext& client) const override {
    auto state = duckdb::make_uniq<QueryState>();
    if (mode_ == Mode::kSerial) state->serial.emplace(client, output_);
    return state;
  }

  unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(
      duckdb::ExecutionContext& context) const override {
    return duckdb::make_uniq<ThreadState>(context.client, output_);
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& /*context*/, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    ThreadState& state = mode_ == Mode::kSerial ? *input.global_state.Cast<QueryState>().serial
                                                : input.local_state.Cast<ThreadState>();
    state.Append(chunk, mode_ == Mode::kParallelInNumberedRuns
                            ? state.partition_info.batch_index.GetIndex()
                            : 0);
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*context*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    input.local_state.Cast<ThreadState>().Close();
    return duckdb::SinkCombineResultType::FINISHED;
  }

  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline& /*pipeline*/, duckdb::Event& /*event*/,
                                    duckdb::ClientContext& /*client*/,
                                    duckdb::OperatorSinkFinalizeInput& input) const override {
    if (mode_ == Mode::kSerial) input.global_state.Cast<QueryState>().serial->Close();
    return duckdb::SinkFinalizeType::READY;
  }

  unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    auto no_rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(
        duckdb::Allocator::DefaultAllocator(), types);
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(
        statement_type, properties, names, std::move(no_rows), duckdb::ClientProperties());
  }

 private:
  QueryOutput& output_;
  const Mode mode_;
};

}  // namespace

duckdb::get_result_collector_t CollectInto(QueryOutput& output) {
  return [&output](duckdb::ClientContext& client,
                   duckdb::PreparedStatementData& data) -> duckdb::PhysicalOperator& {
    using Planner = duckdb::PhysicalPlanGenerator;
    duckdb::PhysicalOperator& root = data.physical_plan->Root();
    Mode mode = output.order == RowOrder::kAny ? Mode::kParallel : Mode::kSerial;
    if (output.sink == nullptr && Planner::UseBatchIndex(client, root))
      mode = Mode::kParallelInNumberedRuns;
    if (output.sink == nullptr && !Planner::PreserveInsertionOrder(client, root))
      mode = Mode::kParallel;
    return data.physical_plan->Make<SinkCollector>(data, output, mode);
  };
}

}  // namespace silt
