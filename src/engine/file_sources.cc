#include "engine/file_sources.h"

#include <arrow/table.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "base/text.h"
#include "engine/csv_source.h"
#include "engine/folder_columns.h"
#include "engine/json_source.h"
#include "engine/lowering.h"
#include "engine/sources.h"
#include "sql/parser.h"

namespace silt {
namespace {

using enum TypeKind;

std::string FormatOf(const std::string& file) {
  static const std::map<std::string, std::string> kEndings = {
      {"parquet", "parquet"}, {"csv", "csv"}, {"tsv", "csv"}, {"json", "json"}, {"ndjson", "json"}};
  const std::vector<std::string> parts = Split(ToLower(NameOf(file)), '.');
  // The last one decides, past any such as .gz.
  for (size_t i = parts.size(); i-- > 1;) {
    for (const auto& [ending, format] : kEndings) {
      if (parts[i].starts_with(ending)) return format;
    }
  }
  throw Error("UNABLE_TO_INFER_FORMAT",
              fmt::format("The name of {} does not tell its format.", file),
              "Give format => 'csv', 'json' or 'parquet'.");
}

// DuckDB would read all of such a column as DOUBLE, and so round the exact numbers.
void RefuseMixedNumbers(const std::string& files, PlanRunner& runner) {
  const auto mixed = runner.statement().Collect(
      fmt::format(
          "SELECT name, min(file_name) FILTER (floats), min(file_name) FILTER (exact) AS other "
          "FROM ("
          "SELECT lower(name) AS name, file_name, bool_and(type IN ('FLOAT', 'DOUBLE')) AS floats, "
          "bool_and(type IN ('INT64', 'FIXED_LEN_BYTE_ARRAY')) AS exact FROM parquet_schema({}) "
          "GROUP BY 1, 2) "
          "GROUP BY 1 HAVING bool_or(floats) AND bool_or(exact)",
          files),
      {{"name", kString}, {"floats", kString}, {"exact", kString}});
  if (mixed->num_rows() == 0) return;
  const auto text = [&](int column) {
    return std::get<std::string>(ValueAt(*mixed->column(column)->chunk(0), 0));
  };
  throw Error("CANNOT_MERGE_SCHEMAS",
              fmt::format("{} has floating-point numbers in {}, but {} has exact ones.", text(1),
                          text(0), text(2)),
              "Read them separately.");
}

Relation ReadParquet(const std::vector<std::string>& files, const WantedColumns& wanted,
                     PlanRunner& runner, Environment& environment) {
  const std::string list = LowerFileList(files);
  const std::string call =
      fmt::format("read_parquet({}, union_by_name = true, can_have_nan = true, {})", list,
                  wanted.ReaderOptions());
  const Schema found = runner.statement().Describe("SELECT * FROM " + call);
  if (files.size() > 1 && Type::Struct(found).Contains(kDouble)) RefuseMixedNumbers(list, runner);
  // The reader's own types, such as the unsigned ones, are cast to those that were described.
  std::vector<std::string> casts;
  for (const Field& field : found)
    casts.push_back(fmt::format("CAST(#{} AS {})", casts.size() + 1, LowerType(field.type)));
  Relation rows = ScanOf(std::make_shared<ParquetFilesSource>(
      found, fmt::format("(SELECT {} FROM {})", fmt::join(casts, ", "), call), files));
  if (wanted.exactly.empty()) return rows;
  std::vector<NamedExpr> columns;
  for (const Field& field : wanted.exactly) {
    const std::optional<size_t> index = FindField(found, field.name);
    columns.push_back(
        {field.name, Cast(index ? rows.columns[*index].expr : NullOf(kVoid), field.type,
                          {environment.zone(), false, ToString({field.name})})});
  }
  if (!wanted.from_folders.empty()) columns.push_back(rows.columns.back());
  return Select(rows.plan, std::move(columns));
}

// A struct keeps the fields that it has, so that none is dropped unseen.
Type WithHint(const Type& found, const Type& hint) {
  if (found.kind() != hint.kind() || !found.is_nested()) return hint;
  Schema fields = found.fields();
  for (Field& field : fields) {
    if (const std::optional<size_t> index = FindField(hint.fields(), field.name))
      field.type = WithHint(field.type, hint.fields()[*index].type);
  }
  return found.WithFields(std::move(fields));
}

Relation ReadFormat(const std::string& format, const std::vector<std::string>& files,
                    OptionMap& options, const WantedColumns& wanted, PlanRunner& runner,
                    Environment& environment) {
  if (format != "csv") options.Take("mergeSchema");
  if (format == "parquet") return ReadParquet(files, wanted, runner, environment);
  if (format == "csv")
    return ReadCsv(files, options, wanted, environment.zone(), runner.context().pool);
  if (format == "json") return ReadJson(files, options, wanted, runner, environment);
  throw Error("DATA_SOURCE_NOT_FOUND", fmt::format("Silt cannot read the format {}.", format),
              "It reads parquet, csv and json.");
}

}  // namespace

std::string WantedColumns::ReaderOptions() const {
  return "hive_partitioning = false" +
         (from_folders.empty() ? "" : fmt::format(", filename = '{}'", kFileColumn));
}

Schema WantedColumns::Resolve(Schema found) const {
  if (!exactly.empty()) return exactly;
  const Type whole = Type::Struct(std::move(found));
  return WithHint(whole, Type::Struct(hints)).fields();
}

Relation ReadFiles(const std::vector<std::string>& files, OptionMap& options, WantedColumns wanted,
                   PlanRunner& runner, Environment& environment) {
  const std::optional<std::string> named_format = options.Take("format");
  const std::string format = named_format ? ToLower(*named_format) : FormatOf(files[0]);
  if (const std::optional<std::string> schema = options.Take("schema"))
    wanted.exactly = WithoutLengths(sql::ParseType(*schema)).fields();
  if (const auto hints = format == "parquet" ? std::nullopt : options.Take("schemaHints"))
    wanted.hints = WithoutLengths(sql::ParseType(*hints)).fields();
  const FolderColumns folders(files, wanted, format == "parquet" && wanted.from_folders.empty());
  wanted.from_folders = folders.Names();
  return folders.AddTo(ReadFormat(format, files, options, wanted, runner, environment),
                       environment.zone());
}

}  // namespace silt
