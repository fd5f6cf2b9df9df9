#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "parquet/file_layout.h"
#include "parquet/row_group.h"

namespace parquet {
class FileMetaDataBuilder;
class RowGroupMetaDataBuilder;
}  // namespace parquet

namespace silt {

class ThreadPool;

// How the footers of Silt's files begin their "created by".
inline constexpr std::string_view kCreatedByPrefix = "silt version ";

// All the rows of `batches` as one row group. Their columns are the layout's schema in order.
EncodedRowGroup EncodeRowGroup(const FileLayout& layout, const arrow::RecordBatchVector& batches);

// Writes one Parquet file. Row groups are encoded apart from it, on any thread, and only appending
// them is serial. It borrows the layout, and is used by one thread at a time.
class ParquetWriter {
 public:
  // Receives the file's bytes in order, in pieces of a size that suits a system call.
  using Output = std::function<void(std::string_view)>;

  ParquetWriter(const FileLayout& layout, Output output);
  ~ParquetWriter();

  void Append(const EncodedRowGroup& group);
  // The same in steps: a chunk for each leaf, in order, and then the end.
  void AppendChunk(const EncodedChunk& chunk);
  void EndRowGroup(int64_t rows);
  // Encodes and appends the rows of `table`, a row group per thread. Its columns are the layout's
  // schema in order, in any Arrow layout. Each call ends a row group.
  void Append(const arrow::Table& table, ThreadPool& pool);

  // Writes the footer. Without this call the output is no Parquet file.
  void Finish();

  int64_t size() const { return size_; }
  int64_t rows() const { return rows_; }
  // One for each leaf of the layout, over all row groups.
  const std::vector<ColumnSummary>& summaries() const { return summaries_; }

 private:
  void Write(std::string_view bytes);
  void Flush();

  const FileLayout& layout_;
  Output output_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  // Null between row groups.
  parquet::RowGroupMetaDataBuilder* group_ = nullptr;
  int64_t group_bytes_ = 0;
  PodVector<char> pending_;
  int64_t size_ = 0;
  int64_t rows_ = 0;
  std::vector<ColumnSummary> summaries_;
};

}  // namespace silt
