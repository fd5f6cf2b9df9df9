#include <arrow/table.h>

#include <condition_variable>
#include <duckdb.hpp>
#include <thread>

#include "base/arrow_status.h"
#include "engine/arrow_output.h"
#include "engine/arrow_source.h"
#include "engine/csv_scan.h"
#include "engine/database.h"
#include "engine/delta_scan.h"
#include "engine/duckdb_types.h"
#include "engine/errors.h"
#include "engine/kernel_function.h"
#include "engine/module.h"
#include "engine/sink_collector.h"
#include "log/file_chunk.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

// About a millisecond, so that short queries never sleep.
constexpr int64_t kStepsBeforeSleep = 1000;
constexpr std::chrono::microseconds kIdleSleep(100);

constexpr std::chrono::milliseconds kCancellationDelay(20);

// ICU has no zone called "+08:00", but takes it after "GMT".
std::string IcuZoneName(const TimeZone& zone) {
  const std::string name = zone.name();
  return name.starts_with('+') || name.starts_with('-') ? "GMT" + name : name;
}

class Connection final : public EngineStatement {
 public:
  Connection(const Context& context, std::shared_ptr<Database> database)
      : context_(context),
        zone_(SessionZone(context)),
        database_(std::move(database)),
        connection_(database_->duckdb()),
        watcher_([this](const std::stop_token& stop) { PassOnCancellation(stop); }) {
    if (zone_.name() != Database::kZone)
      Run("SET TimeZone = '" + IcuZoneName(zone_) + "'", nullptr);
  }

  std::string AddScan(ScanRequest request, bool reports_progress) override {
    return AddDeltaScan(client(), context_, std::move(request), reports_progress);
  }

  std::string AddCsv(std::shared_ptr<const CsvTable> table) override {
    return AddCsvScan(client(), context_, std::move(table));
  }

  std::string AddArrow(std::shared_ptr<arrow::Table> table) override {
    return AddArrowSource(client(), context_, std::move(table));
  }

  std::string AddArrow(std::shared_ptr<arrow::RecordBatchReader> reader) override {
    ++reader_count_;
    return AddArrowSource(client(), context_, std::move(reader));
  }

  int reader_count() const override { return reader_count_; }

  std::string AddKernel(std::shared_ptr<const Kernel> kernel, KernelTypes types) override {
    return AddKernelCall(client(), std::move(kernel), std::move(types));
  }

  Schema Describe(const std::string& sql) override {
    return WithSiltErrors([&] {
      const auto prepared = connection_.Prepare(sql);
      if (prepared->HasError()) throw TranslateError(prepared->GetErrorObject());
      Schema schema;
      for (const std::string& name : prepared->GetNames())
        schema.push_back({name, FromDuckDb(prepared->GetTypes()[schema.size()])});
      return schema;
    });
  }

  std::shared_ptr<arrow::Table> Collect(const std::string& sql, const Schema& schema) override {
    QueryOutput output{schema, ToArrow(schema, zone_.name()), RowOrder::kPreserved};
    Run(sql, &output);
    arrow::RecordBatchVector batches;
    for (auto& [run, batch] : output.batches) batches.push_back(std::move(batch));
    return Unwrap(batches.empty() ? arrow::Table::MakeEmpty(output.layout)
                                  : arrow::Table::FromRecordBatches(output.layout, batches));
  }

  int64_t Stream(const std::string& sql, const Schema& schema, BatchSink& sink,
                 RowOrder order) override {
    QueryOutput output{schema, ToCompactArrow(schema, zone_.name()), order, &sink};
    Run(sql, &output);
    return output.rows;
  }

  void Execute(const std::string& sql) override { Run(sql, nullptr); }

  int64_t CreateTemporaryTable(const std::string& name, const std::string& sql) override {
    const auto count = Run("CREATE TEMPORARY TABLE " + name + " AS " + sql, nullptr);
    return count->Fetch()->GetValue(0, 0).GetValue<int64_t>();
  }

  std::vector<ScanReport> ScanReports() const override { return DeltaScanReports(client()); }

 private:
  duckdb::ClientContext& client() const { return *connection_.context; }

  // The statement's own thread cannot: one step of a join may keep it for minutes.
  void PassOnCancellation(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, kCancellationDelay, [&] { return stop.stop_requested(); })) {
      if (context_.progress.cancelled()) connection_.Interrupt();
    }
  }

  duckdb::unique_ptr<duckdb::QueryResult> Run(const std::string& sql, QueryOutput* output) {
    return WithSiltErrors([&] {
      duckdb::unique_ptr<duckdb::QueryResult> result;
      for (auto& statement : connection_.ExtractStatements(sql)) {
        duckdb::ClientConfig::GetConfig(client()).get_result_collector =
            output != nullptr ? CollectInto(*output) : nullptr;
        result = Finish(*connection_.PendingQuery(
            std::move(statement), duckdb::QueryResultOutputType::FORCE_MATERIALIZED));
      }
      return result;
    });
  }

  // Works on the query beside DuckDB's threads. When this returns or throws, none of them does.
  duckdb::unique_ptr<duckdb::QueryResult> Finish(duckdb::PendingQueryResult& query) {
    using duckdb::PendingExecutionResult;
    for (int64_t idle_steps = 0; !query.HasError();) {
      const PendingExecutionResult step = query.ExecuteTask();
      if (duckdb::PendingQueryResult::IsResultReady(step)) break;
      if (step == PendingExecutionResult::BLOCKED) query.WaitForTask();
      // DuckDB has no call that waits for its other threads.
      idle_steps = step == PendingExecutionResult::NO_TASKS_AVAILABLE ? idle_steps + 1 : 0;
      if (idle_steps > 0) std::this_thread::yield();
      if (idle_steps > kStepsBeforeSleep) std::this_thread::sleep_for(kIdleSleep);
    }
    duckdb::unique_ptr<duckdb::QueryResult> result = query.HasError() ? nullptr : query.Execute();
    context_.progress.ThrowIfCancelled();
    if (!result || result->HasError())
      throw TranslateError(result ? result->GetErrorObject() : query.GetErrorObject());
    return result;
  }

  const Context context_;
  const TimeZone zone_;
  const std::shared_ptr<Database> database_;
  duckdb::Connection connection_;
  int reader_count_ = 0;
  std::jthread watcher_;
};

std::unique_ptr<EngineStatement> Connect(const Context& context,
                                         std::shared_ptr<Database>& database) {
  if (!database || !database->Serves(context))
    database = WithSiltErrors([&] { return std::make_shared<Database>(context); });
  return std::make_unique<Connection>(context, database);
}

std::string TypeText(const Type& type) { return ToDuckDb(type).ToString(); }

std::string ValueText(const Value& value, const Type& type) {
  return ToDuckDb(value, type).ToString();
}

}  // namespace
}  // namespace silt

const silt::EngineModule kSiltEngineModule = {silt::Connect, silt::TypeText, silt::ValueText};
