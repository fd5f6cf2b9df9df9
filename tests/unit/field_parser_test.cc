#include "text/field_parser.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "parquet/pod_vector.h"

namespace silt {
namespace {

using enum TypeKind;

// Whether the fast way gives just what the general one does.
template <typename Number = int64_t>
bool ParsesAlike(const FieldParser& parser, const std::string& text) {
  const std::string padded = text + std::string(kPadding, '7');
  const std::string_view field(padded.data(), text.size());
  Number usual = 0;
  parser.ParseUsual({&field, 1}, &usual);
  const std::optional<Value> value = parser.Parse(text);
  if constexpr (std::is_same_v<Number, double>) {
    if (!value || IsNull(*value)) return std::isnan(usual);
    return std::bit_cast<int64_t>(std::get<double>(*value)) == std::bit_cast<int64_t>(usual);
  } else {
    if (!value || IsNull(*value)) return usual == FieldParser::kUnusual;
    return *value == Value(usual) || *value == Value(Int128{usual});
  }
}

TEST(FieldParser, UsualNumbersParseAsAnyOther) {
  EXPECT_TRUE(rc::check([](bool inferred) {
    const int precision = *rc::gen::inRange(1, 19);
    const int scale = *rc::gen::inRange(0, precision + 1);
    const char separator = *rc::gen::element('.', ',');
    const auto digits = [](int count) {
      return *rc::gen::container<std::string>(count, rc::gen::elementOf(std::string("0123459")));
    };
    for (int length = 0; length < 21; ++length) {
      std::string text = *rc::gen::element<std::string>("", "-") + digits(length);
      if (*rc::gen::arbitrary<bool>()) text += separator + digits(scale);
      if (!text.empty() && *rc::gen::inRange(0, 4) == 0)
        text[*rc::gen::inRange<size_t>(0, text.size())] = *rc::gen::element('/', ':', '.', '\xB0');
      RC_ASSERT(ParsesAlike<double>({kDouble, inferred, {.decimal_separator = separator}}, text));
      for (const Type& type :
           {Type(kByte), Type(kInteger), Type(kLong), Type::Decimal(precision, scale)}) {
        const bool is_inferred = inferred && type.is(kLong);
        RC_ASSERT(ParsesAlike({type, is_inferred, {.decimal_separator = separator}}, text));
      }
    }
  }));
}

TEST(FieldParser, UsualDatesParseAsAnyOther) {
  const FieldParser parser(kDate, /*inferred=*/false, {});
  for (const int year : {0, 1899, 1900, 2000, 2023, 2024, 2099, 2100}) {
    for (int month = 0; month <= 13; ++month) {
      for (int day = 0; day <= 32; ++day)
        EXPECT_TRUE(ParsesAlike(parser, fmt::format("{:04}-{:02}-{:02}", year, month, day)));
    }
  }
  EXPECT_TRUE(ParsesAlike(parser, "2024-0x-01"));
}

}  // namespace
}  // namespace silt
