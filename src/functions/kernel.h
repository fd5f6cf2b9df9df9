#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/datetime.h"
#include "schema/value.h"
#include "silt/error.h"

namespace silt {

// A Value that borrows its text.
using ValueView = std::variant<std::monostate, bool, int64_t, double, Int128, std::string_view>;

ValueView ViewOf(const Value& value);
Value CopyOf(const ValueView& view);

// What is the same for every row of one call.
struct KernelTypes {
  std::vector<Type> arguments;
  Type result;
  TimeZone zone;
};

// The arguments of one call for one row.
class Row {
 public:
  Row(const KernelTypes& types, std::span<const ValueView> values)
      : types_(types), values_(values) {}

  size_t size() const { return values_.size(); }
  const ValueView& operator[](size_t i) const { return values_[i]; }
  bool IsNull(size_t i) const { return values_[i].index() == 0; }
  int64_t Int(size_t i) const { return std::get<int64_t>(values_[i]); }
  std::string_view Text(size_t i) const { return std::get<std::string_view>(values_[i]); }

  const Type& type(size_t i) const { return types_.arguments[i]; }
  const Type& result_type() const { return types_.result; }
  const TimeZone& zone() const { return types_.zone; }

  // The wall-clock reading of either kind of timestamp, and the result that has such a reading.
  int64_t Local(size_t i) const {
    return type(i).is(TypeKind::kTimestamp) ? zone().ToLocal(Int(i)) : Int(i);
  }
  int64_t FromLocal(int64_t local) const {
    return result_type().is(TypeKind::kTimestamp) ? zone().ToInstant(local) : local;
  }

 private:
  const KernelTypes& types_;
  std::span<const ValueView> values_;
};

// A function of values that are not nested, written in C++ where DuckDB's differs from Spark's.
// The analyzer calls it to fold constants and the engine calls it for rows, from many threads.
struct Kernel {
  // One of these two is set. The second fills in the elements of an array.
  std::function<Value(const Row&)> scalar;
  std::function<void(const Row&, std::vector<Value>&)> array;
  // Otherwise a NULL argument gives NULL without a call.
  bool sees_nulls = false;
  bool is_volatile = false;
  // Whether it gives what ParseWholeValue does wherever that succeeds.
  bool parses_whole_value = false;
  // Whether the result never decreases as its last argument grows, so that files can be skipped.
  bool is_monotonic = false;

  Kernel SeeingNulls() && {
    sees_nulls = true;
    return std::move(*this);
  }
  Kernel Monotonic() && {
    is_monotonic = true;
    return std::move(*this);
  }
  Kernel Volatile() && {
    is_volatile = true;
    return std::move(*this);
  }
};

namespace kernel_detail {

template <typename Result>
Value ToValue(Result&& result) {
  using Plain = std::remove_cvref_t<Result>;
  if constexpr (requires { result.has_value(); }) {
    return result ? ToValue(*std::forward<Result>(result)) : Value();
  } else if constexpr (std::is_same_v<Plain, std::string_view>) {
    return std::string(result);
  } else if constexpr (std::is_integral_v<Plain> && !std::is_same_v<Plain, bool> &&
                       sizeof(Plain) <= 8) {
    return static_cast<int64_t>(result);
  } else {
    return std::forward<Result>(result);
  }
}

template <typename Parameter>
Parameter Argument(const Row& row, size_t i) {
  if constexpr (std::is_same_v<Parameter, const Row&>) {
    return row;
  } else {
    return std::get<Parameter>(row[i]);
  }
}

template <typename Lambda, typename Result, typename... Parameters>
Value Apply(Result (Lambda::*)(Parameters...) const, const Row& row) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return ToValue(Lambda{}(Argument<Parameters>(row, I)...));
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace kernel_detail

// A kernel from a lambda without captures. Its parameters are the arguments, each in its form in
// ValueView, and may end with the Row. An empty optional result is NULL.
template <typename Lambda>
Kernel Scalar(Lambda) {
  return {.scalar = +[](const Row& row) { return kernel_detail::Apply(&Lambda::operator(), row); }};
}

inline Error InvalidArgument(std::string message, std::string hint = {}) {
  return Error("INVALID_PARAMETER_VALUE", std::move(message), std::move(hint));
}

// `number`, unless it is outside the range of an integral type: that is ARITHMETIC_OVERFLOW.
int64_t CheckedInteger(Int128 number, TypeKind kind);

}  // namespace silt
