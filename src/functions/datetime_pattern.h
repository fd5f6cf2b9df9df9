#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/datetime.h"

namespace silt {

// One of Spark's datetime patterns, such as "yyyy-MM-dd'T'HH:mm[:ss]".
class DatetimePattern {
 public:
  // Throws INVALID_DATETIME_PATTERN, naming the letter that it does not know.
  explicit DatetimePattern(std::string_view text);
  // The same, remembering the last one on each thread.
  static const DatetimePattern& Of(std::string_view text);

  std::string Format(int64_t instant, const TimeZone& zone) const;
  // Nothing unless the whole text fits. Fields that the pattern lacks are those of 1970-01-01.
  std::optional<ParsedTimestamp> Parse(std::string_view text) const;

  // A run of one letter, a bracket, or literal text, whose letter is 0.
  struct Part {
    char letter;
    size_t count;
    std::string text;
  };

 private:
  std::string text_;
  std::vector<Part> parts_;
};

}  // namespace silt
