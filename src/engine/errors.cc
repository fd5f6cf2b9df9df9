#include "engine/errors.h"

#include <fmt/format.h>

#include "base/internal_error.h"
#include "base/text.h"
#include "engine/store_file_system.h"

namespace silt {
namespace {

using duckdb::ExceptionType;

struct Translation {
  ExceptionType type;
  // A part of DuckDB's message. The first row that fits wins.
  std::string_view phrase;
  const char* error_class;
  const char* hint = "";
};

constexpr char kTryCast[] = "Use try_cast to get NULL instead.";
constexpr Translation kTranslations[] = {
    {ExceptionType::CONVERSION, "out of range for the destination", "CAST_OVERFLOW", kTryCast},
    {ExceptionType::CONVERSION, "Could not cast value", "NUMERIC_VALUE_OUT_OF_RANGE", kTryCast},
    {ExceptionType::CONVERSION, "Casting value", "NUMERIC_VALUE_OUT_OF_RANGE", kTryCast},
    {ExceptionType::CONVERSION, "", "CAST_INVALID_INPUT", kTryCast},
    {ExceptionType::OUT_OF_RANGE, "", "ARITHMETIC_OVERFLOW"},
    {ExceptionType::DECIMAL, "", "NUMERIC_VALUE_OUT_OF_RANGE"},
    {ExceptionType::DIVIDE_BY_ZERO, "", "DIVIDE_BY_ZERO"},
    {ExceptionType::INVALID_INPUT, "More than one row returned", "SCALAR_SUBQUERY_TOO_MANY_ROWS"},
    {ExceptionType::INVALID_INPUT, "Map keys must be unique", "DUPLICATED_MAP_KEY"},
    {ExceptionType::INVALID_INPUT, "Map keys can not be NULL", "NULL_MAP_KEY"},
    {ExceptionType::INVALID_INPUT, "Malformed JSON", "MALFORMED_RECORD_IN_PARSING"},
    {ExceptionType::INVALID_INPUT, "JSON transform error", "MALFORMED_RECORD_IN_PARSING"},
    {ExceptionType::INVALID_INPUT, "No magic bytes", "FAILED_READ_FILE"},
    {ExceptionType::INVALID_INPUT, "to be a Parquet file", "FAILED_READ_FILE"},
    {ExceptionType::INVALID_INPUT, "Failed to read", "FAILED_READ_FILE"},
    {ExceptionType::IO, "No files found", "PATH_NOT_FOUND"},
    {ExceptionType::OUT_OF_MEMORY, "", "UNABLE_TO_ACQUIRE_MEMORY",
     "Raise silt.memoryLimit, or lower silt.threads."},
    {ExceptionType::INTERRUPT, "", "OPERATION_CANCELED"},
};

// DuckDB carries a foreign exception across threads as its what() text.
std::optional<Error> Recover(std::string_view text) {
  const size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.", 1);
  if (!text.starts_with('[') || end == std::string_view::npos ||
      !text.substr(end).starts_with("] "))
    return std::nullopt;
  constexpr std::string_view kHint = "\nHint: ";
  const std::string_view rest = text.substr(end + 2);
  const size_t hint = rest.rfind(kHint);
  return Error(std::string(text.substr(1, end - 1)), std::string(rest.substr(0, hint)),
               hint == std::string_view::npos ? "" : std::string(rest.substr(hint + kHint.size())));
}

// What follows a blank line is advice about DuckDB's own SQL and settings.
std::string Essence(std::string_view text) {
  for (const std::string_view advice :
       {"\n\n", "\nPossible ", "\nTry ", " Try increasing", " Try auto", "Consider setting"})
    text = text.substr(0, text.find(advice));
  return ReplaceAll(Trim(text), kStorePathPrefix, "");
}

}  // namespace

Error TranslateError(const duckdb::ErrorData& error, std::string_view file) {
  if (std::optional<Error> own = Recover(error.RawMessage())) return *std::move(own);
  const std::string message = Essence(error.RawMessage());
  const bool converting_file = message.starts_with("Error while reading file");
  for (const Translation& row : kTranslations) {
    if (row.type == error.Type() && !converting_file &&
        error.RawMessage().find(row.phrase) != std::string::npos) {
      return Error(row.error_class, message, row.hint);
    }
  }
  if (!file.empty())
    return Error("FAILED_READ_FILE",
                 fmt::format("Could not read the data file {}: {}", file, message));
  if (converting_file) return Error("FAILED_READ_FILE", message);
  if (error.Type() == ExceptionType::IO) return Error("STORAGE_ERROR", message);
  if (error.Type() == ExceptionType::INVALID_INPUT)
    return Error("INVALID_PARAMETER_VALUE", message);
  if (error.Type() == ExceptionType::NOT_IMPLEMENTED) return Error("UNSUPPORTED_FEATURE", message);
  return InternalError("The query engine failed: " + message);
}

}  // namespace silt
