#include "engine/csv_scan.h"

#include <array>
#include <bit>
#include <cmath>
#include <duckdb/function/partition_stats.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

#include "engine/duckdb_types.h"
#include "engine/statement_sources.h"
#include "engine/vector_values.h"
#include "text/csv_reader.h"
#include "text/csv_table.h"

namespace silt {
namespace {

using duckdb::idx_t;
using duckdb::unique_ptr;

constexpr int64_t kBytesPerThread = 1 << 18;
constexpr int64_t kUsualFieldBytes = 6;
// DuckDB orders batches by one number, below 10^13.
constexpr int64_t kMostPiecesOfFile = 1 << 22;

struct CsvScan {
  static constexpr char kFunctionName[] = "silt_csv_scan";

  int64_t StoredBytes() const {
    int64_t bytes = 0;
    for (const CsvFile& file : table->files) bytes += file.stored_size;
    return bytes;
  }

  Context context;
  std::shared_ptr<const CsvTable> table;
};

struct BindData : duckdb::TableFunctionData {
  std::shared_ptr<CsvScan> scan;
};

struct ScanState : duckdb::GlobalTableFunctionState {
  ScanState(const CsvScan& scan, const duckdb::vector<duckdb::column_t>& columns)
      : scan(scan), columns(columns), reader(scan.table->files) {
    scan.context.progress.Expect(scan.StoredBytes());
  }

  idx_t MaxThreads() const override { return 1 + scan.StoredBytes() / kBytesPerThread; }

  const CsvScan& scan;
  const duckdb::vector<duckdb::column_t> columns;
  CsvReader reader;
};

struct ThreadState : duckdb::LocalTableFunctionState {
  CsvReader::Cursor cursor;
  CsvPiece piece;
  // Of its first block.
  size_t rows_done = 0;
  std::array<std::string_view, STANDARD_VECTOR_SIZE> texts;
};

// Keeps the text that a vector's strings point into.
struct HeldText : duckdb::VectorBuffer {
  explicit HeldText(std::shared_ptr<const CsvRows> rows)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), rows(std::move(rows)) {}

