#include "base/option_map.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "silt/error.h"

namespace silt {
namespace {

Error Malformed(std::string_view name, std::string_view value, std::string_view expected) {
  return Error("INVALID_OPTIONS",
               fmt::format("'{}' is not a valid value for the option {}.", value, name),
               fmt::format("It takes {}.", expected));
}

}  // namespace

std::optional<std::string> OptionMap::Take(const std::string& name) {
  understood_.push_back(name);
  const auto found = std::ranges::find_if(
      given_, [&](const auto& option) { return EqualsIgnoreCase(option.first, name); });
  if (found == given_.end()) return std::nullopt;
  return given_.extract(found).mapped();
}

std::optional<bool> OptionMap::TakeBool(const std::string& name) {
  const std::optional<std::string> text = Take(name);
  if (text && !ParseBoolean(*text).has_value()) throw Malformed(name, *text, "true or false");
  return text ? ParseBoolean(*text) : std::nullopt;
}

std::optional<int64_t> OptionMap::TakeInt(const std::string& name) {
  const std::optional<std::string> text = Take(name);
  if (text && ParseNumber<int64_t>(*text).value_or(-1) < 0)
    throw Malformed(name, *text, "a whole number that is not negative");
  return text ? ParseNumber<int64_t>(*text) : std::nullopt;
}

void OptionMap::RefuseOthers(std::string_view owner) const {
  if (given_.empty()) return;
  const std::string& name = given_.begin()->first;
  throw Error(
      "INVALID_OPTIONS", fmt::format("{} has no option {} here.", owner, name),
      DidYouMean(name, understood_, fmt::format("It takes {}.", fmt::join(understood_, ", "))));
}

}  // namespace silt
