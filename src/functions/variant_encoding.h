#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/kernel.h"

// Parquet's binary encoding of a VARIANT: metadata that lists the keys, and a value that refers to
// them by number. Readers borrow from their input, and throw MALFORMED_VARIANT.
namespace silt {

inline constexpr std::string_view kVariantNull("\0", 1);

Error MalformedVariant();

class VariantKeys {
 public:
  explicit VariantKeys(std::string_view metadata);
  static std::string Encode(std::span<const std::string> keys);

  size_t size() const { return size_; }
  std::string_view operator[](size_t key) const;

 private:
  std::string_view metadata_;
  size_t width_;
  size_t size_;
};

struct VariantField {
  size_t key;
  std::string_view value;
};

struct VariantScalar {
  ValueView value;
  Type type;
};

// Each gives nothing for a value of another kind. The null is a scalar of type VOID.
std::optional<std::vector<VariantField>> DecodeVariantObject(std::string_view value);
std::optional<std::vector<std::string_view>> DecodeVariantArray(std::string_view value);
std::optional<VariantScalar> DecodeVariantScalar(std::string_view value);

// `keys` must be in the order of their text.
std::string EncodeVariantObject(std::span<const size_t> keys, std::span<const std::string> values);
std::string EncodeVariantArray(std::span<const std::string> values);
// Of any type that is neither nested nor an interval.
std::string EncodeVariantScalar(const ValueView& value, const Type& type);

}  // namespace silt