  std::shared_ptr<const CsvRows> rows;
};

// DuckDB's own constructor copies a short string by a call of memcpy.
duckdb::string_t StringAt(std::string_view text) {
  const auto first_bytes = [](const char* bytes, size_t count) {
    return Load<uint64_t>(bytes) & static_cast<uint64_t>((Int128{1} << 8 * count) - 1);
  };
  const size_t prefix = std::min<size_t>(text.size(), duckdb::string_t::PREFIX_BYTES);
  const uint64_t tail = text.size() <= duckdb::string_t::INLINE_BYTES
                            ? first_bytes(text.data() + prefix, text.size() - prefix)
                            : reinterpret_cast<uintptr_t>(text.data());
  return std::bit_cast<duckdb::string_t>(
      std::array<uint64_t, 2>{text.size() | first_bytes(text.data(), prefix) << 32, tail});
}

void FillStrings(std::span<const std::string_view> texts, duckdb::Vector& vector) {
  auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(vector);
  for (idx_t i = 0; i < texts.size(); ++i) {
    strings[i] = StringAt(texts[i]);
    if (texts[i].empty()) duckdb::FlatVector::SetNull(vector, i, true);
  }
}

// Returns the first row whose text does not fit, if there is one.
template <typename Stored, typename Form>
std::optional<idx_t> FillValues(std::span<const std::string_view> texts, const Type& type,
                                const FieldParser& parser, duckdb::Vector& vector) {
  constexpr bool kIsFloating = std::is_floating_point_v<Stored>;
  constexpr bool kHasUsualForm = std::is_arithmetic_v<Stored> && !std::is_same_v<Stored, bool>;
  std::array<std::conditional_t<kIsFloating, double, int64_t>, STANDARD_VECTOR_SIZE> usual;
  if constexpr (kHasUsualForm) parser.ParseUsual(texts, usual.data());
  auto* stored = reinterpret_cast<Stored*>(duckdb::FlatVector::GetData(vector));
  for (idx_t i = 0; i < texts.size(); ++i) {
    if constexpr (kHasUsualForm) {
      stored[i] = static_cast<Stored>(usual[i]);
      if (kIsFloating ? !std::isnan(usual[i]) : usual[i] != FieldParser::kUnusual) continue;
    }
    const std::optional<Value> value = parser.Parse(texts[i]);
    if (!value) return i;
    SetValue<Stored, Form>(vector, i, *value, type);
  }
  return std::nullopt;
}

void FillColumn(const CsvTable& table, ThreadState& thread, duckdb::column_t column, idx_t count,
                duckdb::Vector& vector) {
  const CsvFile& file = table.files[thread.piece.file];
  const CsvTable::Layout& layout = table.layouts[thread.piece.file];
  if (column == table.schema.size()) return vector.Reference(duckdb::Value(file.location));
  const std::optional<size_t> position =
      duckdb::IsVirtualColumn(column) ? std::nullopt : layout.positions[column];
  if (!position) return vector.Reference(duckdb::Value(vector.GetType()));

  const CsvBlock& block = thread.piece.blocks.front();
  const std::span texts(thread.texts.data(), count);
  block.rows->ReadColumn(*position, thread.rows_done, texts);
  const Field& field = table.schema[column];
  if (field.type.is(TypeKind::kString)) {
    duckdb::StringVector::AddBuffer(vector, duckdb::make_buffer<HeldText>(block.rows));
    return FillStrings(texts, vector);
  }
  const FieldParser parser(field.type, table.inferred[column], layout.spelling);
  VisitStorage(vector, field.type, [&]<typename Stored, typename Form>(Stored*, Form*) {
    if (const auto row = FillValues<Stored, Form>(texts, field.type, parser, vector))
      throw parser.Refusal(texts[*row], field.name,
                           block.PlaceOf(file, thread.rows_done + *row, *position));
  });
}

void Scan(duckdb::ClientContext& /*client*/, duckdb::TableFunctionInput& input,
          duckdb::DataChunk& output) {
  auto& state = input.global_state->Cast<ScanState>();
  auto& thread = input.local_state->Cast<ThreadState>();
  while (thread.piece.blocks.empty()) {
    state.scan.context.progress.ThrowIfCancelled();
    std::optional<CsvPiece> piece = state.reader.Next(thread.cursor);
    if (!piece) return;
    thread.piece = *std::move(piece);
    state.scan.context.progress.Advance(thread.piece.stored_bytes);
  }
  const size_t rows = thread.piece.blocks.front().rows->size();
  const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, rows - thread.rows_done);
  for (size_t i = 0; i < state.columns.size(); ++i)
    FillColumn(*state.scan.table, thread, state.columns[i], count, output.data[i]);
  output.SetCardinality(count);
  thread.rows_done = (thread.rows_done + count) % rows;
  if (thread.rows_done == 0) thread.piece.blocks.pop_front();
}

unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& client,
                                      duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<duckdb::LogicalType>& types,
                                      duckdb::vector<std::string>& names) {
  auto data = duckdb::make_uniq<BindData>();
  data->scan = StatementSources<CsvScan>::Find(client, input.inputs[0].ToString());
  for (const Field& field : data->scan->table->schema) types.push_back(ToDuckDb(field.type));
  if (data->scan->table->with_file) types.emplace_back(duckdb::LogicalType::VARCHAR);
  while (names.size() < types.size()) names.push_back(SourceColumnName(names.size()));
  return data;
}

}  // namespace

duckdb::TableFunction CsvScanFunction() {
  duckdb::TableFunction function(CsvScan::kFunctionName, {duckdb::LogicalType::VARCHAR}, Scan,
                                 Bind);
  function.projection_pushdown = true;
  function.init_global =
      [](duckdb::ClientContext&,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    return duckdb::make_uniq<ScanState>(*input.bind_data->Cast<BindData>().scan, input.column_ids);
  };
  function.init_local =
      [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
         duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadState>();
  };
  function.get_partition_data = [](duckdb::ClientContext&,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    const CsvPiece& piece = input.local_state->Cast<ThreadState>().piece;
    return duckdb::OperatorPartitionData(piece.file * kMostPiecesOfFile + piece.number);
  };
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* data) {
    const CsvScan& scan = *data->Cast<BindData>().scan;
    const int64_t row_bytes = kUsualFieldBytes * std::ssize(scan.table->files[0].names);
    return duckdb::make_uniq<duckdb::NodeStatistics>(1 + scan.StoredBytes() / row_bytes);
  };
  return function;
}

std::string AddCsvScan(duckdb::ClientContext& client, const Context& context,
                       std::shared_ptr<const CsvTable> table) {
  return StatementSources<CsvScan>::Add(client,
                                        std::make_shared<CsvScan>(context, std::move(table)));
}

}  // namespace silt
