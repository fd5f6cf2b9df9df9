#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/kernel.h"

// Reading JSON text one level at a time. Numbers keep the digits that they were written with.
namespace silt {

struct PathStep {
  std::optional<std::string_view> name;
  std::optional<size_t> index;  // With neither: every element.
};

// The steps of $.a.b, $['a'], $[0] or $[*], which borrow from it. Nothing if it is malformed.
std::optional<std::vector<PathStep>> ParsePath(std::string_view path);

// Spark's get_json_object. A string comes back without its quotes.
std::optional<std::string> GetJsonObject(std::string_view json, std::string_view path);

// These take one well-formed value, and give its parts as JSON text. Nothing if it is of another
// kind.
std::optional<std::vector<std::string>> JsonElements(std::string_view json);
std::optional<std::vector<std::pair<std::string, std::string>>> JsonMembers(std::string_view json);

// `json` without white space, if it is well-formed.
std::optional<std::string> CheckedJson(std::string_view json);

// One well-formed value as a type that is not nested, or NULL if it is not of that type.
Value JsonToValue(std::string_view json, const Type& type, const TimeZone& zone);

// A value as to_json writes it, and a timestamp as Spark's files spell it.
std::string ValueToJson(const ValueView& value, const Type& type, const TimeZone& zone);
std::string IsoText(int64_t timestamp, const Type& type, const TimeZone& zone);

}  // namespace silt
