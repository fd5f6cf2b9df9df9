#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <vector>

#include "analyze/plan.h"
#include "engine/engine.h"
#include "storage/uri.h"

namespace silt {

// Runs one statement's plans. DuckDB starts only for a plan that needs it. A relation's columns may
// be any expressions of its plan's output.
class PlanRunner {
 public:
  PlanRunner(const Context& context, Engine& engine) : context_(context), engine_(engine) {}

  const Context& context() const { return context_; }

  std::shared_ptr<arrow::Table> Collect(const Relation& relation);
  int64_t CountRows(PlanPtr plan);
  void Stream(const Relation& relation, BatchSink& sink, RowOrder order);
  // Computes the rows now and keeps them, on disk if need be, so that they can be read repeatedly.
  // The result has the output of `plan`.
  PlanPtr Keep(const PlanPtr& plan);

  // The rows, if they are just literals or columns of Arrow input, in the layout that they have.
  // Otherwise null.
  std::shared_ptr<arrow::RecordBatchReader> ReadDirectly(const Relation& relation) const;
  // The same for a plan over kept rows, all at once.
  std::shared_ptr<arrow::Table> Held(const PlanPtr& kept, const Exprs& columns) const;

  // The files and the names of the columns in them, if the rows are just those. Otherwise no files.
  struct PlainColumns {
    std::vector<StoredFile> files;
    std::vector<std::string> names;
  };
  static PlainColumns TraceToFiles(const Relation& relation);

  std::vector<ScanReport> ScanReports() const;
  EngineStatement& statement();

 private:
  std::string LowerRelation(const Relation& relation);

  const Context context_;
  Engine& engine_;
  std::unique_ptr<EngineStatement> statement_;
};

}  // namespace silt
