#pragma once

#include <duckdb.hpp>
#include <string_view>

#include "silt/error.h"

namespace silt {

// The silt::Error for a failure inside DuckDB. One that began as a silt::Error comes back as it
// was. With `file`, a failure that has no class of its own is put down to reading that file.
Error TranslateError(const duckdb::ErrorData& error, std::string_view file = {});

// Runs `body`, and lets only silt::Error out.
auto WithSiltErrors(const auto& body, std::string_view file = {}) {
  try {
    return body();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw TranslateError(duckdb::ErrorData(error), file);
  }
}

}  // namespace silt
