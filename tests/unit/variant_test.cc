#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "functions/variant_json.h"

namespace silt {
namespace {

// In the form that VariantToJson gives.
std::string RandomJson(int depth) {
  std::map<std::string, std::string> members;
  std::vector<std::string> parts;
  for (int i = depth > 0 ? *rc::gen::inRange(0, 6) : 0; i > 0; --i) {
    parts.push_back(RandomJson(depth - 1));
    members[fmt::format("\"k{}\"", *rc::gen::inRange(10, 99))] = parts.back();
  }
  std::vector<std::string> pairs;
  for (const auto& [key, value] : members) pairs.push_back(fmt::format("{}:{}", key, value));
  return *rc::gen::element<std::string>(
      "null", "true", "false", "1.0E300", std::to_string(*rc::gen::arbitrary<int64_t>()),
      fmt::format("{}.0625", *rc::gen::arbitrary<int64_t>()),
      fmt::format("\"{}\"", std::string(*rc::gen::inRange<size_t>(0, 300), 'x')),
      fmt::format("[{}]", fmt::join(parts, ",")), fmt::format("{{{}}}", fmt::join(pairs, ",")));
}

std::string ToJson(const EncodedVariant& variant) {
  return VariantToJson(VariantKeys(variant.metadata), variant.value, {});
}

TEST(Variant, JsonReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const std::string json = RandomJson(3);
    RC_ASSERT(ToJson(JsonToVariant(json)) == json);
  }));
}

TEST(Variant, DamagedBytesGiveJsonOrAnError) {
  EXPECT_TRUE(rc::check([] {
    const EncodedVariant sound = JsonToVariant("{\"a\":[" + RandomJson(2) + "]}");
    for (int attempt = 0; attempt < 30; ++attempt) {
      EncodedVariant damaged = sound;
      std::string& bytes = *rc::gen::arbitrary<bool>() ? damaged.metadata : damaged.value;
      bytes[*rc::gen::inRange<size_t>(0, bytes.size())] = *rc::gen::arbitrary<char>();
      try {
        RC_ASSERT(CheckedJson(ToJson(damaged)).has_value());
      } catch (const Error& error) {
        RC_ASSERT(error.error_class().ends_with("VARIANT"));
      }
    }
  }));
}

TEST(Variant, NestingHasALimit) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(ToJson(JsonToVariant(nested(1000))), nested(1000));
  EXPECT_THROW(JsonToVariant(nested(100'000)), Error);
  EncodedVariant deep = JsonToVariant(nested(1000));
  for (int i = 0; i < 10; ++i) deep.value = EncodeVariantArray({&deep.value, 1});
  EXPECT_THROW(ToJson(deep), Error);
}

}  // namespace
}  // namespace silt
