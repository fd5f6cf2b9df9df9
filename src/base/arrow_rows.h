#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <vector>

#include "base/thread_pool.h"

// Choosing and ordering rows that are in memory.
namespace silt {

// Whether `matches` holds for the type or one nested in it.
bool HasType(const arrow::DataType& type,
             const std::function<bool(const arrow::DataType&)>& matches);

// The rows as one batch. Null if their chunks cannot simply be joined: offsets would overflow, or
// they have dictionaries, whose indices Arrow would follow unchecked.
std::shared_ptr<arrow::RecordBatch> TryToCombine(const arrow::Table& rows, ThreadPool& pool);

// The `values` that `indices` name, as a dictionary array.
std::shared_ptr<arrow::Array> Indexed(const std::shared_ptr<arrow::Array>& indices,
                                      const std::shared_ptr<arrow::Array>& values);

std::shared_ptr<arrow::Array> AsArray(std::vector<int64_t> numbers);

// Sorts positions in two BIGINT arrays by the values there. It is quick on long sorted runs.
void SortRows(std::vector<int64_t>& positions, const arrow::Array& first,
              const arrow::Array& second);

// `positions` names each row at most once.
std::shared_ptr<arrow::RecordBatch> TakeRows(const std::shared_ptr<arrow::RecordBatch>& rows,
                                             std::vector<int64_t> positions);

}  // namespace silt
