#include "functions/variant_json.h"

#include <algorithm>
#include <unordered_map>

#include "base/json_writer.h"
#include "base/text.h"
#include "functions/datetime_pattern.h"
#include "functions/json_document.h"
#include "schema/value_text.h"

namespace silt {
namespace {

using enum TypeKind;
namespace ondemand = simdjson::ondemand;

// The narrowest type that is exact. Only an exponent, or more than 38 digits, makes a DOUBLE.
std::string EncodeNumber(std::string_view text, double approximate) {
  if (const std::optional<int64_t> whole = ParseNumber<int64_t>(text)) {
    for (const TypeKind kind : {kByte, kShort, kInteger, kLong}) {
      if (FitsIntegral(*whole, kind)) return EncodeVariantScalar(*whole, kind);
    }
  }
  const size_t point = text.find('.');
  const size_t scale = point == text.npos ? 0 : text.size() - point - 1;
  const bool is_plain = text.find_first_of("eE") == text.npos && scale <= kMaxDecimalPrecision;
  const std::optional<Int128> unscaled =
      is_plain ? ParseDecimal(text, kMaxDecimalPrecision, static_cast<int>(scale)) : std::nullopt;
  if (!unscaled) return EncodeVariantScalar(approximate, kDouble);
  int precision = std::max(1, static_cast<int>(scale));
  while (!FitsPrecision(*unscaled, precision)) ++precision;
  return EncodeVariantScalar(*unscaled, Type::Decimal(precision, static_cast<int>(scale)));
}

Error Refusal(std::string problem) {
  return Error("MALFORMED_RECORD_IN_PARSING", std::move(problem));
}

class JsonEncoder {
 public:
  template <typename Json>
  std::string Encode(Json& json, int depth = 0) {
    if (depth > kMaxJsonDepth) throw Refusal("nests more than 1,000 deep");
    switch (ondemand::json_type(json.type())) {
      case ondemand::json_type::array: {
        std::vector<std::string> elements;
        for (ondemand::value element : json.get_array())
          elements.push_back(Encode(element, depth + 1));
        return EncodeVariantArray(elements);
      }
      case ondemand::json_type::object:
        return EncodeObject(json.get_object(), depth);
      case ondemand::json_type::string:
        return EncodeVariantScalar(std::string_view(json.get_string()), kString);
      case ondemand::json_type::boolean:
        return EncodeVariantScalar(bool(json.get_bool()), kBoolean);
      case ondemand::json_type::number: {
        const std::string_view text = json.raw_json_token();
        return EncodeNumber(Trim(text), json.get_double());
      }
      default:
        if (!json.is_null()) throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
        return std::string(kVariantNull);
    }
  }

  std::string Metadata() const { return VariantKeys::Encode(keys_); }

 private:
  std::string EncodeObject(ondemand::object object, int depth) {
    std::vector<std::pair<size_t, std::string>> members;
    for (ondemand::field member : object) {
      const auto [known, is_new] = numbers_.try_emplace(member.unescaped_key(), keys_.size());
      if (is_new) keys_.emplace_back(known->first);
      const size_t key = known->second;
      members.emplace_back(key, Encode(member.value(), depth + 1));
    }
    std::ranges::sort(
        members, {}, [&](const auto& member) -> const std::string& { return keys_[member.first]; });
    std::vector<size_t> keys;
    std::vector<std::string> values;
    for (auto& [key, value] : members) {
      if (!keys.empty() && keys.back() == key)
        throw Refusal("has the key " + JsonString(keys_[key]) + " twice");
      keys.push_back(key);
      values.push_back(std::move(value));
    }
    return EncodeVariantObject(keys, values);
  }

  std::vector<std::string> keys_;
  // Its keys are in the parser's memory.
  std::unordered_map<std::string_view, size_t> numbers_;
};

std::string ScalarToJson(const VariantScalar& scalar, const TimeZone& zone) {
  const auto& [value, type] = scalar;
  if (type.is(kVoid)) return "null";
  if (!type.is_timestamp()) return ValueToJson(value, type, zone);
  const std::string offset =
      type.is(kTimestamp) ? DatetimePattern::Of("xxx").Format(std::get<int64_t>(value), zone) : "";
  return JsonString(FormatValue(CopyOf(value), type, zone) + offset);
}

void AppendJson(const VariantKeys& keys, std::string_view value, const TimeZone& zone, int depth,
                std::string& out) {
  if (depth > kMaxJsonDepth)
    throw Error("VARIANT_SIZE_LIMIT", "A VARIANT nests too deeply to be written as JSON.");
  const char* separator = "";
  if (const auto fields = DecodeVariantObject(value)) {
    out += '{';
    for (const VariantField& field : *fields) {
      out.append(std::exchange(separator, ",")).append(JsonString(keys[field.key])).append(":");
      AppendJson(keys, field.value, zone, depth + 1, out);
    }
    out += '}';
  } else if (const auto elements = DecodeVariantArray(value)) {
    out += '[';
    for (const std::string_view element : *elements)
      AppendJson(keys, element, zone, depth + 1, out += std::exchange(separator, ","));
    out += ']';
  } else {
    out += ScalarToJson(DecodeVariantScalar(value).value(), zone);
  }
}

}  // namespace

EncodedVariant JsonToVariant(std::string_view json) {
  try {
    return WithDocument(json, [](ondemand::document& document) {
      JsonEncoder encoder;
      std::string value = encoder.Encode(document);
      if (!document.at_end()) throw Refusal("has more after its first value");
      return EncodedVariant{encoder.Metadata(), std::move(value)};
    });
  } catch (const simdjson::simdjson_error& error) {
    throw Refusal(error.error() == simdjson::NUMBER_ERROR
                      ? "has a number that is malformed or too large for a DOUBLE"
                      : "is not well-formed JSON");
  }
}

std::string VariantToJson(const VariantKeys& keys, std::string_view value, const TimeZone& zone) {
  std::string json;
  AppendJson(keys, value, zone, 0, json);
  return json;
}

std::optional<std::string_view> FindInVariant(const VariantKeys& keys, std::string_view value,
                                              std::span<const PathStep> path) {
  for (const PathStep& step : path) {
    if (step.name) {
      const auto fields = DecodeVariantObject(value).value_or(std::vector<VariantField>());
      const auto found = std::ranges::find(
          fields, *step.name, [&](const VariantField& field) { return keys[field.key]; });
      if (found == fields.end()) return std::nullopt;
      value = found->value;
    } else {
      const auto elements = DecodeVariantArray(value);
      if (!elements || step.index.value() >= elements->size()) return std::nullopt;
      value = (*elements)[*step.index];
    }
  }
  return value;
}

}  // namespace silt
