#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/batch_sink.h"
#include "base/context.h"
#include "log/actions.h"
#include "storage/uri.h"
#include "write/data_file_kind.h"

namespace silt {

struct TableWriteOptions {
  DataFileKind kind;
  // The writer options of these names. Unset: the session's settings and the table's properties.
  std::optional<bool> optimize_write;
  std::optional<int64_t> max_records_per_file;
  StringPairs tags;
};

struct WrittenFiles {
  std::vector<AddFile> files;
  int64_t rows = 0;
  int64_t bytes = 0;
};

struct SizeLimits;

// When a write starts another file. Only an optimized write has a limit on `value_bytes`.
SizeLimits FileLimits(const Settings& settings, const Metadata& metadata,
                      const TableWriteOptions& options);

// Turns rows into a table's data files, with statistics, within the memory budget.
//
// A batch has the table's columns and then any hidden ones, each in any Arrow layout of its
// type. NOT NULL is enforced at any depth; casts and other constraints are the caller's. Destroyed
// before Finish has returned, the writer deletes what it wrote.
class TableWriter final : public BatchSink {
 public:
  // Does no I/O. Throws if the table's schema cannot be stored.
  TableWriter(const Context& context, std::shared_ptr<Store> store, const Metadata& metadata,
              const TableWriteOptions& options = {});
  ~TableWriter() override;

  std::unique_ptr<Lane> OpenLane() override;
  // Reads on the calling thread and encodes on the pool. An unpartitioned table's files keep the
  // order of the rows. Once all are read, `meanwhile` runs on the pool beside their encoding.
  void Write(arrow::RecordBatchReader& reader, std::function<void()> meanwhile = {});

  // Instead of those two: takes over the pages of Parquet files, in which the table's columns have
  // these names. Returns false, having written nothing, unless all are stored in a way that allows
  // it.
  bool Copy(std::span<const StoredFile> files, std::span<const std::string> columns);

  // Call it once, when every lane is closed. The files are the caller's from then on.
  WrittenFiles Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace silt
