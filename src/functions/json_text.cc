#include "functions/json_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"
#include "functions/datetime_pattern.h"
#include "functions/encodings.h"
#include "functions/json_document.h"
#include "schema/value_text.h"

namespace silt {
namespace {

using enum TypeKind;
namespace ondemand = simdjson::ondemand;

// Visiting every value is what makes the on-demand parser check it. Its DOM parser would refuse
// integers past 64 bits, which decimals can hold.
template <typename Json>
bool IsWellFormed(Json& json) {
  bool valid = true;
  switch (ondemand::json_type(json.type())) {
    case ondemand::json_type::array:
      for (ondemand::value element : json.get_array()) valid = valid && IsWellFormed(element);
      return valid;
    case ondemand::json_type::object:
      for (ondemand::field member : json.get_object())
        valid = valid && !member.unescaped_key().error() && IsWellFormed(member.value());
      return valid;
    case ondemand::json_type::string:
      return !json.get_string().error();
    case ondemand::json_type::boolean:
      return !json.get_bool().error();
    case ondemand::json_type::number:
      return !json.get_double().error();
    default:
      return json.is_null();
  }
}

std::string Unquoted(std::string_view json) {
  if (!json.starts_with('"')) return std::string(json);
  return WithDocument(json, [](ondemand::document& document) {
    return std::string(std::string_view(document.get_string()));
  });
}

std::optional<PathStep> TakeStep(std::string_view& path) {
  const bool dotted = path[0] == '.';
  const bool quoted = path.starts_with("['") || path.starts_with("[\"");
  const size_t end = dotted ? std::min(path.find_first_of(".[", 1), path.size())
                            : path.find(quoted ? std::string{path[1], ']'} : "]", 1 + quoted);
  if (end == path.npos || (!dotted && path[0] != '[')) return std::nullopt;
  const std::string_view inside = path.substr(1 + quoted, end - 1 - quoted);
  path.remove_prefix(end + !dotted + quoted);
  if (dotted || quoted) return PathStep{inside};
  if (inside != "*" && !ParseNumber<size_t>(inside)) return std::nullopt;
  return PathStep{std::nullopt, ParseNumber<size_t>(inside)};
}

void AppendStep(const std::string& json, const PathStep& step, std::vector<std::string>& found) {
  if (step.name) {
    for (auto& [name, value] :
         JsonMembers(json).value_or(std::vector<std::pair<std::string, std::string>>())) {
      if (name == step.name && value != "null") return found.push_back(std::move(value));
    }
    return;
  }
  std::vector<std::string> elements = JsonElements(json).value_or(std::vector<std::string>());
  for (size_t i = 0; i < elements.size(); ++i) {
    if (step.index.value_or(i) == i) found.push_back(std::move(elements[i]));
  }
}

}  // namespace

std::optional<std::string> CheckedJson(std::string_view json) {
  int64_t depth = 0;
  for (const char c : json) {
    depth = std::max<int64_t>(depth + (c == '[' || c == '{') - (c == ']' || c == '}'), 0);
    if (depth > kMaxJsonDepth) return std::nullopt;
  }
  try {
    if (!WithDocument(json, [](ondemand::document& document) {
          return IsWellFormed(document) && document.at_end();
        }))
      return std::nullopt;
  } catch (const simdjson::simdjson_error&) {
    return std::nullopt;
  }
  std::string compact(json.size() + simdjson::SIMDJSON_PADDING, '\0');
  size_t size = 0;
  if (simdjson::minify(json.data(), json.size(), compact.data(), size)) return std::nullopt;
  compact.resize(size);
  return compact;
}

std::optional<std::vector<std::string>> JsonElements(std::string_view json) {
  if (!json.starts_with('[')) return std::nullopt;
  return WithDocument(json, [](ondemand::document& document) {
    std::vector<std::string> elements;
    for (ondemand::value element : document.get_array())
      elements.emplace_back(std::string_view(element.raw_json()));
    return elements;
  });
}

std::optional<std::vector<std::pair<std::string, std::string>>> JsonMembers(std::string_view json) {
  if (!json.starts_with('{')) return std::nullopt;
  return WithDocument(json, [](ondemand::document& document) {
    std::vector<std::pair<std::string, std::string>> members;
    for (ondemand::field member : document.get_object()) {
      const std::string_view name = member.unescaped_key();
      members.emplace_back(name, std::string_view(member.value().raw_json()));
    }
    return members;
  });
}

std::optional<std::vector<PathStep>> ParsePath(std::string_view path) {
  if (!path.starts_with('$')) return std::nullopt;
  std::vector<PathStep> steps;
  for (path.remove_prefix(1); !path.empty();) {
    const std::optional<PathStep> step = TakeStep(path);
    if (!step) return std::nullopt;
    steps.push_back(*step);
  }
  return steps;
}

std::optional<std::string> GetJsonObject(std::string_view json, std::string_view path) {
  std::optional<std::string> checked = CheckedJson(json);
  const std::optional<std::vector<PathStep>> steps = ParsePath(path);
  if (!checked || !steps) return std::nullopt;
  std::vector<std::string> found = {*std::move(checked)};
  bool fanned_out = false;
  for (const PathStep& step : *steps) {
    fanned_out |= !step.name && !step.index;
    for (const std::string& value : std::exchange(found, {})) AppendStep(value, step, found);
  }
  if (found.empty()) return std::nullopt;
  if (found.size() > 1) return fmt::format("[{}]", fmt::join(found, ","));
  return fanned_out ? found[0] : Unquoted(found[0]);
}

Value JsonToValue(std::string_view json, const Type& type, const TimeZone& zone) {
  const bool is_text = json.starts_with('"');
  if (json == "null") return {};
  if (type.is(kBinary)) return is_text ? Value(FromBase64(Unquoted(json))) : Value();
  if (type.is(kBoolean)) return json == "true" || json == "false" ? Value(json == "true") : Value();
  if (type.is(kTimestamp) && ParseNumber<int32_t>(json))
    return *ParseNumber<int32_t>(json) * kMicrosPerSecond;
  // A number in quotes is a string, except for decimals and for the words NaN and Infinity.
  if (is_text && (type.is_integral() || (type.is_floating() && IsDecimalText(Unquoted(json)))))
    return {};
  if (!is_text && type.is_datetime()) return {};
  return ParseValue(Unquoted(json), type, zone).value_or(Value());
}

std::string ValueToJson(const ValueView& value, const Type& type, const TimeZone& zone) {
  if (type.is_timestamp()) return JsonString(IsoText(std::get<int64_t>(value), type, zone));
  if (type.is(kBinary))
    return JsonString(ReplaceAll(ToBase64(std::get<std::string_view>(value)), "\r\n", ""));
  const std::string text = FormatValue(CopyOf(value), type, zone);
  const bool is_bare =
      type.is(kBoolean) ||
      (type.is_numeric() && (!type.is_floating() || std::isfinite(std::get<double>(value))));
  return is_bare ? text : JsonString(text);
}

// Spark cuts to milliseconds. Silt writes the microseconds where there are any, so as not to lose
// them.
std::string IsoText(int64_t timestamp, const Type& type, const TimeZone& zone) {
  const std::string pattern =
      fmt::format("yyyy-MM-dd'T'HH:mm:ss.{}{}", timestamp % 1000 == 0 ? "SSS" : "SSSSSS",
                  type.is(kTimestamp) ? "XXX" : "");
  return DatetimePattern::Of(pattern).Format(timestamp, type.is(kTimestamp) ? zone : TimeZone());
}

}  // namespace silt
