#include "functions/datetime_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/decimal.h"
#include "base/text.h"
#include "functions/calendar.h"
#include "silt/error.h"

namespace silt {
namespace {

using Part = DatetimePattern::Part;

const std::vector<std::string> kMonths = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
const std::vector<std::string> kWeekdays = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                            "Friday", "Saturday", "Sunday"};
const std::vector<std::string> kHalves = {"AM", "PM"};

// How often each letter may repeat.
const std::map<char, size_t> kLongestRuns = {{'y', 6}, {'M', 4}, {'L', 4}, {'d', 2}, {'D', 3},
                                             {'E', 4}, {'Q', 3}, {'q', 3}, {'a', 1}, {'H', 2},
                                             {'h', 2}, {'K', 2}, {'k', 2}, {'m', 2}, {'s', 2},
                                             {'S', 9}, {'X', 3}, {'x', 3}, {'Z', 3}, {'V', 2}};

Error BadPattern(std::string_view pattern, std::string_view why) {
  return Error("INVALID_DATETIME_PATTERN",
               fmt::format("The pattern {} {}.", QuoteString(pattern), why),
               "Write yyyy-MM-dd HH:mm:ss, for example, with other letters in single quotes.");
}

bool IsNumber(const Part& part) {
  return part.letter != 0 && (std::strchr("ydDHhKkmsS", part.letter) ||
                              (std::strchr("MLQq", part.letter) && part.count <= 2));
}

std::string Shortened(const std::string& name, const Part& part) {
  return part.count == 4 ? name : name.substr(0, 3);
}

std::string FormatOffset(int64_t offset, const Part& part) {
  const int64_t minutes = std::abs(offset) / kMicrosPerMinute;
  if (part.letter == 'X' && offset == 0) return "Z";
  const std::string hours = fmt::format("{}{:02}", offset < 0 ? '-' : '+', minutes / 60);
  if (part.letter != 'Z' && part.count == 1 && minutes % 60 == 0) return hours;
  return fmt::format("{}{}{:02}", hours, part.letter != 'Z' && part.count == 3 ? ":" : "",
                     minutes % 60);
}

// An instant as a clock and a calendar in some zone show it.
struct Moment {
  Moment(int64_t instant, const TimeZone& zone)
      : offset(zone.OffsetAt(instant)),
        days(FloorDiv(instant + offset, kMicrosPerDay)),
        time(FloorMod(instant + offset, kMicrosPerDay)),
        date(ToCivil(days)) {}

  int64_t offset;
  int64_t days;
  int64_t time;
  CivilDate date;
};

std::string FormatPart(const Part& part, const Moment& moment, const TimeZone& zone) {
  const auto& [offset, days, time, date] = moment;
  const int64_t hour = time / kMicrosPerHour;
  const auto number = [&](int64_t value) {
    std::string digits = std::to_string(value);
    return digits.insert(value < 0, part.count - std::min(part.count, digits.size() - (value < 0)),
                         '0');
  };
  switch (part.letter) {
    case 'y':
      return part.count == 2 ? number(FloorMod(date.year, 100))
                             : (part.count == 4 && date.year > 9999 ? "+" : "") + number(date.year);
    case 'M':
    case 'L':
      return part.count <= 2 ? number(date.month) : Shortened(kMonths[date.month - 1], part);
    case 'Q':
    case 'q':
      return part.count <= 2 ? number((date.month + 2) / 3)
                             : fmt::format("Q{}", (date.month + 2) / 3);
    case 'd':
      return number(date.day);
    case 'D':
      return number(DayOfYear(days));
    case 'E':
      return Shortened(kWeekdays[Weekday(days)], part);
    case 'a':
      return kHalves[hour / 12];
    case 'H':
      return number(hour);
    case 'k':
      return number((hour + 23) % 24 + 1);
    case 'K':
      return number(hour % 12);
    case 'h':
      return number((hour + 11) % 12 + 1);
    case 'm':
      return number(time / kMicrosPerMinute % 60);
    case 's':
      return number(time / kMicrosPerSecond % 60);
    case 'S':
      return fmt::format("{:06}000", time % kMicrosPerSecond).substr(0, part.count);
    case 'V':
      return zone.name();
    default:
      return FormatOffset(offset, part);
  }
}

// What has been read so far, and what is left.
struct Reading {
  std::string_view rest;
  std::map<char, int64_t> fields;
  std::optional<TimeZone> zone;

  int64_t Field(char letter, int64_t otherwise) const {
    return fields.contains(letter) ? fields.at(letter) : otherwise;
  }

