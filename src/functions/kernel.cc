#include "functions/kernel.h"

#include <fmt/format.h>

#include "schema/value_text.h"

namespace silt {

ValueView ViewOf(const Value& value) {
  return std::visit([](const auto& held) { return ValueView(held); }, value);
}

Value CopyOf(const ValueView& view) {
  return std::visit([](const auto& held) { return kernel_detail::ToValue(held); }, view);
}

int64_t CheckedInteger(Int128 number, TypeKind kind) {
  if (FitsIntegral(number, kind)) return static_cast<int64_t>(number);
  throw Error("ARITHMETIC_OVERFLOW", fmt::format("The result overflows {}.", Type(kind).ToSql()),
              "Cast to a wider type first, or use a try_ function to get NULL.");
}

}  // namespace silt
