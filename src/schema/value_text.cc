#include "schema/value_text.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "schema/interval_text.h"

namespace silt {
namespace {

using enum TypeKind;

// Java's notation: the shortest digits that read back, plain from 0.001 up to 10^7.
template <typename Float>
std::string FormatFloating(Float number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const bool plain = number == 0 || (std::abs(number) >= Float(1e-3) && std::abs(number) < 1e7);
  char buffer[64];
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::string_view text(buffer, std::to_chars(buffer, std::end(buffer), number, format).ptr);
  if (!plain && text.find('.') == text.npos) {
    // Java prints at least two digits, and picks the nearest such pair.
    text = {buffer, std::to_chars(buffer, std::end(buffer), number, format, 1).ptr};
  }
  if (plain) return fmt::format("{}{}", text, text.find('.') == text.npos ? ".0" : "");
  const size_t exponent = text.find('e');
  return fmt::format("{}E{}", text.substr(0, exponent),
                     std::stoi(std::string(text.substr(exponent + 1))));
}

template <typename Float>
std::optional<Value> ParseFloating(std::string_view text) {
  const bool suffixed = text.size() > 1 && std::string_view("dDfF").find(text.back()) != text.npos;
  const std::string_view number = text.substr(0, text.size() - suffixed);
  if (IsDecimalText(number)) {
    if (const std::optional<Float> parsed = ParseNumber<Float>(number)) return double{*parsed};
    // A plus sign, or a magnitude that becomes infinity or zero.
    return double{static_cast<Float>(std::strtold(std::string(number).c_str(), nullptr))};
  }
  const std::string word = ToLower(text);
  if (word == "nan" || text == "+NaN" || text == "-NaN") return double{NAN};
  const std::string magnitude = word.substr(word.starts_with('-') || word.starts_with('+'));
  if (magnitude != "inf" && magnitude != "infinity") return std::nullopt;
  return word.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
}

std::optional<int64_t> ParseIntegral(std::string_view text, TypeKind kind) {
  if (text.size() > 1 && text[0] == '+' && IsDigit(text[1])) text.remove_prefix(1);
  const std::optional<int64_t> number = ParseNumber<int64_t>(text);
  if (!number || !FitsIntegral(*number, kind)) return std::nullopt;
  return *number;
}

std::optional<Value> ParseTruth(std::string_view text) {
  const std::string word = ToLower(text);
  if (word == "t" || word == "true" || word == "y" || word == "yes" || word == "1") return true;
  if (word == "f" || word == "false" || word == "n" || word == "no" || word == "0") return false;
  return std::nullopt;
}

}  // namespace

std::string FormatValue(const Value& value, const Type& type, const TimeZone& zone) {
  switch (type.kind()) {
    case kBoolean:
      return std::get<bool>(value) ? "true" : "false";
    case kDecimal:
      return FormatDecimal(std::get<Int128>(value), type.scale());
    case kFloat:
      return FormatFloating(static_cast<float>(std::get<double>(value)));
    case kDouble:
      return FormatFloating(std::get<double>(value));
    case kString:
    case kBinary:
      return std::get<std::string>(value);
    case kDate:
      return FormatDate(std::get<int64_t>(value));
    case kTimestamp:
      return FormatTimestamp(zone.ToLocal(std::get<int64_t>(value)));
    case kTimestampNtz:
      return FormatTimestamp(std::get<int64_t>(value));
    case kYearMonthInterval:
    case kDayTimeInterval:
      return FormatInterval(std::get<int64_t>(value), type);
    default:
      return std::to_string(std::get<int64_t>(value));
  }
}

std::string FormatElement(const arrow::Array& array, int64_t row, const Type& type,
                          const TimeZone& zone) {
  if (array.IsNull(row)) return "null";
  if (!type.is_nested()) return FormatValue(ValueAt(array, row), type, zone);
  std::string text;
  if (type.is(kStruct)) {
    for (size_t i = 0; i < type.fields().size(); ++i) {
      const auto& child = *static_cast<const arrow::StructArray&>(array).field(static_cast<int>(i));
      text += (i > 0 ? ", " : "") + FormatElement(child, row, type.fields()[i].type, zone);
    }
    return "{" + text + "}";
  }
  const auto& list = static_cast<const arrow::ListArray&>(array);
  for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
    if (i > list.value_offset(row)) text += ", ";
    if (type.is(kArray)) {
      text += FormatElement(*list.values(), i, type.element(), zone);
    } else {
      const auto& map = static_cast<const arrow::MapArray&>(array);
      text += FormatElement(*map.keys(), i, type.key(), zone) + " -> " +
              FormatElement(*map.items(), i, type.value(), zone);
    }
  }
  return type.is(kArray) ? "[" + text + "]" : "{" + text + "}";
}

std::optional<int64_t> ParseWholeValue(std::string_view text, const Type& type,
                                       const TimeZone& zone) {
  if (type.is_integral()) return ParseIntegral(Trim(text), type.kind());
  if (type.is(kDate)) return ParseDate(text);
  if (type.is(kDecimal)) return ParseDecimal(Trim(text), type.precision(), type.scale());
  const std::optional<ParsedTimestamp> parsed = ParseTimestamp(text);
  if (!parsed) return std::nullopt;
  return type.is(kTimestamp) ? parsed->Instant(zone) : parsed->local;
}

std::optional<Value> ParseValue(std::string_view text, const Type& type, const TimeZone& zone) {
  if (type.is(kString) || type.is(kBinary)) return std::string(text);
  if (type.is_integral() || type.is_datetime()) return ParseWholeValue(text, type, zone);
  text = Trim(text);
  if (type.is_interval()) return ParseInterval(text, type);
  switch (type.kind()) {
    case kBoolean:
      return ParseTruth(text);
    case kFloat:
      return ParseFloating<float>(text);
    case kDouble:
      return ParseFloating<double>(text);
    case kDecimal:
      return ParseDecimal(text, type.precision(), type.scale());

    default:
      return std::nullopt;
  }
}

int64_t LargestIntegral(TypeKind kind) {
  return INT64_MAX >> (64 - (8 << (static_cast<int>(kind) - static_cast<int>(kByte))));
}

bool FitsIntegral(Int128 number, TypeKind kind) {
  return number >= -LargestIntegral(kind) - 1 && number <= LargestIntegral(kind);
}

}  // namespace silt
