#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace silt {

// Appends compact JSON to a string, and places the commas.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }

  JsonWriter& Key(std::string_view name);
  JsonWriter& String(std::string_view text);
  JsonWriter& Int(int64_t number) { return Raw(std::to_string(number)); }
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  JsonWriter& Null() { return Raw("null"); }
  // A value that is JSON already.
  JsonWriter& Raw(std::string_view json);

  JsonWriter& StringArray(const auto& strings) {
    BeginArray();
    for (const auto& text : strings) String(text);
    return EndArray();
  }

  JsonWriter& StringMap(const auto& pairs) {
    BeginObject();
    for (const auto& [key, text] : pairs) Key(key).String(text);
    return EndObject();
  }

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);

  std::string& out_;
  bool after_value_ = false;
};

// `text` as a JSON string, quotes included.
std::string JsonString(std::string_view text);

}  // namespace silt
