#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/text.h"

namespace silt {

// What IndexIgnoreCase gives, for many look-ups among many names.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names = {}) {
    for (const std::string& name : names) Append(name);
  }

  void Append(std::string_view name) { positions_.try_emplace(ToLower(name), size_++); }

  std::optional<size_t> Find(std::string_view name) const {
    const auto found = positions_.find(ToLower(name));
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string, size_t> positions_;
  size_t size_ = 0;
};

}  // namespace silt
