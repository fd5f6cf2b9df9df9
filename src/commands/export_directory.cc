#include <arrow/array.h>
#include <arrow/table.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyze/cast.h"
#include "analyze/functions/function.h"
#include "analyze/operators.h"
#include "base/arrow_status.h"
#include "base/option_map.h"
#include "base/text.h"
#include "base/uuid.h"
#include "commands/result_rows.h"
#include "commands/statements.h"
#include "parquet/parquet_writer.h"

namespace silt {
namespace {

using enum TypeKind;

// Lists the files that exports wrote in a folder, one to a line. Only those are ever deleted.
constexpr char kManifest[] = "_silt_export";
constexpr int64_t kRowsPerWrite = 1 << 18;

// Hands on the rows of one ordered lane in large pieces.
class OrderedSink final : public BatchSink {
 public:
  explicit OrderedSink(std::function<void(const arrow::Table&)> write) : write_(std::move(write)) {}
  std::unique_ptr<Lane> OpenLane() override { return std::make_unique<Buffer>(*this); }
  int64_t rows() const { return rows_; }

 private:
  struct Buffer final : Lane {
    explicit Buffer(OrderedSink& sink) : sink(sink) {}
    void Push(std::shared_ptr<arrow::RecordBatch> batch) override {
      rows += batch->num_rows();
      batches.push_back(std::move(batch));
      if (rows >= kRowsPerWrite) Close();
    }
    void Close() override {
      if (!batches.empty())
        sink.write_(*Unwrap(arrow::Table::FromRecordBatches(std::exchange(batches, {}))));
      sink.rows_ += std::exchange(rows, 0);
    }

    OrderedSink& sink;
    arrow::RecordBatchVector batches;
    int64_t rows = 0;
  };

  std::function<void(const arrow::Table&)> write_;
  int64_t rows_ = 0;
};

std::vector<std::string> EarlierExports(Store& folder) {
  const std::optional<FileContents> manifest = folder.Read(kManifest);
  const std::vector<std::string> listed =
      manifest ? Split(manifest->bytes, '\n') : std::vector<std::string>();
  const std::vector<FileInfo> entries = folder.List("", "", ListDetail::kFull);
  std::vector<std::string> earlier;
  for (const FileInfo& entry : entries) {
    if (entry.key == "_delta_log") {
      throw Error(
          "DELTA_INVALID_FORMAT",
          fmt::format("{} is a Delta table, which an export would destroy.", folder.location()),
          fmt::format("Use INSERT OVERWRITE delta.`{}` to replace its rows.", folder.location()));
    }
    if (std::ranges::count(listed, entry.key) > 0) earlier.push_back(entry.key);
  }
  for (const FileInfo& entry : entries) {
    if (entry.key == kManifest || entry.key.starts_with('.') ||
        std::ranges::count(earlier, entry.key) > 0)
      continue;
    throw Error("PATH_ALREADY_EXISTS",
                fmt::format("{} holds {}, which no export wrote.", folder.location(), entry.key),
                "Choose an empty folder, or move that away.");
  }
  return earlier;
}

class CsvLines {
 public:
  explicit CsvLines(OptionMap& options)
      : separator_(options.Take("sep").value_or(options.Take("delimiter").value_or(","))),
        null_(options.Take("nullValue").value_or("")),
        has_header_(options.TakeBool("header").value_or(false)) {}

  std::string Header(const Schema& schema) const {
    std::vector<std::string> names;
    for (const Field& field : schema) names.push_back(Quote(field.name, separator_, null_));
    return has_header_ ? fmt::format("{}\n", fmt::join(names, separator_)) : "";
  }

  ExprPtr Line(const Relation& rows, const Scope& scope) const {
    Exprs parts;
    for (const NamedExpr& column : rows.columns) {
      const Type& type = column.expr->type;
      if (type.is_nested() || type.is(kBinary) || type.is(kVariant)) {
        throw Error("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                    fmt::format("CSV cannot hold the {} column {}.", type.ToSql(), column.name),
                    "Convert it with to_json or base64.");
      }
      const ExprPtr text = type.is_timestamp() ? CallFunction("_iso_text", {column.expr}, scope)
                                               : Cast(column.expr, kString);
      const Kernel quote =
          Scalar([](std::string_view value, std::string_view separator, std::string_view null) {
            return Quote(value, separator, null);
          });
      if (!parts.empty()) parts.push_back(TextLiteral(separator_));
      parts.push_back(Coalesce(
          {CallKernel("quote", quote, {text, TextLiteral(separator_), TextLiteral(null_)}, kString),
           TextLiteral(null_)}));
    }
    return Concat(std::move(parts));
  }

