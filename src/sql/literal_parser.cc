#include "sql/literal_parser.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "schema/interval_text.h"
#include "schema/value_text.h"
#include "sql/type_parser.h"

namespace silt::sql {
namespace {

using enum TypeKind;

// The narrowest decimal that holds the digits as they are written.
Literal DecimalLiteral(std::string_view text) {
  const size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  const std::string_view mantissa = text.substr(0, exponent_at);
  const size_t point = mantissa.find('.');
  int64_t scale = point == text.npos ? 0 : static_cast<int64_t>(mantissa.size() - point - 1);
  if (exponent_at < text.size())
    scale -= std::strtol(std::string(text.substr(exponent_at + 1)).c_str(), nullptr, 10) % 1000;
  const size_t first_digit = std::min(mantissa.find_first_of("123456789"), mantissa.size());
  const int64_t digits = std::ranges::count_if(mantissa.substr(first_digit), IsDigit);
  const int64_t precision = std::max({digits - std::min<int64_t>(scale, 0), scale, int64_t{1}});
  const Type type =
      Type::Decimal(static_cast<int>(precision), static_cast<int>(std::max<int64_t>(scale, 0)));
  if (std::optional<Value> value = ParseValue(text, type)) return {*value, type};
  throw Error("INVALID_NUMERIC_LITERAL_RANGE", fmt::format("{} is out of range.", text));
}

Literal NumberLiteral(const std::string& written) {
  const size_t suffix_at = written.find_last_of("0123456789.") + 1;
  const std::string text = written.substr(0, suffix_at);
  const std::string suffix = ToUpper(written.substr(suffix_at));
  const bool has_exponent = text.find_first_of("eE") != text.npos;
  if (suffix == "BD") return DecimalLiteral(text);
  if (suffix.empty() && !has_exponent) {
    const std::optional<int64_t> whole = ParseNumber<int64_t>(text);
    if (!whole) return DecimalLiteral(text);
    return {*whole, FitsIntegral(*whole, kInteger) ? kInteger : kLong};
  }
  static const std::map<std::string, TypeKind> kSuffixes = {
      {"", kDouble}, {"D", kDouble}, {"F", kFloat}, {"L", kLong}, {"S", kShort}, {"Y", kByte}};
  const Type type = kSuffixes.at(suffix);
  const std::optional<Value> value = ParseValue(text, type);
  if (value && !(type.is_floating() && std::isinf(std::get<double>(*value)))) return {*value, type};
  throw Error("INVALID_NUMERIC_LITERAL_RANGE", fmt::format("{} is not a {}.", text, type.ToSql()));
}

Error InvalidLiteral(std::string_view text, const Type& type) {
  return Error(type.is_interval() ? "INVALID_INTERVAL_FORMAT" : "INVALID_TYPED_LITERAL",
               fmt::format("{} is not a valid {}.", QuoteString(text), type.ToSql()));
}

Literal BinaryLiteral(std::string hex) {
  if (hex.size() % 2 == 1) hex.insert(0, "0");
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    const std::optional<uint8_t> byte = ParseNumber<uint8_t>(hex.substr(i, 2), 16);
    if (!byte) throw InvalidLiteral(hex, kBinary);
    bytes += static_cast<char>(*byte);
  }
  return {std::move(bytes), kBinary};
}

Literal DatetimeLiteral(const std::string& text, const Type& type) {
  const std::optional<Value> value = ParseValue(text, type);
  if (!value) throw InvalidLiteral(text, type);
  return {type.is(kTimestamp) ? Value(text) : *value, type};
}

bool AtIntervalAmount(TokenReader& in, size_t ahead) {
  const TokenKind kind = in.Peek(ahead + in.AtAny({"-", "+"}, ahead)).kind;
  return kind == TokenKind::kNumber || kind == TokenKind::kString;
}

bool AtIntervalPart(TokenReader& in) {
  if (!AtIntervalAmount(in, 0)) return false;
  const std::string& word = in.Peek(1 + in.AtAny({"-", "+"})).value;
  for (const std::string unit :
       {"YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"}) {
    if (word == unit || word == unit + "S") return true;
  }
  return false;
}

// 3 DAYS, '1-2' YEAR TO MONTH or -2 WEEKS.
Literal ParseIntervalPart(TokenReader& in) {
  const bool negative = in.Accept("-") || (in.Accept("+"), false);
  const Token amount = in.Take();
  const std::string text(amount.kind == TokenKind::kString ? Trim(amount.value) : amount.text);
  const auto scaled = [&](IntervalUnit unit, int64_t micros) -> Literal {
    const Type type = Type::Interval(unit, unit);
    const Int128 total = Int128{micros} * ParseNumber<int64_t>(text).value_or(0);
    if (!ParseNumber<int64_t>(text) || !FitsIntegral(total, kLong))
      throw InvalidLiteral(text, type);
    return {static_cast<int64_t>(negative ? -total : total), type};
  };
  if (in.AcceptAny({"WEEK", "WEEKS"})) return scaled(IntervalUnit::kDay, 7 * kMicrosPerDay);
  if (in.AcceptAny({"MILLISECOND", "MILLISECONDS"})) return scaled(IntervalUnit::kSecond, 1000);
  if (in.AcceptAny({"MICROSECOND", "MICROSECONDS"})) return scaled(IntervalUnit::kSecond, 1);
  const Type type = ParseIntervalUnits(in);
  const std::optional<int64_t> value = ParseInterval(text, type);
  if (!value) throw InvalidLiteral(text, type);
  return {negative ? -*value : *value, type};
}

Literal ParseIntervalParts(TokenReader& in) {
  if (!AtIntervalPart(in)) in.Fail("an amount and a unit, such as 3 DAYS");
  Literal sum = ParseIntervalPart(in);
  while (AtIntervalPart(in)) {
    const Literal part = ParseIntervalPart(in);
    if (part.type.kind() != sum.type.kind()) {
      throw Error("INVALID_INTERVAL_FORMAT",
                  "An interval cannot mix years or months with smaller units.",
                  "Add two intervals one after the other.");
    }
    int64_t& total = std::get<int64_t>(sum.value);
    if (__builtin_add_overflow(total, std::get<int64_t>(part.value), &total)) {
      throw Error("INVALID_INTERVAL_FORMAT", "The interval is too long.");
    }
    sum.type = Type::Interval(std::min(sum.type.first_unit(), part.type.first_unit()),
                              std::max(sum.type.last_unit(), part.type.last_unit()));
  }
  return sum;
}

Literal ParseIntervalLiteral(TokenReader& in) {
  if (AtIntervalPart(in) || in.Peek().kind != TokenKind::kString) return ParseIntervalParts(in);
  const std::string text = in.Take().value;
  try {
    const Parameters none;
    TokenReader inner(text, none);
    inner.Accept("INTERVAL");
    Literal interval = ParseIntervalParts(inner);
    inner.ExpectEnd();
    return interval;
  } catch (const Error&) {
    throw Error(
        "INVALID_TYPED_LITERAL", fmt::format("{} is not a valid INTERVAL.", QuoteString(text)),
        "Give amounts and units of one kind, such as '1 day 2 hours' or '1 year 6 months'.");
  }
}

std::optional<Literal> AcceptLiteralHere(TokenReader& in) {
  if (in.Peek().kind == TokenKind::kString) return Literal{in.ParseString(), kString};
  if (in.Peek().kind == TokenKind::kNumber) return NumberLiteral(std::string(in.Take().text));
  if (in.At("-") && in.Peek(1).kind == TokenKind::kNumber) {
    in.Take();
    return NumberLiteral("-" + std::string(in.Take().text));
  }
  if (in.At(":")) return in.ParseParameter();
  if (in.Accept("NULL")) return Literal{};
  if (in.AtAny({"TRUE", "FALSE"})) return Literal{in.Take().value == "TRUE", kBoolean};
  if (in.At("INTERVAL") && AtIntervalAmount(in, 1)) {
    in.Take();
    return ParseIntervalLiteral(in);
  }
  if (in.Peek().kind != TokenKind::kWord || in.Peek(1).kind != TokenKind::kString) return {};
  if (in.Accept("X")) return BinaryLiteral(in.Take().value);
  if (!in.AtAny({"DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIME"}))
    return std::nullopt;
  const Type type = ParseDataType(in);
  return DatetimeLiteral(in.Take().value, type);
}

}  // namespace

std::optional<Literal> AcceptLiteral(TokenReader& in) {
  const SourcePosition position = in.Peek().position;
  try {
    return AcceptLiteralHere(in);
  } catch (const Error& error) {
    throw error.At(position);
  }
}

}  // namespace silt::sql
