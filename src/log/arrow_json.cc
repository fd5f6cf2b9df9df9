#include "log/arrow_json.h"

#include <arrow/api.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>

#include "base/arrow_status.h"
#include "base/datetime.h"
#include "base/text.h"
#include "schema/value.h"

namespace silt {
namespace {

using Id = arrow::Type;

void WriteFloating(auto number, JsonWriter& json) {
  std::isfinite(number) ? json.Raw(fmt::format("{}", number)) : json.Null();
}

void WriteTimestamp(const arrow::TimestampArray& array, int64_t row, JsonWriter& json) {
  const auto& type = static_cast<const arrow::TimestampType&>(*array.type());
  const bool millis = type.unit() == arrow::TimeUnit::MILLI;
  int64_t micros =
      type.unit() == arrow::TimeUnit::NANO ? FloorDiv(array.Value(row), 1000) : array.Value(row);
  if (millis && __builtin_mul_overflow(micros, 1000, &micros)) {
    json.Null();
  } else {
    json.String(FormatIsoTimestamp(micros, 3) + (type.timezone().empty() ? "" : "Z"));
  }
}

void WriteString(std::string_view text, JsonWriter& json) {
  IsValidUtf8(text) ? json.String(text) : json.Null();
}

void WriteList(const arrow::ListArray& list, int64_t row, JsonWriter& json) {
  json.BeginArray();
  for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i)
    WriteElement(*list.values(), i, json);
  json.EndArray();
}

void WriteMap(const arrow::MapArray& map, int64_t row, JsonWriter& json) {
  json.BeginObject();
  for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
    WriteElement(*map.items(), i, json.Key(Unwrap(map.keys()->GetScalar(i))->ToString()));
  }
  json.EndObject();
}

void WriteStruct(const arrow::StructArray& array, int64_t row, JsonWriter& json) {
  json.BeginObject();
  for (int i = 0; i < array.num_fields(); ++i) {
    if (array.field(i)->IsValid(row))
      WriteElement(*array.field(i), row, json.Key(array.type()->field(i)->name()));
  }
  json.EndObject();
}

void Append(simdjson::simdjson_result<simdjson::dom::element> json, arrow::ArrayBuilder& builder) {
  if (json.error() != simdjson::SUCCESS || json.is_null()) return Check(builder.AppendNull());
  switch (builder.type()->id()) {
    case Id::STRUCT: {
      const std::shared_ptr<arrow::DataType> type = builder.type();
      Check(static_cast<arrow::StructBuilder&>(builder).Append());
      for (int i = 0; i < type->num_fields(); ++i)
        Append(json[type->field(i)->name()], *builder.child(i));
      return;
    }
    case Id::MAP: {
      auto& map = static_cast<arrow::MapBuilder&>(builder);
      Check(map.Append());
      for (auto [key, value] : simdjson::dom::object(json)) {
        AppendValue(std::string(key), *map.key_builder());
        Append(simdjson::dom::element(value), *map.item_builder());
      }
      return;
    }
    case Id::LIST: {
      auto& list = static_cast<arrow::ListBuilder&>(builder);
      Check(list.Append());
      for (auto item : simdjson::dom::array(json))
        Append(simdjson::dom::element(item), *list.value_builder());
      return;
    }
    case Id::STRING:
      return AppendValue(std::string(json.get_string().value()), builder);
    case Id::BOOL:
      return AppendValue(json.get_bool().value(), builder);
    default:
      return AppendValue(json.get_int64().value(), builder);
  }
}

}  // namespace

void WriteElement(const arrow::Array& array, int64_t row, JsonWriter& json) {
  switch (array.IsNull(row) ? Id::NA : array.type_id()) {
    case Id::STRUCT:
      return WriteStruct(static_cast<const arrow::StructArray&>(array), row, json);
    case Id::MAP:
      return WriteMap(static_cast<const arrow::MapArray&>(array), row, json);
    case Id::LIST:
      return WriteList(static_cast<const arrow::ListArray&>(array), row, json);
    case Id::STRING:
    case Id::BINARY:
      return WriteString(static_cast<const arrow::BinaryArray&>(array).GetView(row), json);
    case Id::FLOAT:
      return WriteFloating(static_cast<const arrow::FloatArray&>(array).Value(row), json);
    case Id::DOUBLE:
      return WriteFloating(static_cast<const arrow::DoubleArray&>(array).Value(row), json);
    case Id::TIMESTAMP:
      return WriteTimestamp(static_cast<const arrow::TimestampArray&>(array), row, json);
    case Id::BOOL:
      json.Bool(static_cast<const arrow::BooleanArray&>(array).Value(row));
      return;
    case Id::INT8:
    case Id::INT16:
    case Id::INT32:
    case Id::INT64:
      json.Int(std::get<int64_t>(ValueAt(array, row)));
      return;
    case Id::DATE32:
      json.String(FormatDate(std::get<int64_t>(ValueAt(array, row))));
      return;
    case Id::DECIMAL128:
      json.Raw(static_cast<const arrow::Decimal128Array&>(array).FormatValue(row));
      return;
    default:
      json.Null();
  }
}

std::shared_ptr<arrow::StructArray> JsonLinesToArrow(const std::string& lines,
                                                     const std::shared_ptr<arrow::DataType>& type) {
  const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(type));
  simdjson::dom::parser parser;
  for (const std::string& line : Split(lines, '\n')) {
    if (!line.empty()) Append(parser.parse(line), *builder);
  }
  return std::static_pointer_cast<arrow::StructArray>(Unwrap(builder->Finish()));
}

}  // namespace silt
