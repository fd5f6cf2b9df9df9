#include "silt/format.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/util/base64.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <cmath>
#include <ostream>

#include "base/arrow_status.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "functions/variant_json.h"
#include "schema/arrow_types.h"
#include "schema/value_text.h"
#include "sql/parser.h"

namespace silt {
namespace {

struct Column {
  std::string name;
  Type type;
  TimeZone zone;
};

// The column's type, and in `zone` that of its timestamps.
Type TypeOf(const arrow::DataType& type, bool has_variant, TimeZone& zone) {
  Schema children;
  for (const auto& field :
       (type.id() == arrow::Type::MAP ? *type.field(0)->type() : type).fields()) {
    children.push_back({field->name(), TypeOf(*field->type(), has_variant, zone)});
  }
  switch (type.id()) {
    case arrow::Type::STRUCT:
      return has_variant && type.Equals(ToArrow(TypeKind::kVariant)) ? TypeKind::kVariant
                                                                     : Type::Struct(children);
    case arrow::Type::LIST:
      return Type::Array(children[0].type);
    case arrow::Type::MAP:
      return Type::Map(children[0].type, children[1].type);
    case arrow::Type::INTERVAL_MONTHS:
      return TypeKind::kYearMonthInterval;
    case arrow::Type::DURATION:
      return TypeKind::kDayTimeInterval;
    default:
      break;
  }
  const Type scalar = FromArrow(type);
  if (scalar.is(TypeKind::kTimestamp))
    zone = TimeZone::Named(static_cast<const arrow::TimestampType&>(type).timezone());
  return scalar;
}

std::vector<Column> ColumnsOf(const Result& result) {
  std::vector<Column> columns;
  for (const auto& field : result.table->schema()->fields()) {
    Column column{field->name()};
    const bool has_variant = field->type()->num_fields() > 0 &&
                             result.types.at(columns.size()).find("variant") != std::string::npos;
    column.type = TypeOf(*field->type(), has_variant, column.zone);
    // Arrow does not know an interval's units.
    if (column.type.is_interval()) column.type = sql::ParseType(result.types.at(columns.size()));
    columns.push_back(std::move(column));
  }
  return columns;
}

void ForEachRow(const arrow::Table& table,
                const std::function<void(const arrow::ArrayVector&, int64_t)>& visit) {
  arrow::TableBatchReader batches(table);
  while (const auto batch = Unwrap(batches.Next())) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) visit(batch->columns(), row);
  }
}

std::string VariantText(const arrow::Array& array, int64_t row, const TimeZone& zone) {
  const auto part = [&](int field) {
    return static_cast<const arrow::BinaryArray&>(
               *static_cast<const arrow::StructArray&>(array).field(field))
        .GetView(row);
  };
  return VariantToJson(VariantKeys(part(0)), part(1), zone);
}

void WriteScalar(const Value& value, const Type& type, const TimeZone& zone, JsonWriter& json) {
  if (type.is(TypeKind::kBinary)) {
    json.String(arrow::util::base64_encode(std::get<std::string>(value)));
    return;
  }
  const bool bare = type.is_floating() ? std::isfinite(std::get<double>(value))
                                       : type.is_numeric() || type.is(TypeKind::kBoolean);
  const std::string text = FormatValue(value, type, zone);
  bare ? json.Raw(text) : json.String(text);
}