 private:
  static std::string Quote(std::string_view value, std::string_view separator,
                           std::string_view null) {
    const bool plain = !value.empty() && value != null &&
                       value.find_first_of("\"\r\n") == value.npos &&
                       value.find(separator) == value.npos;
    return plain ? std::string(value) : "\"" + ReplaceAll(value, "\"", "\"\"") + "\"";
  }

  std::string separator_;
  std::string null_;
  bool has_header_;
};

// Writes a whole file, and returns the number of rows.
using Exporter = std::function<int64_t(WritableFile&)>;

Exporter LineExporter(StatementRun& run, const Relation& rows, std::string header,
                      const ExprPtr& line) {
  return [&run, header = std::move(header),
          lines = Relation{rows.plan, {{"line", Concat({line, TextLiteral("\n")})}}}](
             WritableFile& file) {
    file.Write(header);
    OrderedSink sink([&](const arrow::Table& table) {
      for (const auto& chunk : table.column(0)->chunks()) {
        const auto& text = static_cast<const arrow::StringArray&>(*chunk);
        file.Write({reinterpret_cast<const char*>(text.raw_data()) + text.value_offset(0),
                    static_cast<size_t>(text.total_values_length())});
      }
    });
    run.runner().Stream(lines, sink, RowOrder::kPreserved);
    return sink.rows();
  };
}

Exporter ParquetExporter(StatementRun& run, const Relation& rows, OptionMap& options) {
  const auto layout = std::make_shared<FileLayout>(
      rows.schema(),
      ParquetOptions{.codec = ParseCodec(ToLower(options.Take("compression").value_or("snappy")))});
  return [&run, rows, layout](WritableFile& file) {
    ParquetWriter writer(*layout, [&](std::string_view bytes) { file.Write(bytes); });
    OrderedSink sink([&](const arrow::Table& table) { writer.Append(table, run.context().pool); });
    run.runner().Stream(rows, sink, RowOrder::kPreserved);
    writer.Finish();
    return sink.rows();
  };
}

Exporter ChooseExporter(StatementRun& run, const Relation& rows, const std::string& format,
                        OptionMap& options) {
  const Scope scope{run};
  const std::vector<std::string> names = FieldNames(rows.schema());
  for (size_t i = 0; i < names.size(); ++i) {
    if (IndexIgnoreCase(names, names[i]) != i)
      throw Error("COLUMN_ALREADY_EXISTS",
                  fmt::format("The query has two columns called {}.", names[i]));
  }
  if (format == "parquet") return ParquetExporter(run, rows, options);
  if (format == "json")
    return LineExporter(run, rows, "",
                        CallFunction("to_json", {MakeStruct(rows.exprs(), names)}, scope));
  if (format != "csv")
    throw Error("DATA_SOURCE_NOT_FOUND", fmt::format("Silt cannot export as {}.", format),
                "It writes parquet, csv and json.");
  const CsvLines csv(options);
  return LineExporter(run, rows, csv.Header(rows.schema()), csv.Line(rows, scope));
}

}  // namespace

// The new file is whole before the old ones go, so a failure leaves the earlier export as it was.
Result Execute(StatementRun& run, const sql::ExportDirectory& statement) {
  OptionMap options(statement.options);
  const Exporter exporter =
      ChooseExporter(run, run.Bind(*statement.query), statement.format, options);
  options.RefuseOthers("An export");
  const std::shared_ptr<Store> folder = OpenStore(statement.path);
  const std::vector<std::string> earlier = EarlierExports(*folder);
  const std::string name = fmt::format("part-00000-{}.{}", RandomUuid(), statement.format);

  const std::unique_ptr<WritableFile> file = folder->Create(name, CreateMode::kAtomic);
  const int64_t rows = exporter(*file);
  folder->Put(kManifest, fmt::format("{}\n{}", name, fmt::join(earlier, "\n")));
  file->Close();
  folder->Sync({&name, 1});
  for (const std::string& key : earlier) folder->Delete(key);
  return InsertedRows(rows);
}

}  // namespace silt
