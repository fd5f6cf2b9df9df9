#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/batch_sink.h"
#include "base/context.h"
#include "log/row_set.h"
#include "log/snapshot.h"
#include "schema/type.h"

namespace silt {

struct CsvTable;
class Database;
class EngineStatement;
struct Kernel;
struct KernelTypes;

struct ScanRequest {
  SnapshotPtr snapshot;
  // Unset: all of the snapshot's files. Filters in the SQL narrow it further either way.
  std::optional<FileSelection> files;
  // Each adds a BIGINT column after the table's, in this order: the row's FileId, and its position
  // in that file, deleted rows counted.
  bool with_file_id = false;
  bool with_row_index = false;
  // Adds the columns that RowTrackingColumns gives, if any, filled in for every row. They come
  // directly after the table's.
  bool with_row_tracking = false;
  // For some of the files, the only rows to read, whatever their deletion vectors say.
  std::shared_ptr<const std::map<FileId, RowSet>> only_rows;

  // The columns that are read from the files.
  Schema StoredSchema() const;
  Schema OutputSchema() const;
};

// What the SQL run so far has read through one Delta scan.
struct ScanReport {
  SnapshotPtr snapshot;
  FileSelection files_read;
  int64_t bytes_read = 0;  // The sizes of those files.
  int64_t total_files = 0;
  int64_t total_bytes = 0;
};

// Whether a sink may get rows through several lanes, or through one in the query's order.
enum class RowOrder { kAny, kPreserved };

// Query execution for one session. DuckDB is loaded and started on first use. Thread-safe.
class Engine {
 public:
  std::unique_ptr<EngineStatement> Connect(const Context& context);

  // Feeds `sink` the live rows of `files`, under the snapshot's logical schema.
  void Scan(const Context& context, ScanRequest request, BatchSink& sink,
            RowOrder order = RowOrder::kAny);

 private:
  std::mutex mutex_;
  std::shared_ptr<Database> database_;
};

// A connection for the DuckDB SQL of one statement, used by one thread. Its sources and temporary
// tables end with it. Every failure is a silt::Error, and one thrown inside a DuckDB function or
// callback comes out intact.
class EngineStatement {
 public:
  virtual ~EngineStatement() = default;

  // Each returns a FROM item without an alias, whose columns are named c0, c1 and so on. Those of
  // Arrow data have the types that FromArrow gives. A reader can be scanned only once.
  virtual std::string AddScan(ScanRequest request, bool reports_progress) = 0;
  virtual std::string AddCsv(std::shared_ptr<const CsvTable> table) = 0;
  virtual std::string AddArrow(std::shared_ptr<arrow::Table> table) = 0;
  virtual std::string AddArrow(std::shared_ptr<arrow::RecordBatchReader> reader) = 0;

  // How many readers have been added.
  virtual int reader_count() const = 0;

  // Returns the start of a call of `kernel`, to be followed by ", argument" for each and ")".
  virtual std::string AddKernel(std::shared_ptr<const Kernel> kernel, KernelTypes types) = 0;

  // The columns that `sql` would give.
  virtual Schema Describe(const std::string& sql) = 0;

  // The columns of `sql` are cast to `schema` where they differ. The result is in the query's
  // order, with the layout ToArrow(schema, session time zone).
  virtual std::shared_ptr<arrow::Table> Collect(const std::string& sql, const Schema& schema) = 0;
  // Feeds `sink` from DuckDB's threads, and returns the number of rows. The layout is the same,
  // except that decimals of up to 18 digits are decimal64. Every lane is closed on return.
  virtual int64_t Stream(const std::string& sql, const Schema& schema, BatchSink& sink,
                         RowOrder order) = 0;
  virtual void Execute(const std::string& sql) = 0;
  // Keeps the rows of `sql`, in any order, and counts them.
  virtual int64_t CreateTemporaryTable(const std::string& name, const std::string& sql) = 0;

  // One per AddScan, in order.
  virtual std::vector<ScanReport> ScanReports() const = 0;
};

}  // namespace silt