void WriteJson(const arrow::Array& array, int64_t row, const Type& type, const TimeZone& zone,
               JsonWriter& json) {
  if (array.IsNull(row)) {
    json.Null();
  } else if (type.is(TypeKind::kVariant)) {
    json.Raw(VariantText(array, row, zone));
  } else if (type.is(TypeKind::kStruct)) {
    json.BeginObject();
    for (int i = 0; i < array.num_fields(); ++i) {
      const Field& field = type.fields()[i];
      WriteJson(*static_cast<const arrow::StructArray&>(array).field(i), row, field.type, zone,
                json.Key(field.name));
    }
    json.EndObject();
  } else if (type.is(TypeKind::kArray)) {
    const auto& list = static_cast<const arrow::ListArray&>(array);
    json.BeginArray();
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i)
      WriteJson(*list.values(), i, type.element(), zone, json);
    json.EndArray();
  } else if (type.is(TypeKind::kMap)) {
    const auto& map = static_cast<const arrow::MapArray&>(array);
    json.BeginObject();
    for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
      WriteJson(*map.items(), i, type.value(), zone,
                json.Key(FormatElement(*map.keys(), i, type.key(), zone)));
    }
    json.EndObject();
  } else {
    WriteScalar(ValueAt(array, row), type, zone, json);
  }
}

std::string Text(const arrow::Array& array, int64_t row, const Column& column) {
  if (column.type.Contains(TypeKind::kVariant)) {
    std::string text;
    JsonWriter json(text);
    WriteJson(array, row, column.type, column.zone, json);
    return text;
  }
  if (!column.type.is(TypeKind::kBinary))
    return FormatElement(array, row, column.type, column.zone);
  const std::string_view bytes = static_cast<const arrow::BinaryArray&>(array).GetView(row);
  return fmt::format("[{:02X}]", fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), " "));
}

// Text that is safe on a terminal, and the columns that it takes there.
struct Cell {
  std::string text;
  size_t width = 0;
};

Cell MakeCell(std::string_view text) {
  Cell cell;
  while (!text.empty()) {
    int32_t code = 0;
    const ssize_t size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    if (size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC) {
      cell.text += text.substr(0, size);
      cell.width += utf8proc_charwidth(code);
    } else {
      const std::string escape =
          code == '\n'   ? "\\n"
          : code == '\t' ? "\\t"
          : code == '\r'
              ? "\\r"
              : fmt::format("\\x{:02X}", size > 0 ? code : static_cast<uint8_t>(text[0]));
      cell.text += escape;
      cell.width += escape.size();
    }
    text.remove_prefix(std::max<ssize_t>(size, 1));
  }
  return cell;
}

void PrintTable(const arrow::Table& table, const std::vector<Column>& columns, std::ostream& out) {
  std::vector<Cell> cells;
  for (const Column& column : columns) cells.push_back(MakeCell(column.name));
  ForEachRow(table, [&](const arrow::ArrayVector& arrays, int64_t row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      cells.push_back(
          MakeCell(arrays[i]->IsNull(row) ? "NULL" : Text(*arrays[i], row, columns[i])));
    }
  });
  std::vector<size_t> widths(columns.size());
  for (size_t i = 0; i < cells.size(); ++i)
    widths[i % widths.size()] = std::max(widths[i % widths.size()], cells[i].width);
  std::string rule;
  for (const size_t width : widths) rule += "+" + std::string(width + 2, '-');
  rule += "+\n";

  out << rule;
  for (size_t first = 0; first < cells.size(); first += columns.size()) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const Cell& cell = cells[first + i];
      const std::string padding(widths[i] - cell.width, ' ');
      out << "| " << (columns[i].type.is_numeric() ? padding + cell.text : cell.text + padding)
          << ' ';
    }
    out << "|\n" << (first == 0 || first + columns.size() == cells.size() ? rule : "");
  }
}

std::string CsvField(std::string text) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\r' || c == '\n'; };
  if (!text.empty() && std::ranges::none_of(text, is_special)) return text;
  return '"' + ReplaceAll(text, "\"", "\"\"") + '"';
}

void PrintCsvHeader(const std::vector<Column>& columns, std::ostream& out) {
  for (size_t i = 0; i < columns.size(); ++i)
    out << CsvField(columns[i].name) << (i + 1 < columns.size() ? ',' : '\n');
}

void PrintCsv(const arrow::Table& table, const std::vector<Column>& columns, std::ostream& out) {
  std::string line;
  ForEachRow(table, [&](const arrow::ArrayVector& arrays, int64_t row) {
    line.clear();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!arrays[i]->IsNull(row)) line += CsvField(Text(*arrays[i], row, columns[i]));
      line += i + 1 < columns.size() ? ',' : '\n';
    }
    out << line;
  });
}

