#include "engine/file_sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/functions/function.h"
#include "analyze/operators.h"
#include "base/option_map.h"
#include "base/text.h"
#include "engine/csv_outline.h"
#include "engine/lowering.h"
#include "engine/sources.h"
#include "sql/parser.h"
#include "storage/file_pattern.h"

namespace silt {
namespace {

using enum TypeKind;

std::string Text(const std::string& text) { return LowerLiteral(text, kString); }

std::string FormatOf(const std::string& file) {
  for (const char* format : {"parquet", "csv", "json"}) {
    if (ToLower(file.substr(file.rfind('/') + 1)).find(std::string(".") + format) !=
        std::string::npos)
      return format;
  }
  throw Error("UNABLE_TO_INFER_FORMAT",
              fmt::format("The name of {} does not tell its format.", file),
              "Give format => 'csv', 'json' or 'parquet'.");
}

std::string HintFor(const Type& type) {
  if (!type.is_datetime())
    return "Give the columns' types with schema => 'name type, ...', or the text for NULL with "
           "nullValue.";
  return fmt::format(
      "Silt does not guess the order of day and month. Give it, as in {}.",
      type.is(kDate) ? "dateFormat => 'dd/MM/yyyy'" : "timestampFormat => 'dd/MM/yyyy HH:mm'");
}

class FileReader {
 public:
  FileReader(const std::vector<std::string>& files, OptionMap& options, PlanRunner& runner,
             Environment& environment)
      : paths_(files), options_(options), runner_(runner), scope_{environment} {
    for (const std::string& file : files) files_ += (files_.empty() ? "" : ", ") + Text(file);
    if (const std::optional<std::string> schema = options.Take("schema"))
      schema_ = WithoutLengths(sql::ParseType(*schema)).fields();
  }

  Relation Parquet() {
    options_.Take("mergeSchema");
    return ByName(
        Scan(fmt::format("read_parquet([{}], union_by_name = true, can_have_nan = true)", files_)));
  }

  Relation Json() {
    options_.Take("multiLine");
    return ByName(Scan(fmt::format("read_json([{}], union_by_name = true)", files_)));
  }

  Relation Csv() {
    const bool has_header = options_.TakeBool("header").value_or(true);
    const CsvOutline outline = OutlineCsv(paths_, has_header);
    const std::string dialect = CsvDialect(has_header, outline);
    Schema found = SampleCsv(dialect, has_header);
    const size_t width = found.size() - outline.ends_in_separator;
    if (schema_.empty()) schema_.assign(found.begin(), found.begin() + static_cast<int>(width));
    const auto in_file = [&](const Field& field) {
      return FindField(found, field.name).has_value();
    };
    if (!has_header || !std::ranges::all_of(schema_, in_file))
      NameByPosition(std::span(found).first(width));

    // DuckDB would round 1.5 into an integer column, so those are read as text and cast.
    std::vector<std::string> columns;
    for (Field& column : found) {
      const std::optional<size_t> wanted = FindField(schema_, column.name);
      const Type type = wanted ? schema_[*wanted].type : kString;
      column.type = type.is_floating() || type.is(kDecimal) ? type : kString;
      columns.push_back(LowerName(column.name) + ": " + Text(LowerType(column.type)));
    }
    Relation rows = ScanOf(std::make_shared<SqlSource>(
        found, fmt::format("read_csv([{}], {}, auto_detect = false, columns = {{{}}})", files_,
                           dialect, fmt::join(columns, ", "))));
    // Spreadsheets save an empty row as a line of separators.
    Exprs empty;
    for (const NamedExpr& column : rows.columns) empty.push_back(IsNullTest(column.expr));
    if (has_header && width > 1) rows.plan = Filter(rows.plan, Not(And(std::move(empty))));
    return ByName(rows);
  }

 private:
  std::string CsvDialect(bool has_header, const CsvOutline& outline) {
    options_.Take("multiLine");
    const std::string separator = options_.Take("sep").value_or(
        options_.Take("delimiter").value_or(std::string(1, outline.separator)));
    const std::string null = options_.Take("nullValue").value_or("");
    const std::string quote = options_.Take("quote").value_or("\"");
    return fmt::format(
        "header = {}, skip = {}, delim = {}, quote = {}, escape = {}, comment = {}, nullstr = "
        "[''{}], hive_partitioning = false",
        has_header, options_.TakeInt("skipRows").value_or(outline.title_lines), Text(separator),
        Text(quote), Text(options_.Take("escape").value_or(quote)),
        Text(options_.Take("comment").value_or("")), null.empty() ? "" : ", " + Text(null));
  }

