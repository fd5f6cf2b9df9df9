#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace silt {

// The options that a user gave, by names in any case. A mistyped one is never ignored: take those
// that are understood, then refuse the others.
class OptionMap {
 public:
  explicit OptionMap(std::map<std::string, std::string> given) : given_(std::move(given)) {}

  // The typed ones throw INVALID_OPTIONS for a malformed value.
  std::optional<std::string> Take(const std::string& name);
  std::optional<bool> TakeBool(const std::string& name);
  std::optional<int64_t> TakeInt(const std::string& name);

  // Throws INVALID_OPTIONS if any is left. `owner` is what they were given to.
  void RefuseOthers(std::string_view owner) const;

 private:
  std::map<std::string, std::string> given_;
  std::vector<std::string> understood_;
};

}  // namespace silt