void PrintJson(const arrow::Table& table, const std::vector<Column>& columns, std::ostream& out) {
  ForEachRow(table, [&](const arrow::ArrayVector& arrays, int64_t row) {
    std::string line;
    JsonWriter json(line);
    json.BeginObject();
    for (size_t i = 0; i < columns.size(); ++i)
      WriteJson(*arrays[i], row, columns[i].type, columns[i].zone, json.Key(columns[i].name));
    json.EndObject();
    out << line << '\n';
  });
}

std::string HtmlText(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(MakeCell(text).text, "&", "&amp;"), "<", "&lt;"), ">",
                    "&gt;");
}

void PrintHtml(const arrow::Table& table, const std::vector<Column>& columns, std::ostream& out) {
  const auto cell = [&](std::string_view tag, const Column& column, const std::string& html) {
    out << fmt::format(R"(<{0} style="text-align: {1}">{2}</{0}>)", tag,
                       column.type.is_numeric() ? "right" : "left", html);
  };
  out << "<table>\n<thead><tr>";
  for (const Column& column : columns) {
    cell("th", column,
         fmt::format("{}<br><small>{}</small>", HtmlText(column.name),
                     HtmlText(column.type.ToString())));
  }
  out << "</tr></thead>\n<tbody>\n";
  ForEachRow(table, [&](const arrow::ArrayVector& arrays, int64_t row) {
    out << "<tr>";
    for (size_t i = 0; i < columns.size(); ++i) {
      cell("td", columns[i],
           arrays[i]->IsNull(row) ? "<i>NULL</i>" : HtmlText(Text(*arrays[i], row, columns[i])));
    }
    out << "</tr>\n";
  });
  out << "</tbody>\n</table>\n";
}

// Where the character after the first `count` begins.
size_t OffsetAfter(std::string_view text, int count) {
  size_t offset = 0;
  for (; count > 0 && offset < text.size(); --count) {
    do ++offset;
    while (offset < text.size() && IsUtf8Continuation(text[offset]));
  }
  return offset;
}

}  // namespace

std::string PointAt(std::string_view sql, SourcePosition position) {
  constexpr int kContext = 36;
  for (int line = 1; line < position.line; ++line) {
    const size_t end = sql.find('\n');
    if (end == std::string_view::npos) return {};
    sql.remove_prefix(end + 1);
  }
  const std::string line = ReplaceAll(sql.substr(0, sql.find_first_of("\r\n")), "\t", " ");
  const size_t first = OffsetAfter(line, position.column - 1 - kContext);
  const size_t at = OffsetAfter(line, position.column - 1);
  const size_t end = OffsetAfter(line, position.column + kContext);
  const Cell before = MakeCell((first > 0 ? "..." : "") + line.substr(first, at - first));
  const Cell after = MakeCell(line.substr(at, end - at) + (end < line.size() ? "..." : ""));
  return fmt::format("  {}{}\n  {}^\n", before.text, after.text, std::string(before.width, ' '));
}

void PrintMoreRows(const Result& rows, OutputFormat format, std::ostream& out) {
  (format == OutputFormat::kCsv ? PrintCsv : PrintJson)(*rows.table, ColumnsOf(rows), out);
}

void PrintResult(const Result& result, OutputFormat format, std::ostream& out) {
  const std::vector<Column> columns = ColumnsOf(result);
  if (columns.empty()) return;
  switch (format) {
    case OutputFormat::kTable:
      return PrintTable(*result.table, columns, out);
    case OutputFormat::kCsv:
      PrintCsvHeader(columns, out);
      return PrintCsv(*result.table, columns, out);
    case OutputFormat::kJson:
      return PrintJson(*result.table, columns, out);
    case OutputFormat::kHtml:
      return PrintHtml(*result.table, columns, out);
  }
}

}  // namespace silt
