#include "silt/error.h"

#include <fmt/format.h>

namespace silt {

Error::Error(std::string error_class, std::string message, std::string hint,
             std::optional<SourcePosition> position)
    : error_class_(std::move(error_class)),
      message_(std::move(message)),
      hint_(std::move(hint)),
      position_(position),
      text_(fmt::format("[{}] {}", error_class_, message_)) {
  if (position_) text_ += fmt::format(" (line {}, column {})", position_->line, position_->column);
  if (!hint_.empty()) text_ += "\nHint: " + hint_;
}

Error Error::At(SourcePosition position) const {
  return Error(error_class_, message_, hint_, position_.value_or(position));
}

}  // namespace silt
