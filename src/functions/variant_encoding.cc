#include "functions/variant_encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"

namespace silt {
namespace {

using enum TypeKind;

// The low two bits of a value's first byte.
enum BasicType : uint8_t { kPrimitive, kShortString, kObject, kElements };

// For a primitive, the rest of that byte is its place in this list.
struct Primitive {
  TypeKind kind;
  size_t width;  // Of the number that follows: for text, its length.
};
constexpr Primitive kPrimitives[] = {
    {kVoid, 0},     {kBoolean, 0}, {kBoolean, 0},   {kByte, 1},         {kShort, 2},
    {kInteger, 4},  {kLong, 8},    {kDouble, 8},    {kDecimal, 4},      {kDecimal, 8},
    {kDecimal, 16}, {kDate, 4},    {kTimestamp, 8}, {kTimestampNtz, 8}, {kFloat, 4},
    {kBinary, 4},   {kString, 4}};
constexpr size_t kTrue = 1;
constexpr size_t kLongestShortString = 63;
constexpr size_t kVersion = 1;

void Require(bool condition) {
  if (!condition) throw MalformedVariant();
}

std::string_view BytesAt(std::string_view bytes, size_t at, size_t size) {
  Require(at <= bytes.size() && size <= bytes.size() - at);
  return bytes.substr(at, size);
}

// The element at `index` of an array of little-endian numbers of `width` bytes that starts at `at`.
template <typename Number = size_t>
Number NumberAt(std::string_view bytes, size_t at, size_t width, size_t index = 0) {
  Number number = 0;
  std::memcpy(&number, BytesAt(bytes, at + index * width, width).data(), width);
  return number;
}

Int128 SignedAt(std::string_view bytes, size_t at, size_t width) {
  const size_t unused_bits = 8 * (sizeof(Int128) - width);
  return NumberAt<Int128>(bytes, at, width) << unused_bits >> unused_bits;
}

void Append(const auto& number, size_t width, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), width);
}

size_t WidthFor(size_t largest) {
  if (largest > UINT32_MAX) throw Error("VARIANT_SIZE_LIMIT", "A VARIANT holds at most 4 GiB.");
  return std::max<size_t>(1, (std::bit_width(largest) + 7) / 8);
}

size_t TotalSize(std::span<const std::string> values) {
  size_t size = 0;
  for (const std::string& value : values) size += value.size();
  return size;
}

void AppendOffsetsAndBytes(std::span<const std::string> values, size_t width, std::string& out) {
  size_t offset = 0;
  Append(offset, width, out);
  for (const std::string& value : values) Append(offset += value.size(), width, out);
  for (const std::string& value : values) out += value;
}

// Where the parts of an object or an array are.
struct Container {
  explicit Container(std::string_view value) : bytes(value) {
    const size_t header = NumberAt(value, 0, 1) >> 2;
    const bool is_object = (value[0] & 3) == kObject;
    offset_width = (header & 3) + 1;
    key_width = is_object ? (header >> 2 & 3) + 1 : 0;
    keys = (header >> (is_object ? 4 : 2) & 1) != 0 ? 5 : 2;
    count = NumberAt(value, 1, keys - 1);
    offsets = keys + count * key_width;
    data = BytesAt(value, offsets + (count + 1) * offset_width, Offset(count));
  }

  size_t Offset(size_t index) const { return NumberAt(bytes, offsets, offset_width, index); }

  std::string_view Between(size_t start, size_t end) const {
    Require(start < end);
    return BytesAt(data, start, end - start);
  }

  std::string_view bytes;
  size_t offset_width;
  size_t key_width;
  size_t keys;
  size_t count;
  size_t offsets;
  std::string_view data;
};

std::string EncodeContainer(BasicType kind, std::span<const size_t> keys,
                            std::span<const std::string> values) {
  const size_t large = values.size() > UINT8_MAX ? 1 : 0;
  const size_t offset_width = WidthFor(TotalSize(values));
  const size_t key_width = keys.empty() ? 1 : WidthFor(std::ranges::max(keys));
  const size_t header =
      (offset_width - 1) | (kind == kObject ? large << 4 | (key_width - 1) << 2 : large << 2);
  std::string out(1, static_cast<char>(header << 2 | kind));
  Append(values.size(), large != 0 ? 4 : 1, out);
  for (const size_t key : keys) Append(key, key_width, out);
  AppendOffsetsAndBytes(values, offset_width, out);
  return out;
}

VariantScalar TextScalar(std::string_view text, TypeKind kind) {
  Require(kind == kBinary || IsValidUtf8(text));
  return {text, kind};
}

// As Spark reads it: without trailing zeros.
VariantScalar DecimalScalar(Int128 unscaled, int scale) {
  Require(scale <= kMaxDecimalPrecision && FitsPrecision(unscaled, kMaxDecimalPrecision));
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return {unscaled, Type::Decimal(kMaxDecimalPrecision, scale)};
}

