#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "schema/value.h"

namespace silt {

// One value per file, such as a column's minimum, in a form that tight loops can compare. Each
// starts out unknown. Different rows may be set from different threads.
class ScalarColumn {
 public:
  // As in Value, but a boolean is 0 or 1 and a string is a view.
  using Values = std::variant<std::vector<int64_t>, std::vector<double>, std::vector<Int128>,
                              std::vector<std::string_view>>;

  ScalarColumn(Type type, size_t rows);
  // Reads an array of `type`, or of one that type widening turns into it. The values of any other
  // array are unknown.
  static ScalarColumn FromArrow(const std::shared_ptr<arrow::Array>& array, Type type);

  const Type& type() const { return type_; }
  size_t size() const { return known_.size(); }
  const Values& values() const { return values_; }
  const std::vector<uint8_t>& known() const { return known_; }
  const std::vector<int64_t>& integers() const { return std::get<std::vector<int64_t>>(values_); }

  // NULL stands for unknown.
  Value Get(size_t row) const;
  // In the layout that ToArrow gives.
  std::shared_ptr<arrow::Array> ToArrow() const;

  template <typename T>
  void Set(size_t row, T value) {
    std::get<std::vector<T>>(values_)[row] = value;
    known_[row] = 1;
  }
  // A string in `value` must outlive the column, like the views given to Set.
  void SetValue(size_t row, const Value& value);
  // Keeps the memory behind views alive. Not thread-safe.
  void Retain(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

 private:
  Type type_;
  Values values_;
  std::vector<uint8_t> known_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace silt
