#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/option_map.h"
#include "functions/datetime_pattern.h"
#include "schema/value.h"
#include "silt/error.h"

namespace silt {

// How a file writes its values.
struct Spelling {
  // Takes the options dateFormat and timestampFormat.
  static Spelling From(OptionMap& options, const TimeZone& zone);

  TimeZone zone;
  std::shared_ptr<const DatetimePattern> date_pattern;
  std::shared_ptr<const DatetimePattern> timestamp_pattern;
  char decimal_separator = '.';
};

// Gives a field of a CSV or JSON file its type. It rounds none to an integer and makes none NULL.
class FieldParser {
 public:
  // Other types are read as text, and cast.
  static bool Parses(const Type& type);

  // If the type is only `inferred`, no value may lose a part to fit it.
  FieldParser(Type type, bool inferred, Spelling spelling);

  // NULL for blank text, and nothing for text that does not fit.
  std::optional<Value> Parse(std::string_view text) const;

  // Much faster, for the types that ParseWholeValue takes and for FLOAT and DOUBLE. Each gives
  // kUnusual or NaN where it leaves a text to Parse. The texts may be read kPadding bytes too far.
  static constexpr int64_t kUnusual = INT64_MIN;
  void ParseUsual(std::span<const std::string_view> texts, int64_t* values) const;
  void ParseUsual(std::span<const std::string_view> texts, double* values) const;

  // For text that does not fit. `place` says where it stands, and may be empty.
  Error Refusal(std::string_view text, const std::string& column, const std::string& place) const;

 private:
  std::optional<int64_t> ParseWhole(std::string_view text) const;
  std::optional<double> ParseFloating(std::string_view text) const;
  bool LosesPartOf(std::string_view text) const;
  std::optional<int64_t> ParseDatetime(std::string_view text) const;
  std::string_view WithDecimalPoint(std::string_view text, std::string& scratch) const;

  Type type_;
  bool inferred_;
  Spelling spelling_;
  const DatetimePattern* pattern_;
};

}  // namespace silt
