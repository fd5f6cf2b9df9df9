#pragma once

#include <arrow/type_fwd.h>

#include <duckdb.hpp>
#include <memory>
#include <string>
#include <vector>

#include "schema/type.h"

namespace silt {

// ToArrow(schema, zone), but with 64-bit decimals wherever they suffice.
std::shared_ptr<arrow::Schema> ToCompactArrow(const Schema& schema, const std::string& zone);

// Gathers DuckDB's chunks into an Arrow batch. Columns, and struct fields too, match by position,
// and are cast where their types differ from `schema`. Used by one thread at a time.
class ArrowBatchBuilder {
 public:
  // `layout` is what ToArrow or ToCompactArrow gives for `schema`.
  ArrowBatchBuilder(duckdb::ClientContext& client, const Schema& schema,
                    std::shared_ptr<arrow::Schema> layout);
  ~ArrowBatchBuilder();

  void Append(duckdb::DataChunk& chunk);
  int64_t rows() const { return rows_; }
  int64_t bytes() const;
  // Returns the rows so far, and starts again.
  std::shared_ptr<arrow::RecordBatch> Finish();

 private:
  class Column;

  const std::shared_ptr<arrow::Schema> layout_;
  std::vector<Column> columns_;
  int64_t rows_ = 0;
};

}  // namespace silt
