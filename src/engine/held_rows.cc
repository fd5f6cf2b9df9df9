#include "engine/held_rows.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include <deque>

#include "base/arrow_status.h"
#include "base/serial_sink.h"
#include "engine/sources.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

constexpr char kTooLarge[] = "ROWS_TOO_LARGE_TO_HOLD";

// A slice counts only its part of the buffers, where Arrow can tell that.
int64_t SizeOf(const arrow::RecordBatch& batch) {
  return arrow::util::ReferencedBufferSize(batch).ValueOrElse(
      [&] { return arrow::util::TotalBufferSize(batch); });
}

class ResumedReader final : public arrow::RecordBatchReader {
 public:
  ResumedReader(const arrow::RecordBatchVector& read,
                std::shared_ptr<arrow::RecordBatchReader> rest)
      : read_(read.begin(), read.end()), rest_(std::move(rest)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return rest_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    if (read_.empty()) return rest_->ReadNext(batch);
    *batch = std::move(read_.front());
    read_.pop_front();
    return arrow::Status::OK();
  }

 private:
  std::deque<std::shared_ptr<arrow::RecordBatch>> read_;
  const std::shared_ptr<arrow::RecordBatchReader> rest_;
};

class InspectedReader final : public arrow::RecordBatchReader {
 public:
  InspectedReader(std::shared_ptr<arrow::RecordBatchReader> input, Inspect inspect)
      : input_(std::move(input)), inspect_(std::move(inspect)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return input_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    if (passed_.empty()) InspectMore();
    *batch = nullptr;
    if (passed_.empty()) return arrow::Status::OK();
    *batch = std::move(passed_.front());
    passed_.pop_front();
    return arrow::Status::OK();
  }

 private:
  void InspectMore() {
    // Enough that starting a query costs little beside it.
    constexpr int64_t kBytes = 32 << 20;
    constexpr size_t kBatches = 1024;
    arrow::RecordBatchVector batches;
    for (int64_t bytes = 0; !ended_ && bytes < kBytes && batches.size() < kBatches;) {
      std::shared_ptr<arrow::RecordBatch> batch = Unwrap(input_->Next());
      ended_ = batch == nullptr;
      if (ended_) break;
      bytes += SizeOf(*batch);
      batches.push_back(std::move(batch));
    }
    if (!batches.empty())
      inspect_(
          std::make_shared<ArrowSource>(Unwrap(arrow::RecordBatchReader::Make(batches, schema()))));
    passed_.assign(batches.begin(), batches.end());
  }

  const std::shared_ptr<arrow::RecordBatchReader> input_;
  const Inspect inspect_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> passed_;
  bool ended_ = false;
};

}  // namespace

std::shared_ptr<arrow::Table> HoldStream(const Progress& progress,
                                         std::shared_ptr<arrow::RecordBatchReader>& reader,
                                         int64_t limit) {
  arrow::RecordBatchVector batches;
  while (const auto batch = Unwrap(reader->Next())) {
    progress.ThrowIfCancelled();
    batches.push_back(batch);
    limit -= SizeOf(*batch);
    if (limit >= 0) continue;
    reader = std::make_shared<ResumedReader>(batches, reader);
    return nullptr;
  }
  return Unwrap(arrow::Table::FromRecordBatches(reader->schema(), batches));
}

std::shared_ptr<arrow::Table> HoldResult(EngineStatement& statement, const std::string& sql,
                                         const Schema& schema, int64_t limit) {
  arrow::RecordBatchVector batches;
  SerialSink sink([&](std::shared_ptr<arrow::RecordBatch> batch) {
    limit -= SizeOf(*batch);
    if (limit < 0) throw Error(kTooLarge, "The rows do not fit in memory.");
    batches.push_back(std::move(batch));
  });
  try {
    statement.Stream(sql, schema, sink, RowOrder::kAny);
  } catch (const Error& error) {
    if (error.error_class() != kTooLarge) throw;
    return nullptr;
  }
  return Unwrap(batches.empty() ? arrow::Table::MakeEmpty(ToArrow(schema))
                                : arrow::Table::FromRecordBatches(batches));
}

std::shared_ptr<arrow::RecordBatchReader> Inspected(
    std::shared_ptr<arrow::RecordBatchReader> reader, Inspect inspect) {
  return std::make_shared<InspectedReader>(std::move(reader), std::move(inspect));
}

PlanPtr ScanOfHeld(std::shared_ptr<arrow::Table> rows, Exprs columns) {
  return Share(
      {Plan::Scan{std::make_shared<ArrowSource>(std::move(rows))}, {}, std::move(columns)});
}

}  // namespace silt
