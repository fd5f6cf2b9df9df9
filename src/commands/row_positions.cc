#include "commands/row_positions.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include "base/arrow_status.h"
#include "base/serial_sink.h"

namespace silt {

int64_t RowPositions::Count() const {
  int64_t count = 0;
  for (const auto& [file, rows] : by_file) count += rows.size();
  return count;
}

RowPositions FindPositions(PlanRunner& runner, PlanPtr rows, ExprPtr file, ExprPtr position) {
  RowPositions found;
  const auto add = [&](const std::shared_ptr<arrow::RecordBatch>& batch) {
    const auto* files = batch->column_data(0)->GetValues<int64_t>(1);
    const auto* positions = batch->column_data(1)->GetValues<uint64_t>(1);
    found.given += batch->num_rows();
    for (int64_t first = 0, end = 0; first < batch->num_rows(); first = end) {
      while (end < batch->num_rows() && files[end] == files[first]) ++end;
      found.by_file[files[first]].Add(std::span(positions + first, positions + end));
    }
  };
  const Relation addresses = Unnamed(std::move(rows), {std::move(file), std::move(position)});
  if (const auto held = runner.ReadDirectly(addresses)) {
    while (const auto batch = Unwrap(held->Next())) add(batch);
  } else {
    SerialSink sink(add);
    runner.Stream(addresses, sink, RowOrder::kAny);
  }
  return found;
}

}  // namespace silt
