#include "functions/format_string.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "base/text.h"
#include "functions/arithmetic.h"
#include "functions/strings.h"
#include "schema/value_text.h"

namespace silt {
namespace {

constexpr int64_t kMaxPlaces = 340;

std::string Fixed(const ValueView& value, const Type& type, int64_t places, Rounding rounding) {
  if (type.is_floating()) {
    const double number = std::get<double>(value);
    if (!std::isfinite(number)) return FormatValue(number, type);
    // Half to even goes by the double's exact value, and half up by the digits that it prints as.
    if (rounding == Rounding::kHalfEven) return fmt::format("{:.{}f}", number, places);
    const ValueView exact = number;
    return fmt::format(
        "{:.{}f}",
        std::get<double>(
            Round(Row({{TypeKind::kDouble}, TypeKind::kDouble}, {&exact, 1}), places, rounding)),
        places);
  }
  const int scale = static_cast<int>(std::min<int64_t>(places, type.scale()));
  const KernelTypes types{{type},
                          type.is_integral() ? type : Type::Decimal(kMaxDecimalPrecision, scale)};
  const std::string digits =
      FormatValue(Round(Row(types, {&value, 1}), scale, rounding), types.result);
  return digits + (scale == 0 && places > 0 ? "." : "") + std::string(places - scale, '0');
}

std::string Convert(char conversion, const Row& row, size_t i, std::optional<int64_t> precision) {
  const Type& type = row.type(i);
  if (conversion == 'b') return row.IsNull(i) || row[i] == ValueView(false) ? "false" : "true";
  if (row.IsNull(i)) return "null";
  if (conversion == 's')
    return std::string(Substring(FormatValue(CopyOf(row[i]), type, row.zone()), 1,
                                 precision.value_or(INT32_MAX), false));
  if (conversion == 'f' && type.is_numeric())
    return Fixed(row[i], type, precision.value_or(6), Rounding::kHalfUp);
  if (conversion == 'e' && type.is_floating())
    return fmt::format("{:.{}e}", std::get<double>(row[i]), precision.value_or(6));
  if (conversion == 'd' && type.is_integral()) return std::to_string(row.Int(i));
  if ((conversion == 'x' || conversion == 'o') && type.is_integral()) {
    const uint64_t bits = type.is(TypeKind::kLong) ? row.Int(i) : static_cast<uint32_t>(row.Int(i));
    return conversion == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:o}", bits);
  }
  throw InvalidArgument(fmt::format("%{} cannot format a {}.", conversion, type.ToSql()),
                        "Silt has the conversions s, d, x, o, f, e and b.");
}

std::string Justify(std::string text, std::string_view flags, int64_t width) {
  if (flags.find(',') != flags.npos) text = GroupThousands(std::move(text));
  if (flags.find('+') != flags.npos && !text.starts_with('-')) text.insert(0, "+");
  const int64_t missing = std::max<int64_t>(width - static_cast<int64_t>(CountCharacters(text)), 0);
  if (flags.find('0') != flags.npos)
    return text.insert(text.starts_with('-') || text.starts_with('+'), missing, '0');
  return text.insert(flags.find('-') != flags.npos ? text.size() : 0, missing, ' ');
}

}  // namespace

std::string FormatString(const Row& row) {
  static const re2::RE2 kSpecifier(
      R"(%(?:(\d{1,4})\$)?([-+0,]*)(\d{0,4})(?:\.(\d{1,3}))?([a-zA-Z%]))");
  std::string text;
  std::string_view format = row.Text(0);
  size_t next = 1;
  for (size_t at = format.find('%'); at != format.npos; at = format.find('%')) {
    text += format.substr(0, at);
    format.remove_prefix(at);
    std::string_view index, flags, width, precision, letter;
    if (!re2::RE2::Consume(&format, kSpecifier, &index, &flags, &width, &precision, &letter))
      throw InvalidArgument(fmt::format("The format is malformed at {}.", format));
    if (letter == "%" || letter == "n") {
      text += letter == "%" ? '%' : '\n';
      continue;
    }
    const size_t i = index.empty() ? next++ : *ParseNumber<size_t>(index);
    if (i < 1 || i >= row.size())
      throw InvalidArgument(
          fmt::format("The format asks for argument {}, which it is not given.", i));
    const std::string converted =
        Convert(ToLower(letter)[0], row, i, ParseNumber<int64_t>(precision));
    text += Justify(letter == ToLower(letter) ? converted : Uppercase(converted), flags,
                    ParseNumber<int64_t>(width).value_or(0));
  }
  return text.append(format);
}

std::optional<std::string> FormatNumber(const Row& row, int64_t places) {
  if (places < 0) return std::nullopt;
  const auto* number = std::get_if<double>(&row[0]);
  if (number && !std::isfinite(*number))
    return std::isnan(*number) ? "NaN" : (*number < 0 ? "-∞" : "∞");
  return GroupThousands(
      Fixed(row[0], row.type(0), std::min(places, kMaxPlaces), Rounding::kHalfEven));
}

}  // namespace silt
