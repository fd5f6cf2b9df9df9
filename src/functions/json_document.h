#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

namespace silt {

inline constexpr int kMaxJsonDepth = 1000;

// Calls `read` with the document, which is valid until the next call on this thread.
auto WithDocument(std::string_view json, const auto& read) {
  thread_local simdjson::ondemand::parser parser;
  thread_local std::string padded;
  padded.assign(json).append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::ondemand::document document = parser.iterate(padded.data(), json.size(), padded.size());
  return read(document);
}

}  // namespace silt
