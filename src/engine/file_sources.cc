#include "engine/file_sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/functions/function.h"
#include "base/option_map.h"
#include "base/text.h"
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

class FileReader {
 public:
  FileReader(const std::vector<std::string>& files, OptionMap& options, PlanRunner& runner,
             Environment& environment)
      : options_(options), runner_(runner), scope_{environment} {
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
    std::string call = fmt::format("read_csv([{}], header = {}, skip = {}", files_, has_header,
                                   options_.TakeInt("skipRows").value_or(0));
    for (const auto& [option, parameter] : {std::pair{"sep", "delim"},
                                            {"delimiter", "delim"},
                                            {"quote", "quote"},
                                            {"escape", "escape"},
                                            {"comment", "comment"}}) {
      if (const std::optional<std::string> value = options_.Take(option))
        call += fmt::format(", {} = {}", parameter, Text(*value));
    }
    if (const std::optional<std::string> null = options_.Take("nullValue"))
      call += fmt::format(", nullstr = [{}, '']", Text(*null));
    options_.Take("multiLine");
    const bool infers = options_.TakeBool("inferColumnTypes")
                            .value_or(options_.TakeBool("inferSchema").value_or(true));
    const char* candidates =
        infers && schema_.empty()
            ? "'BOOLEAN', 'BIGINT', 'DOUBLE', 'DATE', 'TIMESTAMP', 'TIMESTAMPTZ', 'VARCHAR'"
            : "'VARCHAR'";
    Schema found = runner_.statement().Describe(
        fmt::format("SELECT * FROM {}, auto_type_candidates = [{}])", call, candidates));
    for (size_t i = 0; i < found.size(); ++i) {
      if (!has_header) found[i].name = fmt::format("_c{}", i);
      if (found[i].type.is_timestamp()) found[i].type = kTimestamp;
    }
    if (schema_.empty()) schema_ = found;
    if (!has_header || !std::ranges::all_of(schema_, [&](const Field& field) {
          return FindField(found, field.name).has_value();
        }))
      NameByPosition(found);

    // DuckDB would round 1.5 into an integer column, so those are read as text and cast.
    std::vector<std::string> types;
    for (Field& column : found) {
      const std::optional<size_t> wanted = FindField(schema_, column.name);
      const Type type = wanted ? schema_[*wanted].type : kString;
      column.type = type.is_floating() || type.is(kDecimal) ? type : kString;
      types.push_back(Text(LowerType(column.type)));
    }
    return ByName(ScanOf(std::make_shared<SqlSource>(
        found, fmt::format("{}, auto_type_candidates = ['VARCHAR'], types = [{}])", call,
                           fmt::join(types, ", ")))));
  }

 private:
  Relation Scan(const std::string& call) {
    const Schema found = runner_.statement().Describe("SELECT * FROM " + call);
    // The reader's own types, such as the unsigned ones, are cast to those that were described.
    std::vector<std::string> casts;
    for (const Field& field : found)
      casts.push_back(fmt::format("CAST(#{} AS {})", casts.size() + 1, LowerType(field.type)));
    return ScanOf(std::make_shared<SqlSource>(
        found, fmt::format("(SELECT {} FROM {})", fmt::join(casts, ", "), call)));
  }

  void NameByPosition(Schema& found) const {
    for (size_t i = 0; i < found.size(); ++i) {
      if (found.size() != schema_.size() || FindField(schema_, found[i].name).value_or(i) != i) {
        throw Error(
            "MALFORMED_RECORD_IN_PARSING",
            fmt::format("The file has the columns {}, which do not match the schema's {}.",
                        fmt::join(FieldNames(found), ", "), fmt::join(FieldNames(schema_), ", ")),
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
      columns.push_back(
          {field.name,
           Cast(value, field.type, {scope_.environment.zone(), false, ToString({field.name})})});
    }
    return Select(found.plan, std::move(columns));
  }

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
