#include "schema/value_text.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>

namespace silt {
namespace {

bool RoundTrips(const Value& value, const Type& type) {
  const std::optional<Value> parsed = ParseValue(FormatValue(value, type), type);
  return parsed && CompareValues(*parsed, value) == 0;
}

TEST(ValueText, EveryValueReadsBackFromItsText) {
  EXPECT_TRUE(rc::check([](int64_t bits, int32_t days, uint8_t scale) {
    RC_ASSERT(RoundTrips(bits, TypeKind::kLong));
    RC_ASSERT(RoundTrips(bits, TypeKind::kTimestamp));
    RC_ASSERT(RoundTrips(bits, TypeKind::kDayTimeInterval));
    RC_ASSERT(RoundTrips(int64_t{days}, TypeKind::kDate));
    RC_ASSERT(RoundTrips(int64_t{days}, TypeKind::kYearMonthInterval));
    RC_ASSERT(RoundTrips(std::bit_cast<double>(bits), TypeKind::kDouble));
    RC_ASSERT(RoundTrips(double{std::bit_cast<float>(days)}, TypeKind::kFloat));
    RC_ASSERT(RoundTrips(Int128{bits} * days * 1'000'000, Type::Decimal(38, scale % 39)));
  }));
}

TEST(ValueText, DecimalsRoundHalfUpAndMustFit) {
  EXPECT_TRUE(ParseDecimal("-1.25", 4, 1) == -13);
  EXPECT_TRUE(ParseDecimal("0E-10", 4, 1) == 0);
  EXPECT_TRUE(ParseDecimal("0e2000000000", 4, 1) == 0);
  EXPECT_FALSE(ParseDecimal("999.95", 4, 1));
  EXPECT_FALSE(ParseDecimal("1e2000000000", 38, 0));
}

TEST(ValueText, SkippedAndRepeatedLocalTimesResolveAsInJava) {
  const TimeZone zone = TimeZone::Named("America/Los_Angeles");
  const auto utc = [&](const char* text) {
    return FormatTimestamp(ParseTimestamp(text)->Instant(zone));
  };
  EXPECT_EQ(utc("2024-03-10 02:30:00"), "2024-03-10 10:30:00");
  EXPECT_EQ(utc("2024-03-10 03:30:00"), "2024-03-10 10:30:00");
  EXPECT_EQ(utc("2024-11-03 01:30:00"), "2024-11-03 08:30:00");
  EXPECT_EQ(utc("2024-11-03T01:30:00+0530"), "2024-11-02 20:00:00");
}

}  // namespace
}  // namespace silt