size_t PrimitiveFor(const ValueView& value, const Type& type) {
  constexpr int kDigitsInInt = 9;
  size_t place = std::ranges::find(kPrimitives, type.kind(), &Primitive::kind) - kPrimitives;
  if (type.is(kBoolean) && !std::get<bool>(value)) ++place;
  if (type.is(kDecimal))
    place += (type.precision() > kDigitsInInt) + (type.precision() > kDigitsInLong);
  return place;
}

}  // namespace

Error MalformedVariant() {
  return Error("MALFORMED_VARIANT", "The bytes of a VARIANT are malformed.");
}

VariantKeys::VariantKeys(std::string_view metadata)
    : metadata_(metadata),
      width_((NumberAt(metadata, 0, 1) >> 6) + 1),
      size_(NumberAt(metadata, 1, width_)) {
  Require((metadata[0] & 0x0F) == kVersion && size_ < metadata.size());
}

std::string VariantKeys::Encode(std::span<const std::string> keys) {
  const size_t width = WidthFor(std::max(keys.size(), TotalSize(keys)));
  std::string out(1, static_cast<char>((width - 1) << 6 | kVersion));
  Append(keys.size(), width, out);
  AppendOffsetsAndBytes(keys, width, out);
  return out;
}

std::string_view VariantKeys::operator[](size_t key) const {
  Require(key < size_);
  const size_t start = NumberAt(metadata_, 1, width_, key + 1);
  const std::string_view text = BytesAt(metadata_, 1 + (size_ + 2) * width_ + start,
                                        NumberAt(metadata_, 1, width_, key + 2) - start);
  Require(IsValidUtf8(text));
  return text;
}

std::optional<std::vector<VariantField>> DecodeVariantObject(std::string_view value) {
  if ((NumberAt(value, 0, 1) & 3) != kObject) return std::nullopt;
  const Container object(value);
  // Values may be stored in any order. Each ends where the next one stored begins.
  std::vector<std::pair<size_t, size_t>> starts;
  for (size_t i = 0; i < object.count; ++i) starts.emplace_back(object.Offset(i), i);
  std::ranges::sort(starts);
  std::vector<VariantField> fields(object.count);
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto [start, field] = starts[i];
    fields[field] = {
        NumberAt(value, object.keys, object.key_width, field),
        object.Between(start, i + 1 < starts.size() ? starts[i + 1].first : object.data.size())};
  }
  return fields;
}

std::optional<std::vector<std::string_view>> DecodeVariantArray(std::string_view value) {
  if ((NumberAt(value, 0, 1) & 3) != kElements) return std::nullopt;
  const Container array(value);
  std::vector<std::string_view> elements(array.count);
  for (size_t i = 0; i < array.count; ++i)
    elements[i] = array.Between(array.Offset(i), array.Offset(i + 1));
  return elements;
}

std::optional<VariantScalar> DecodeVariantScalar(std::string_view value) {
  const size_t basic = NumberAt(value, 0, 1) & 3;
  const size_t header = NumberAt(value, 0, 1) >> 2;
  if (basic == kShortString) return TextScalar(BytesAt(value, 1, header), kString);
  if (basic != kPrimitive) return std::nullopt;
  if (header >= std::size(kPrimitives)) {
    throw Error(
        "UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT",
        fmt::format("A VARIANT holds a value of type {}, which Silt can only copy.", header),
        "Such are times of day, nanosecond timestamps and UUIDs.");
  }
  const auto [kind, width] = kPrimitives[header];
  switch (kind) {
    case kVoid:
      return VariantScalar();
    case kBoolean:
      return VariantScalar{header == kTrue, kind};
    case kFloat:
      return VariantScalar{double{NumberAt<float>(value, 1, width)}, kind};
    case kDouble:
      return VariantScalar{NumberAt<double>(value, 1, width), kind};
    case kDecimal:
      return DecimalScalar(SignedAt(value, 2, width), NumberAt<int>(value, 1, 1));
    case kString:
    case kBinary:
      return TextScalar(BytesAt(value, 1 + width, NumberAt(value, 1, width)), kind);
    default:
      return VariantScalar{static_cast<int64_t>(SignedAt(value, 1, width)), kind};
  }
}

std::string EncodeVariantObject(std::span<const size_t> keys, std::span<const std::string> values) {
  return EncodeContainer(kObject, keys, values);
}

std::string EncodeVariantArray(std::span<const std::string> values) {
  return EncodeContainer(kElements, {}, values);
}

std::string EncodeVariantScalar(const ValueView& value, const Type& type) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (type.is(kString) && text->size() <= kLongestShortString)
    return static_cast<char>(text->size() << 2 | kShortString) + std::string(*text);
  const size_t place = PrimitiveFor(value, type);
  const size_t width = kPrimitives[place].width;
  std::string out(1, static_cast<char>(place << 2));
  if (text != nullptr) {
    Append(text->size(), width, out);
    out += *text;
  } else if (type.is(kDecimal)) {
    out += static_cast<char>(type.scale());
    Append(std::get<Int128>(value), width, out);
  } else if (type.is(kFloat)) {
    Append(static_cast<float>(std::get<double>(value)), width, out);
  } else if (type.is(kDouble)) {
    Append(std::get<double>(value), width, out);
  } else if (width > 0) {
    Append(std::get<int64_t>(value), width, out);
  }
  return out;
}

}  // namespace silt
