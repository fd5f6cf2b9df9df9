#include "base/json_writer.h"

#include <simdjson.h>

namespace silt {

JsonWriter& JsonWriter::Key(std::string_view name) {
  String(name);
  out_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::String(std::string_view text) {
  thread_local simdjson::builder::string_builder escaper;
  escaper.clear();
  escaper.escape_and_append_with_quotes(text);
  return Raw(escaper.view().value());
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  if (after_value_) out_ += ',';
  out_ += json;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Open(char bracket) {
  Raw({&bracket, 1});
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

std::string JsonString(std::string_view text) {
  std::string json;
  JsonWriter(json).String(text);
  return json;
}

}  // namespace silt
