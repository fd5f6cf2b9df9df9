#include "engine/variant_unshredding.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "engine/duckdb_types.h"
#include "functions/variant_encoding.h"

namespace silt {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::StructType;
using duckdb::Vector;
using Id = duckdb::LogicalTypeId;

void Require(bool condition) {
  if (!condition) throw MalformedVariant();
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

ValueView ViewAt(Vector& values, idx_t row) {
  using duckdb::PhysicalType;
  const auto at = [&]<typename T>(T) { return FlatVector::GetData<T>(values)[row]; };
  const auto integer = [&](int64_t number) {
    return values.GetType().id() == Id::DECIMAL ? ValueView(Int128{number}) : ValueView(number);
  };
  switch (values.GetType().InternalType()) {
    case PhysicalType::BOOL:
      return at(bool());
    case PhysicalType::INT8:
      return integer(at(int8_t()));
    case PhysicalType::INT16:
      return integer(at(int16_t()));
    case PhysicalType::INT32:
      return integer(at(int32_t()));
    case PhysicalType::INT64:
      return integer(at(int64_t()));
    case PhysicalType::INT128:
      return std::bit_cast<Int128>(at(duckdb::hugeint_t()));
    case PhysicalType::FLOAT:
      return double{at(float())};
    case PhysicalType::DOUBLE:
      return at(double());
    default:
      return BlobAt(&values, row).value();
  }
}

std::string EncodeScalar(Vector& values, idx_t row) {
  static const std::set<Id> kKnown = {
      Id::BOOLEAN, Id::TINYINT, Id::SMALLINT,     Id::INTEGER,   Id::BIGINT,  Id::FLOAT, Id::DOUBLE,
      Id::DECIMAL, Id::DATE,    Id::TIMESTAMP_TZ, Id::TIMESTAMP, Id::VARCHAR, Id::BLOB};
  const duckdb::LogicalType& type = values.GetType();
  if (!kKnown.contains(type.id()))
    throw duckdb::IOException("Silt cannot read a variant shredded as %s.", type.ToString());
  return EncodeVariantScalar(ViewAt(values, row), FromDuckDb(type));
}

// Rebuilds the values of one row, whose metadata has the names of their fields.
class Unshredder {
 public:
  explicit Unshredder(std::string_view metadata) : keys_(metadata) {}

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
                             .value_or(std::string(kVariantNull)));
    return EncodeVariantArray(elements);
  }

 private:
  // By name, which is the order that an object's fields must have.
  using Fields = std::map<std::string_view, std::pair<size_t, std::string>>;

  Fields FieldsOf(std::string_view object) const {
    const std::optional<std::vector<VariantField>> stored = DecodeVariantObject(object);
    Require(stored.has_value());
    Fields fields;
    for (const VariantField& field : *stored)
      fields[keys_[field.key]] = {field.key, std::string(field.value)};
    return fields;
  }

  std::string RebuildObject(Vector& typed, idx_t row,
                            std::optional<std::string_view> others) const {
    Fields fields = others ? FieldsOf(*others) : Fields();
    for (idx_t i = 0; i < StructType::GetChildCount(typed.GetType()); ++i) {
      std::optional<std::string> value = Rebuild(*duckdb::StructVector::GetEntries(typed)[i], row);
      if (!value) continue;
      const std::string& name = StructType::GetChildName(typed.GetType(), i);
      size_t key = 0;
      while (keys_[key] != name) ++key;
      fields[keys_[key]] = {key, *std::move(value)};
    }
    std::vector<size_t> ids;
    std::vector<std::string> values;
    for (auto& [name, field] : fields) {
      ids.push_back(field.first);
      values.push_back(std::move(field.second));
    }
    return EncodeVariantObject(ids, values);
  }

  const VariantKeys keys_;
};

std::string Unshred(std::string_view metadata, Vector& group, idx_t row) {
  try {
    return Unshredder(metadata).Rebuild(group, row).value_or(std::string(kVariantNull));
  } catch (const Error&) {
    // As this, it is reported with the name of the file.
    throw duckdb::IOException("a shredded variant is malformed.");
  }
}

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
    const std::string value = Unshred(metadata, source, row);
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