  // Malformed rows are passed over here, so that reading them reports their lines.
  Schema SampleCsv(const std::string& dialect, bool has_header) {
    const bool infers = options_.TakeBool("inferColumnTypes")
                            .value_or(options_.TakeBool("inferSchema").value_or(true));
    const char* candidates =
        infers && schema_.empty()
            ? "'BOOLEAN', 'BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP', 'TIMESTAMPTZ', 'VARCHAR'"
            : "'VARCHAR'";
    Schema found = runner_.statement().Describe(fmt::format(
        "SELECT * FROM read_csv([{}], {}, ignore_errors = true, auto_type_candidates = [{}])",
        files_, dialect, candidates));
    for (size_t i = 0; i < found.size(); ++i) {
      if (!has_header) found[i].name = fmt::format("_c{}", i);
      if (found[i].type.is_timestamp()) found[i].type = kTimestamp;
    }
    return found;
  }

  Relation Scan(const std::string& call) {
    const Schema found = runner_.statement().Describe("SELECT * FROM " + call);
    // The reader's own types, such as the unsigned ones, are cast to those that were described.
    std::vector<std::string> casts;
    for (const Field& field : found)
      casts.push_back(fmt::format("CAST(#{} AS {})", casts.size() + 1, LowerType(field.type)));
    return ScanOf(std::make_shared<SqlSource>(
        found, fmt::format("(SELECT {} FROM {})", fmt::join(casts, ", "), call)));
  }

  void NameByPosition(std::span<Field> found) const {
    for (size_t i = 0; i < found.size(); ++i) {
      if (found.size() != schema_.size() || FindField(schema_, found[i].name).value_or(i) != i) {
        throw Error("MALFORMED_RECORD_IN_PARSING",
                    fmt::format("The file has the columns {}, which do not match the schema's {}.",
                                fmt::join(FieldNames({found.begin(), found.end()}), ", "),
                                fmt::join(FieldNames(schema_), ", ")),
                    "Name the file's own columns, or give one for each of them, in order.");
      }
      found[i].name = schema_[i].name;
    }
  }

  Relation ByName(const Relation& found) {
    if (schema_.empty()) return found;
    const std::optional<std::string> date_format = options_.Take("dateFormat");
    const std::optional<std::string> timestamp_format = options_.Take("timestampFormat");
    const Schema available = found.schema();
    std::vector<NamedExpr> columns;
    for (const Field& field : schema_) {
      const std::optional<size_t> index = FindField(available, field.name);
      ExprPtr value = index ? found.columns[*index].expr : NullOf(field.type);
      const std::optional<std::string>& pattern =
          field.type.is(kDate) ? date_format : timestamp_format;
      if (pattern && field.type.is_datetime() && value->type.is(kString))
        value = CallFunction("to_timestamp", {value, TextLiteral(*pattern)}, scope_);
      columns.push_back({field.name, Cast(value, field.type,
                                          {scope_.environment.zone(), false, ToString({field.name}),
                                           HintFor(field.type)})});
    }
    return Select(found.plan, std::move(columns));
  }

  const std::vector<std::string>& paths_;
  // The same as a list in SQL.
  std::string files_;
  OptionMap& options_;
  PlanRunner& runner_;
  const Scope scope_;
  Schema schema_;
};

}  // namespace

Relation ReadFiles(const std::string& path, std::map<std::string, std::string> given,
                   PlanRunner& runner, Environment& environment) {
  OptionMap options(given);
  const std::vector<std::string> files = ExpandFilePattern(path);
  const std::optional<std::string> named_format = options.Take("format");
  const std::string format = named_format ? ToLower(*named_format) : FormatOf(files[0]);
  FileReader reader(files, options, runner, environment);
  if (format != "parquet" && format != "csv" && format != "json") {
    throw Error("DATA_SOURCE_NOT_FOUND", fmt::format("Silt cannot read the format {}.", format),
                "It reads parquet, csv and json.");
  }
  Relation rows =
      format == "parquet" ? reader.Parquet() : (format == "csv" ? reader.Csv() : reader.Json());
  options.RefuseOthers("read_files");
  return rows;
}

}  // namespace silt
