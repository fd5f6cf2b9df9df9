#pragma once

#include <exception>
#include <optional>
#include <string>

namespace silt {

// A place in SQL text. Both numbers start at 1, and columns count characters.
struct SourcePosition {
  int line = 1;
  int column = 1;
};

// What every Silt failure throws. A statement that throws has changed nothing, unless its class
// is DELTA_COMMIT_OUTCOME_UNKNOWN.
//
// Branch on error_class(), never on the wording. Classes carry Spark's and Delta's names wherever
// those engines have one.
class Error : public std::exception {
 public:
  Error(std::string error_class, std::string message, std::string hint = {},
        std::optional<SourcePosition> position = std::nullopt);

  const std::string& error_class() const { return error_class_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }
  const std::optional<SourcePosition>& position() const { return position_; }

  // This error at `position`, unless it already has a position.
  Error At(SourcePosition position) const;

  // "[CLASS] message (line L, column C)", then the hint on a line of its own.
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  std::string error_class_;
  std::string message_;
  std::string hint_;
  std::optional<SourcePosition> position_;
  std::string text_;
};

}  // namespace silt
