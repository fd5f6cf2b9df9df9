#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <span>
#include <vector>

#include "log/row_set.h"
#include "write/rewrite.h"

namespace silt {

// What is to change in one data file. No row is in both sets.
struct FileEdit {
  // Without its deletion vector, whose rows are among `removed`.
  AddFile file;
  RowSet removed;
  RowSet replaced;
};

// A place among the rows of a list of edits.
struct RowAddress {
  size_t edit = 0;
  int64_t position = 0;
};

// The new values of replaced rows.
struct Replacements {
  // Ascending positions in the files' schema, and none of a partition column.
  std::vector<size_t> columns;
  // Those columns of the replaced rows in the order of their addresses: all, if they are in memory
  // anyway, and otherwise those from `first` to `last`.
  std::shared_ptr<arrow::RecordBatch> all;
  std::function<std::shared_ptr<arrow::RecordBatch>(RowAddress first, RowAddress last)> fetch;
};

// Writes each file again with its edit applied, unless no row is left. Rows keep their order, and
// row groups and columns that do not change are copied. `scan` takes an index into `edits`, and
// must give all the file's rows, in order.
std::vector<AddFile> EditFiles(const Context& context, DataFiles& output,
                               const std::shared_ptr<Store>& store, std::span<const FileEdit> edits,
                               const Replacements& replacements,
                               const std::function<void(size_t, BatchSink&)>& scan);

}  // namespace silt
