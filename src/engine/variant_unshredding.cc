#include "engine/variant_unshredding.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace silt {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::StructType;
using duckdb::Vector;
using Id = duckdb::LogicalTypeId;

// The low two bits of a value's first byte, and for a primitive the rest.
enum BasicType : uint8_t { kPrimitive, kShortString, kObject, kArray };
enum PrimitiveType : uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kFloat,
  kBinary,
  kString,
};

void Require(bool condition) {
  if (!condition) throw duckdb::IOException("a shredded variant is malformed.");
}

// The element at `index` of an array of little-endian numbers of `width` bytes that starts at `at`.
size_t NumberAt(std::string_view bytes, size_t at, size_t width, size_t index = 0) {
  Require(at + (index + 1) * width <= bytes.size());
  uint32_t number = 0;
  std::memcpy(&number, bytes.data() + at + index * width, width);
  return number;
}

std::string Bytes(const auto& number, size_t width) {
  return {reinterpret_cast<const char*>(&number), width};
}

size_t WidthFor(size_t largest) { return std::max<size_t>(1, (std::bit_width(largest) + 7) / 8); }

std::string Primitive(PrimitiveType type, const std::string& payload = {}) {
  return static_cast<char>(type << 2) + payload;
}

// An object if there are `ids`, and otherwise an array.
std::string Container(const std::vector<size_t>* ids, const std::vector<std::string>& values) {
  std::string data;
  std::vector<size_t> offsets = {0};
  for (const std::string& value : values) offsets.push_back((data += value).size());
  const size_t large = values.size() > UINT8_MAX ? 1 : 0;
  const size_t offset_width = WidthFor(data.size());
  const size_t id_width = ids == nullptr || ids->empty() ? 1 : WidthFor(std::ranges::max(*ids));
  const size_t header =
      (offset_width - 1) | (ids == nullptr ? large << 2 : (large << 4) | ((id_width - 1) << 2));
  std::string out = static_cast<char>((header << 2) | (ids == nullptr ? kArray : kObject)) +
                    Bytes(values.size(), large != 0 ? 4 : 1);
  for (size_t i = 0; ids != nullptr && i < ids->size(); ++i) out += Bytes((*ids)[i], id_width);
  for (const size_t offset : offsets) out += Bytes(offset, offset_width);
  return out + data;
}

Vector* FindChild(Vector& group, std::string_view name) {
  Require(group.GetType().id() == Id::STRUCT);
  for (idx_t i = 0; i < StructType::GetChildCount(group.GetType()); ++i) {
    if (StructType::GetChildName(group.GetType(), i) == name)
      return duckdb::StructVector::GetEntries(group)[i].get();
  }
  return nullptr;
}

std::optional<std::string_view> BlobAt(Vector* blobs, idx_t row) {
  if (blobs == nullptr || FlatVector::IsNull(*blobs, row)) return std::nullopt;
  Require(blobs->GetType().InternalType() == duckdb::PhysicalType::VARCHAR);
  const duckdb::string_t& blob = FlatVector::GetData<duckdb::string_t>(*blobs)[row];
  return std::string_view(blob.GetData(), blob.GetSize());
}

std::string EncodeScalar(Vector& values, idx_t row) {
  static const std::map<Id, PrimitiveType> kFixedWidth = {{Id::TINYINT, kInt8},
                                                          {Id::SMALLINT, kInt16},
                                                          {Id::INTEGER, kInt32},
                                                          {Id::BIGINT, kInt64},
                                                          {Id::FLOAT, kFloat},
                                                          {Id::DOUBLE, kDouble},
                                                          {Id::DATE, kDate},
                                                          {Id::TIMESTAMP_TZ, kTimestamp},
                                                          {Id::TIMESTAMP, kTimestampNtz}};
  const duckdb::LogicalType& type = values.GetType();
  const size_t width = duckdb::GetTypeIdSize(type.InternalType());
  const uint8_t& first_byte = FlatVector::GetData(values)[row * width];
  if (kFixedWidth.contains(type.id()))
    return Primitive(kFixedWidth.at(type.id()), Bytes(first_byte, width));
  if (type.id() == Id::BOOLEAN) return Primitive(first_byte != 0 ? kTrue : kFalse);
  if (type.id() == Id::DECIMAL) {
    const std::string digits =
        Bytes(duckdb::IntegralValue::Get(values.GetValue(row)), std::max<size_t>(width, 4));
    return Primitive(width <= 4   ? kDecimal4
                     : width == 8 ? kDecimal8
                                  : kDecimal16,
                     static_cast<char>(duckdb::DecimalType::GetScale(type)) + digits);
  }
  if (type.id() != Id::VARCHAR && type.id() != Id::BLOB)
    throw duckdb::IOException("Silt cannot read a variant shredded as %s.", type.ToString());
  const std::string text(BlobAt(&values, row).value_or(""));
  if (type.id() == Id::VARCHAR && text.size() < 64)
    return static_cast<char>((text.size() << 2) | kShortString) + text;
  return Primitive(type.id() == Id::VARCHAR ? kString : kBinary, Bytes(text.size(), 4) + text);
}

