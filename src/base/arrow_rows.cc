#include "base/arrow_rows.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/buffer_pool.h"

namespace silt {

bool HasType(const arrow::DataType& type,
             const std::function<bool(const arrow::DataType&)>& matches) {
  if (matches(type)) return true;
  if (type.id() == arrow::Type::EXTENSION)
    return HasType(*static_cast<const arrow::ExtensionType&>(type).storage_type(), matches);
  if (type.id() == arrow::Type::DICTIONARY)
    return HasType(*static_cast<const arrow::DictionaryType&>(type).value_type(), matches);
  return std::ranges::any_of(type.fields(),
                             [&](const auto& field) { return HasType(*field->type(), matches); });
}

std::shared_ptr<arrow::RecordBatch> TryToCombine(const arrow::Table& rows, ThreadPool& pool) {
  const std::vector<std::shared_ptr<arrow::ChunkedArray>>& chunked = rows.columns();
  arrow::ArrayVector columns(chunked.size());
  pool.ParallelFor(columns.size(), [&](size_t i) {
    const arrow::ArrayVector& chunks = chunked[i]->chunks();
    const auto is_dictionary = [](const arrow::DataType& type) {
      return type.id() == arrow::Type::DICTIONARY;
    };
    if (chunks.size() <= 1) {
      columns[i] =
          chunks.empty() ? arrow::MakeEmptyArray(chunked[i]->type()).ValueOr(nullptr) : chunks[0];
    } else if (!HasType(*chunked[i]->type(), is_dictionary)) {
      columns[i] = arrow::Concatenate(chunks, BufferPool()).ValueOr(nullptr);
    }
  });
  if (std::ranges::count(columns, nullptr) > 0) return nullptr;
  return arrow::RecordBatch::Make(rows.schema(), rows.num_rows(), std::move(columns));
}

std::shared_ptr<arrow::Array> Indexed(const std::shared_ptr<arrow::Array>& indices,
                                      const std::shared_ptr<arrow::Array>& values) {
  return std::make_shared<arrow::DictionaryArray>(
      arrow::dictionary(indices->type(), values->type()), indices, values);
}

std::shared_ptr<arrow::Array> AsArray(std::vector<int64_t> numbers) {
  const int64_t count = std::ssize(numbers);
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(numbers)));
}

void SortRows(std::vector<int64_t>& positions, const arrow::Array& first,
              const arrow::Array& second) {
  const auto key = [major = first.data()->GetValues<int64_t>(1),
                    minor = second.data()->GetValues<int64_t>(1)](int64_t row) {
    return std::pair(major[row], minor[row]);
  };
  if (!std::ranges::is_sorted(positions, {}, key)) std::ranges::stable_sort(positions, {}, key);
}

std::shared_ptr<arrow::RecordBatch> TakeRows(const std::shared_ptr<arrow::RecordBatch>& rows,
                                             std::vector<int64_t> positions) {
  if (std::ssize(positions) == rows->num_rows() && std::ranges::is_sorted(positions)) return rows;
  arrow::compute::ExecContext context(BufferPool());
  return Unwrap(arrow::compute::Take(rows, AsArray(std::move(positions)),
                                     arrow::compute::TakeOptions::NoBoundsCheck(), &context))
      .record_batch();
}

}  // namespace silt
