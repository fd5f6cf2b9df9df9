#pragma once

#include <string_view>
#include <vector>

#include "analyze/functions/function.h"

namespace silt {

// The parameters and result of one overload, in the notation that Function describes.
class Signature {
 public:
  explicit Signature(std::string_view text);

  bool TakesCount(size_t count) const;

  // If the arguments fit: casts them, appends the defaults, sets the result type and returns true.
  bool Apply(Call& call, bool with_casts) const;

 private:
  struct Parameter {
    std::string_view type;
    std::string_view default_value;
  };

  std::vector<Parameter> parameters_;
  bool last_repeats_ = false;
  std::string_view result_;
};

}  // namespace silt