// Rebuilds the values of one row, whose metadata has the names of their fields.
class Unshredder {
 public:
  explicit Unshredder(std::string_view metadata) {
    const size_t width = (NumberAt(metadata, 0, 1) >> 6) + 1;
    const size_t count = NumberAt(metadata, 1, width);
    const size_t text = 1 + (count + 2) * width;
    for (size_t id = 0; id < count; ++id) {
      const size_t begin = NumberAt(metadata, 1, width, id + 1);
      names_.push_back(metadata.substr(text + begin, NumberAt(metadata, 1, width, id + 2) - begin));
    }
  }

  // Nothing if a group of "value" and "typed_value" has neither, as for a field that is absent.
  std::optional<std::string> Rebuild(Vector& group, idx_t row) const {
    const std::optional<std::string_view> value = BlobAt(FindChild(group, "value"), row);
    Vector* typed = FindChild(group, "typed_value");
    if (typed == nullptr || FlatVector::IsNull(*typed, row))
      return std::optional<std::string>(value);
    if (typed->GetType().id() == Id::STRUCT) return RebuildObject(*typed, row, value);
    if (typed->GetType().id() != Id::LIST) return EncodeScalar(*typed, row);
    const duckdb::list_entry_t list = FlatVector::GetData<duckdb::list_entry_t>(*typed)[row];
    std::vector<std::string> elements;
    for (idx_t i = 0; i < list.length; ++i)
      elements.push_back(Rebuild(duckdb::ListVector::GetEntry(*typed), list.offset + i)
                             .value_or(Primitive(kNull)));
    return Container(nullptr, elements);
  }

 private:
  // By name, which is the order that an object's fields must have.
  using Fields = std::map<std::string_view, std::pair<size_t, std::string>>;

  Fields FieldsOf(std::string_view object) const {
    const size_t header = NumberAt(object, 0, 1);
    Require((header & 3) == kObject);
    const size_t offset_width = ((header >> 2) & 3) + 1;
    const size_t id_width = ((header >> 4) & 3) + 1;
    const size_t ids = (header & 0x40) != 0 ? 5 : 2;
    const size_t count = NumberAt(object, 1, ids - 1);
    const size_t offsets = ids + count * id_width;
    // Values may be stored in any order. Each ends where the next one stored begins.
    std::vector<size_t> starts;
    for (size_t i = 0; i <= count; ++i)
      starts.push_back(NumberAt(object, offsets, offset_width, i));
    std::ranges::sort(starts);
    Fields fields;
    for (size_t i = 0; i < count; ++i) {
      const size_t id = NumberAt(object, ids, id_width, i);
      const size_t start = NumberAt(object, offsets, offset_width, i);
      Require(id < names_.size() && start < starts.back());
      fields[names_[id]] = {
          id, std::string(object.substr(offsets + (count + 1) * offset_width + start,
                                        *std::ranges::upper_bound(starts, start) - start))};
    }
    return fields;
  }

  std::string RebuildObject(Vector& typed, idx_t row,
                            std::optional<std::string_view> others) const {
    Fields fields = others ? FieldsOf(*others) : Fields();
    for (idx_t i = 0; i < StructType::GetChildCount(typed.GetType()); ++i) {
      std::optional<std::string> value = Rebuild(*duckdb::StructVector::GetEntries(typed)[i], row);
      if (!value) continue;
      const auto name = std::ranges::find(names_, StructType::GetChildName(typed.GetType(), i));
      Require(name != names_.end());
      fields[*name] = {name - names_.begin(), *std::move(value)};
    }
    std::vector<size_t> ids;
    std::vector<std::string> values;
    for (auto& [name, field] : fields) {
      ids.push_back(field.first);
      values.push_back(std::move(field.second));
    }
    return Container(&ids, values);
  }

  std::vector<std::string_view> names_;
};

}  // namespace

bool IsShreddedVariant(const duckdb::LogicalType& stored) {
  return stored.id() == Id::STRUCT &&
         std::ranges::any_of(StructType::GetChildTypes(stored),
                             [](const auto& field) { return field.first == "typed_value"; });
}

bool UnshredVariants(Vector& source, Vector& result, idx_t count,
                     duckdb::CastParameters& /*parameters*/) {
  source.Flatten(count);
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(source, row)) {
      FlatVector::SetNull(result, row, true);
      continue;
    }
    const std::string_view metadata = BlobAt(FindChild(source, "metadata"), row).value_or("");
    const std::string value = Unshredder(metadata).Rebuild(source, row).value_or(Primitive(kNull));
    for (const auto& [name, bytes] :
         {std::pair("metadata", metadata), std::pair("value", std::string_view(value))}) {
      Vector& out = *FindChild(result, name);
      FlatVector::GetData<duckdb::string_t>(out)[row] =
          duckdb::StringVector::AddStringOrBlob(out, bytes.data(), bytes.size());
    }
  }
  return true;
}

}  // namespace silt