  bool TakeText(std::string_view text) {
    if (!EqualsIgnoreCase(rest.substr(0, text.size()), text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }

  bool TakeName(const std::vector<std::string>& names, const Part& part, char field) {
    const auto name = std::ranges::find_if(
        names, [&](const std::string& candidate) { return TakeText(Shortened(candidate, part)); });
    fields[field] = name - names.begin() + (field == 'M');
    return name != names.end();
  }

  // `reserved` digits belong to the fixed-width fields that follow at once.
  bool TakeNumber(const Part& part, size_t reserved) {
    const size_t available = std::ranges::find_if_not(rest, IsDigit) - rest.begin();
    const bool is_fraction = part.letter == 'S';
    const size_t digits = part.count > 1 || is_fraction
                              ? std::min(part.count, available)
                              : std::min<size_t>(available - std::min(reserved, available), 9);
    if (digits == 0 || (!is_fraction && digits < part.count)) return false;
    int64_t value = *ParseNumber<int64_t>(rest.substr(0, digits));
    rest.remove_prefix(digits);
    if (is_fraction)
      value = static_cast<int64_t>(value * PowerOfTen(9 - static_cast<int>(digits)) / 1000);
    fields[part.letter == 'L' ? 'M' : part.letter] =
        value + (part.letter == 'y' && part.count == 2 ? 2000 : 0);
    return true;
  }

  bool TakeZone(const Part& part) {
    const auto belongs = [&](unsigned char c) {
      return part.letter == 'V' ? std::isalnum(c) || std::strchr("/_+-:", c)
                                : std::strchr("0123456789+-:Z", c) != nullptr;
    };
    const std::string_view text(rest.begin(), std::ranges::find_if_not(rest, belongs));
    rest.remove_prefix(text.size());
    zone = TimeZone::Find(text);
    const bool wants_colon = part.letter != 'Z' && part.count == 3;
    return zone &&
           (part.letter == 'V' ||
            (text == "Z" ? part.letter == 'X' : (text.find(':') != text.npos) == wants_colon));
  }

  bool Take(std::span<const Part> parts) {
    const Part& part = parts[0];
    size_t reserved = 0;
    for (size_t i = 1; i < parts.size() && IsNumber(parts[i]); ++i) reserved += parts[i].count;
    if (IsNumber(part)) return TakeNumber(part, reserved);
    if (part.letter == 0) return TakeText(part.text);
    if (part.letter == 'M' || part.letter == 'L') return TakeName(kMonths, part, 'M');
    return part.letter == 'a' ? TakeName(kHalves, part, 'a') : TakeZone(part);
  }

  std::optional<ParsedTimestamp> Resolve() const {
    const int64_t year = Field('y', 1970);
    std::optional<int64_t> days =
        FromCivil({year, static_cast<int>(Field('M', 1)), static_cast<int>(Field('d', 1))});
    if (days && fields.contains('D')) days = *FromCivil({year, 1, 1}) + Field('D', 1) - 1;
    const auto within = [&](char letter, int64_t low, int64_t high) {
      return Field(letter, low) >= low && Field(letter, low) <= high;
    };
    const bool valid = rest.empty() && days && ToCivil(*days).year == year && within('H', 0, 23) &&
                       within('k', 1, 24) && within('h', 1, 12) && within('K', 0, 11) &&
                       within('m', 0, 59) && within('s', 0, 59);
    if (!valid) return std::nullopt;
    const int64_t hour =
        Field('H', Field('k', Field('h', Field('K', 0)) % 12 + 12 * Field('a', 0)) % 24);
    return ParsedTimestamp{
        ToMicros(*days, ((hour * 60 + Field('m', 0)) * 60 + Field('s', 0)) * kMicrosPerSecond +
                            Field('S', 0)),
        zone};
  }
};

}  // namespace

DatetimePattern::DatetimePattern(std::string_view text) : text_(text) {
  for (size_t length = 1; !text.empty(); text.remove_prefix(length)) {
    const char first = text[0];
    length = 1;
    if (first == '\'') {
      while ((length = text.find('\'', length)) != text.npos && length > 1 &&
             text.substr(length).starts_with("''"))
        length += 2;
      if (length++ == text.npos) throw BadPattern(text_, "has a quote that is not closed");
      parts_.push_back(
          {0, 0, length == 2 ? "'" : ReplaceAll(text.substr(1, length - 2), "''", "'")});
    } else if (std::isalpha(static_cast<unsigned char>(first))) {
      length = std::min(text.find_first_not_of(first), text.size());
      if (!kLongestRuns.contains(first) || length > kLongestRuns.at(first))
        throw BadPattern(text_,
                         fmt::format("has {}, which Silt does not take", text.substr(0, length)));
      parts_.push_back({first, length});
    } else {
      parts_.push_back(first == '[' || first == ']' ? Part{first}
                                                    : Part{0, 0, std::string(1, first)});
    }
  }
}

const DatetimePattern& DatetimePattern::Of(std::string_view text) {
  thread_local DatetimePattern last("");
  if (last.text_ != text) last = DatetimePattern(text);
  return last;
}

std::string DatetimePattern::Format(int64_t instant, const TimeZone& zone) const {
  const Moment moment(instant, zone);
  std::string text;
  for (const Part& part : parts_)
    text += part.count == 0 ? part.text : FormatPart(part, moment, zone);
  return text;
}

std::optional<ParsedTimestamp> DatetimePattern::Parse(std::string_view text) const {
  Reading reading{text};
  // Where to go back to if an optional section does not fit.
  std::vector<Reading> sections;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const char letter = parts_[i].letter;
    if (letter == 'E' || letter == 'Q' || letter == 'q')
      throw BadPattern(text_, fmt::format("has {}, which can be written but not read", letter));
    if (letter == '[') sections.push_back(reading);
    if (letter != '[' && letter != ']' && !reading.Take(std::span(parts_).subspan(i))) {
      if (sections.empty()) return std::nullopt;
      reading = sections.back();
      for (int depth = 1; depth > 0 && ++i < parts_.size();)
        depth += (parts_[i].letter == '[') - (parts_[i].letter == ']');
    }
    if (i < parts_.size() && parts_[i].letter == ']' && !sections.empty()) sections.pop_back();
  }
  return reading.Resolve();
}

}  // namespace silt
