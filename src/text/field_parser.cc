#include "text/field_parser.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "base/text.h"
#include "functions/cast_value.h"
#include "schema/value_text.h"
#include "text/usual_forms.h"

namespace silt {
namespace {

using enum TypeKind;

std::string HintFor(const Type& type) {
  if (type.is_floating() || type.is(kDecimal))
    return "Correct it, read the column as a STRING, or give nullValue or decimalSeparator.";
  if (!type.is_datetime())
    return "Correct it, read the column as a STRING, or name the text for NULL with nullValue.";
  return fmt::format(
      "Silt does not guess the order of day and month. Give it, as in {}.",
      type.is(kDate) ? "dateFormat => 'dd/MM/yyyy'" : "timestampFormat => 'dd/MM/yyyy HH:mm'");
}

}  // namespace

Spelling Spelling::From(OptionMap& options, const TimeZone& zone) {
  const auto pattern = [&](const std::string& option) {
    const std::optional<std::string> text = options.Take(option);
    return text ? std::make_shared<const DatetimePattern>(*text) : nullptr;
  };
  return {zone, pattern("dateFormat"), pattern("timestampFormat")};
}

bool FieldParser::Parses(const Type& type) {
  return type.is(kBoolean) || type.is_numeric() || type.is_datetime() || type.is_interval();
}

FieldParser::FieldParser(Type type, bool inferred, Spelling spelling)
    : type_(std::move(type)),
      inferred_(inferred),
      spelling_(std::move(spelling)),
      pattern_((type_.is(kDate) ? spelling_.date_pattern : spelling_.timestamp_pattern).get()) {}

std::optional<Value> FieldParser::Parse(std::string_view text) const {
  if (Trim(text).empty()) return Value();
  if (type_.is_floating()) return ParseFloating(text);
  if (type_.is_integral() || type_.is_datetime()) return ParseWhole(text);
  if (LosesPartOf(text)) return std::nullopt;
  if (!type_.is(kDecimal)) return ParseValue(text, type_);
  std::string scratch;
  return ParseValue(WithDecimalPoint(text, scratch), type_);
}

void FieldParser::ParseUsual(std::span<const std::string_view> texts, int64_t* values) const {
  const auto parse_all = [&](const auto& parse_usual) {
    for (int64_t* out = values; const std::string_view text : texts) {
      const std::optional<int64_t> usual = parse_usual(text);
      *out++ = usual ? *usual : (text.empty() ? kUnusual : ParseWhole(text).value_or(kUnusual));
    }
  };
  if (type_.is_integral()) {
    parse_all(UsualNumber{static_cast<uint64_t>(LargestIntegral(type_.kind()))});
  } else if (type_.is(kDecimal)) {
    parse_all(UsualNumber{static_cast<uint64_t>(PowerOfTen(type_.precision() - type_.scale()) - 1),
                          static_cast<size_t>(type_.scale()),
                          static_cast<uint64_t>(PowerOfTen(type_.scale())),
                          spelling_.decimal_separator});
  } else if (type_.is(kDate) && pattern_ == nullptr) {
    static const UsualDate kUsualDate;
    parse_all(kUsualDate);
  } else {
    parse_all([](std::string_view /*text*/) { return std::optional<int64_t>(); });
  }
}

void FieldParser::ParseUsual(std::span<const std::string_view> texts, double* values) const {
  for (const std::string_view text : texts) {
    const std::optional<double> usual =
        type_.is(kDouble) ? UsualDouble(text, spelling_.decimal_separator) : std::nullopt;
    *values++ = usual ? *usual : (text.empty() ? NAN : ParseFloating(text).value_or(NAN));
  }
}

std::optional<int64_t> FieldParser::ParseWhole(std::string_view text) const {
  if (LosesPartOf(text)) return std::nullopt;
  if (type_.is_datetime()) return ParseDatetime(text);
  if (type_.is(kDecimal)) {
    std::string scratch;
    return ParseWholeValue(WithDecimalPoint(text, scratch), type_, spelling_.zone);
  }
  if (const std::optional<int64_t> number = ParseWholeValue(text, type_, spelling_.zone))
    return number;
  // pandas writes whole numbers so in a column with gaps. 1.000 could be a thousand.
  if (!text.ends_with(".0") && !text.ends_with(".00")) return std::nullopt;
  return ParseWholeValue(text.substr(0, text.rfind('.')), type_, spelling_.zone);
}

// It refuses some of what a cast would take: 2f, 1.5d, and digits that overflow to infinity.
std::optional<double> FieldParser::ParseFloating(std::string_view text) const {
  if (LosesPartOf(text)) return std::nullopt;
  std::string scratch;
  text = Trim(WithDecimalPoint(text, scratch));
  const std::optional<double> plain = type_.is(kDouble)
                                          ? ParseNumber<double>(text)
                                          : std::optional<double>(ParseNumber<float>(text));
  if (plain && std::isfinite(*plain)) return plain;
  const std::optional<Value> cast = ParseValue(text, type_);
  if (!cast) return std::nullopt;
  const double number = std::get<double>(*cast);
  const bool ends_as_number = IsDigit(text.back()) || text.back() == '.';
  const bool fits = ends_as_number ? std::isfinite(number) : std::ranges::none_of(text, IsDigit);
  return fits ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> FieldParser::ParseDatetime(std::string_view text) const {
  if (pattern_ != nullptr) {
    const std::optional<ParsedTimestamp> parsed = pattern_->Parse(text);
    if (!parsed) return std::nullopt;
    if (type_.is(kTimestamp)) return parsed->Instant(spelling_.zone);
    if (!type_.is(kDate)) return parsed->local;
    if (inferred_ && parsed->local % kMicrosPerDay != 0) return std::nullopt;
    return FloorDiv(parsed->local, kMicrosPerDay);
  }
  // A cast would take a spreadsheet's day number, such as 45322, for a year.
  if (std::ranges::find(text, '-') != text.end()) {
    if (const std::optional<int64_t> value = ParseWholeValue(text, type_, spelling_.zone))
      return value;
  }
  // A date that starts with its year has only one reading, whatever follows that.
  static const RE2 kYearFirst(R"(^(\d{4})[/.](\d\d?)[/.])");
  std::string dashed(Trim(text));
  if (!RE2::Replace(&dashed, kYearFirst, R"(\1-\2-)")) return std::nullopt;
  return ParseWholeValue(dashed, type_, spelling_.zone);
}

// Whether a cast to an inferred type would drop a time, make up a day, drop a leading zero or the
// last digits of a whole number, or would take a code such as NO for a truth value.
bool FieldParser::LosesPartOf(std::string_view text) const {
  if (!inferred_ || type_.is_timestamp()) return false;
  text = Trim(text);
  if (type_.is(kBoolean)) return !ParseBoolean(text);
  if (type_.is(kDate))
    return pattern_ == nullptr && (text.size() < 8 || text.find_first_of(" T") != text.npos);
  text.remove_prefix(text.starts_with('-'));
  if (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) return true;
  if (!type_.is(kDouble) || text.size() <= kDigitsInDouble || !std::ranges::all_of(text, IsDigit))
    return false;
  return fmt::format("{:.0f}", ParseNumber<double>(text).value_or(0)) != text;
}

// A point becomes a comma, and so is refused: it may mark thousands.
std::string_view FieldParser::WithDecimalPoint(std::string_view text, std::string& scratch) const {
  if (spelling_.decimal_separator == '.') return text;
  scratch = text;
  for (char& c : scratch) c = c == spelling_.decimal_separator ? '.' : (c == '.' ? ',' : c);
  return scratch;
}

Error FieldParser::Refusal(std::string_view text, const std::string& column,
                           const std::string& place) const {
  const Error error = CastError(text, kString, type_, spelling_.zone, ToString({column}));
  return Error(error.error_class(),
               error.message() + (place.empty() ? "" : " It is in " + place + "."),
               HintFor(type_) +
                   (inferred_ ? " Its type was inferred, and schemaHints can give another." : ""));
}

}  // namespace silt
