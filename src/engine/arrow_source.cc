#include "engine/arrow_source.h"

#include <arrow/api.h>

#include <duckdb/function/partition_stats.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>
#include <mutex>

#include "base/arrow_rows.h"
#include "base/arrow_status.h"
#include "engine/arrow_input.h"
#include "engine/arrow_layouts.h"
#include "engine/duckdb_types.h"
#include "engine/statement_sources.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using duckdb::idx_t;
using ArrayPtr = std::shared_ptr<arrow::Array>;

// Rows that a thread takes at a time.
constexpr int64_t kMorselRows = 1 << 15;

struct ArrowSource {
  static constexpr char kFunctionName[] = "silt_arrow_scan";

  Schema schema;
  bool truncate_nanoseconds = false;
  // One of these two.
  std::shared_ptr<arrow::Table> table;
  std::shared_ptr<arrow::RecordBatchReader> reader;
};

struct BindData : duckdb::TableFunctionData {
  std::shared_ptr<ArrowSource> source;
};

class ScanState : public duckdb::GlobalTableFunctionState {
 public:
  ScanState(ArrowSource& source, const duckdb::vector<duckdb::column_t>& columns)
      : source(source),
        columns(columns),
        reader_(source.table ? std::make_shared<arrow::TableBatchReader>(source.table)
                             : std::exchange(source.reader, nullptr)) {
    if (!reader_) {
      throw Error("UNSUPPORTED_FEATURE",
                  "The statement reads an Arrow stream twice, but a stream can be read only once.",
                  "Pass a table instead.");
    }
  }

  idx_t MaxThreads() const override {
    return source.table ? 1 + source.table->num_rows() / kMorselRows : MAX_THREADS;
  }

  // The next rows and their position among the morsels, or null at the end.
  std::shared_ptr<arrow::RecordBatch> Take(idx_t& index) {
    const std::lock_guard lock(mutex_);
    while (!batch_ || taken_ >= batch_->num_rows()) {
      if (done_) return nullptr;
      batch_ = Unwrap(reader_->Next());
      done_ = batch_ == nullptr;
      taken_ = 0;
    }
    index = morsels_++;
    return batch_->Slice(std::exchange(taken_, taken_ + kMorselRows), kMorselRows);
  }

  // Many morsels tend to share a dictionary, so that is normalized once.
  ArrayPtr Prepare(const ArrayPtr& array, duckdb::column_t column) {
    const std::string& name = source.schema[column].name;
    const auto* indexed = dynamic_cast<const arrow::DictionaryArray*>(array.get());
    if (indexed == nullptr) return Normalize(array, name, source.truncate_nanoseconds);
    const std::lock_guard lock(dictionaries_mutex_);
    auto& [given, normalized] = dictionaries_[column];
    if (given != array->data()->dictionary) {
      normalized = Normalize(indexed->dictionary(), name, source.truncate_nanoseconds);
      given = array->data()->dictionary;
    }
    return Indexed(indexed->indices(), normalized);
  }

  const ArrowSource& source;
  const duckdb::vector<duckdb::column_t> columns;

 private:
  std::mutex dictionaries_mutex_;
  std::map<duckdb::column_t, std::pair<std::shared_ptr<arrow::ArrayData>, ArrayPtr>> dictionaries_;
  std::mutex mutex_;
  const std::shared_ptr<arrow::RecordBatchReader> reader_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t taken_ = 0;
  idx_t morsels_ = 0;
  bool done_ = false;
};

struct Morsel : duckdb::LocalTableFunctionState {
  std::vector<ArrayPtr> columns;
  int64_t rows = 0;
  int64_t done = 0;
  idx_t index = 0;
};

void Scan(duckdb::ClientContext& /*client*/, duckdb::TableFunctionInput& input,
          duckdb::DataChunk& output) {
  auto& scan = input.global_state->Cast<ScanState>();
  auto& morsel = input.local_state->Cast<Morsel>();
  if (morsel.done == morsel.rows) {
    const std::shared_ptr<arrow::RecordBatch> batch = scan.Take(morsel.index);
    if (!batch) return;
    morsel.rows = batch->num_rows();
    morsel.done = 0;
    morsel.columns.clear();
    for (const duckdb::column_t column : scan.columns) {
      morsel.columns.push_back(duckdb::IsVirtualColumn(column)
                                   ? std::make_shared<arrow::NullArray>(morsel.rows)
                                   : scan.Prepare(batch->column(static_cast<int>(column)), column));
    }
  }
  const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, morsel.rows - morsel.done);
  for (size_t i = 0; i < morsel.columns.size(); ++i) {
    const std::string name =
        duckdb::IsVirtualColumn(scan.columns[i]) ? "" : scan.source.schema[scan.columns[i]].name;
    CopyRows(*morsel.columns[i], morsel.done, count, name, output.data[i]);
  }
  output.SetCardinality(count);
  morsel.done += static_cast<int64_t>(count);
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& client,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<duckdb::LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  auto data = duckdb::make_uniq<BindData>();
  data->source = StatementSources<ArrowSource>::Find(client, input.inputs[0].ToString());
  for (const Field& field : data->source->schema) {
    names.push_back(SourceColumnName(names.size()));
    types.push_back(ToDuckDb(field.type));
  }
  return data;
}

std::string Add(duckdb::ClientContext& client, const Context& context, ArrowSource source) {
  if (source.schema.empty()) throw Error("DELTA_EMPTY_DATA", "The Arrow data has no columns.");
  source.truncate_nanoseconds = context.settings.GetBool("silt.truncateNanoseconds");
  return StatementSources<ArrowSource>::Add(client,
                                            std::make_shared<ArrowSource>(std::move(source)));
}

}  // namespace

duckdb::TableFunction ArrowScanFunction() {
  using duckdb::unique_ptr;
  duckdb::TableFunction function(ArrowSource::kFunctionName, {duckdb::LogicalType::VARCHAR}, Scan,
                                 Bind);
  function.projection_pushdown = true;
  function.init_global =
      [](duckdb::ClientContext&,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    return duckdb::make_uniq<ScanState>(*input.bind_data->Cast<BindData>().source,
                                        input.column_ids);
  };
  function.init_local =
      [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
         duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Morsel>();
  };
  function.get_partition_data = [](duckdb::ClientContext&,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Morsel>().index);
  };
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* data) {
    const std::shared_ptr<arrow::Table>& table = data->Cast<BindData>().source->table;
    return table ? duckdb::make_uniq<duckdb::NodeStatistics>(table->num_rows(), table->num_rows())
                 : nullptr;
  };
  return function;
}

std::string AddArrowSource(duckdb::ClientContext& client, const Context& context,
                           std::shared_ptr<arrow::Table> table) {
  return Add(client, context, {.schema = FromArrow(*table->schema()), .table = std::move(table)});
}

std::string AddArrowSource(duckdb::ClientContext& client, const Context& context,
                           std::shared_ptr<arrow::RecordBatchReader> reader) {
  return Add(client, context,
             {.schema = FromArrow(*reader->schema()), .reader = std::move(reader)});
}

}  // namespace silt
