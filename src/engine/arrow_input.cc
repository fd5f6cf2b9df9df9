#include "engine/arrow_input.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "silt/error.h"

namespace silt {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::Vector;
using Id = arrow::Type;

// Positions in an array: a range, or those of a list.
struct Rows {
  int64_t first;
  idx_t count;
  const int64_t* list = nullptr;

  int64_t operator[](idx_t i) const {
    return list != nullptr ? list[i] : first + static_cast<int64_t>(i);
  }
};

// Keeps the Arrow memory that a vector's strings point into.
class ArrowBuffer : public duckdb::VectorBuffer {
 public:
  explicit ArrowBuffer(std::shared_ptr<arrow::ArrayData> data)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), data_(std::move(data)) {}

 private:
  std::shared_ptr<arrow::ArrayData> data_;
};

template <typename To>
void Fill(Vector& vector, Rows rows, const auto& value_at) {
  To* out = FlatVector::GetData<To>(vector);
  for (idx_t i = 0; i < rows.count; ++i) out[i] = value_at(rows[i]);
}

void Copy(const arrow::Array& array, Rows rows, const std::string& column, Vector& vector);

template <typename Texts>
void CopyTexts(const arrow::Array& array, Rows rows, Vector& vector) {
  const auto& texts = static_cast<const Texts&>(array);
  const bool has_nulls = array.null_count() > 0;
  Fill<duckdb::string_t>(vector, rows, [&](int64_t row) {
    // The view of a NULL may point anywhere.
    const std::string_view text = has_nulls && texts.IsNull(row) ? "" : texts.GetView(row);
    return duckdb::string_t(text.data(), duckdb::NumericCast<uint32_t>(text.size()));
  });
  duckdb::StringVector::AddBuffer(vector, duckdb::make_buffer<ArrowBuffer>(array.data()));
}

template <typename Lists>
void CopyLists(const arrow::Array& array, Rows rows, const std::string& column, Vector& vector) {
  const auto& lists = static_cast<const Lists&>(array);
  Rows elements{lists.value_offset(rows[0]), 0};
  bool adjoin = true;
  Fill<duckdb::list_entry_t>(vector, rows, [&](int64_t row) {
    const idx_t size = lists.IsNull(row) ? 0 : lists.value_length(row);
    adjoin &= size == 0 || lists.value_offset(row) == elements[elements.count];
    return duckdb::list_entry_t(std::exchange(elements.count, elements.count + size), size);
  });
  duckdb::ListVector::Reserve(vector, elements.count);
  duckdb::ListVector::SetListSize(vector, elements.count);
  std::vector<int64_t> positions(adjoin ? 0 : elements.count);
  for (idx_t i = 0; i < rows.count && !adjoin; ++i) {
    const duckdb::list_entry_t list = FlatVector::GetData<duckdb::list_entry_t>(vector)[i];
    int64_t* const own = positions.data() + list.offset;
    std::iota(own, own + list.length, int64_t{lists.value_offset(rows[i])});
  }
  if (!adjoin) elements.list = positions.data();
  Copy(*lists.values(), elements, column, duckdb::ListVector::GetEntry(vector));
}

void CopyIndexed(const arrow::DictionaryArray& indexed, Rows rows, const std::string& column,
                 Vector& vector) {
  const arrow::Array& dictionary = *indexed.dictionary();
  // A NULL takes the first entry for now.
  std::vector<int64_t> positions(rows.count);
  for (idx_t i = 0; i < rows.count; ++i) {
    if (indexed.IsNull(rows[i])) continue;
    positions[i] = indexed.GetValueIndex(rows[i]);
    if (positions[i] >= 0 && positions[i] < dictionary.length()) continue;
    throw Error(
        "INVALID_ARROW_DATA",
        fmt::format("The Arrow array for column {} has an index outside its dictionary.", column));
  }
  if (dictionary.length() > 0) Copy(dictionary, {0, rows.count, positions.data()}, column, vector);
}

void CopyFixedWidth(const arrow::Array& array, Rows rows, Vector& vector) {
  const int from_width = array.type()->byte_width();
  const idx_t to_width = duckdb::GetTypeIdSize(vector.GetType().InternalType());
  const uint8_t* values = array.data()->GetValues<uint8_t>(1, array.offset() * from_width);
  if (from_width == to_width && rows.list == nullptr) {
    std::memcpy(FlatVector::GetData(vector), values + rows.first * from_width,
                rows.count * to_width);
    return;
  }
  // A narrow decimal is the low end of Arrow's.
  const auto fill = [&]<size_t kWidth>() {
    auto* out = FlatVector::GetData(vector);
    for (idx_t i = 0; i < rows.count; ++i)
      std::memcpy(out + i * kWidth, values + rows[i] * from_width, kWidth);
  };
  switch (to_width) {
    case 1:
      return fill.operator()<1>();
    case 2:
      return fill.operator()<2>();
    case 4:
      return fill.operator()<4>();
    case 8:
      return fill.operator()<8>();
    default:
      return fill.operator()<16>();
  }
}

void CopyValues(const arrow::Array& array, Rows rows, const std::string& column, Vector& vector) {
  switch (array.type_id()) {
    case Id::NA:
      return;
    case Id::BOOL:
      return Fill<bool>(vector, rows, [&](int64_t row) {
        return static_cast<const arrow::BooleanArray&>(array).Value(row);
      });
    case Id::STRING:
    case Id::BINARY:
      return CopyTexts<arrow::BinaryArray>(array, rows, vector);
    case Id::LARGE_STRING:
    case Id::LARGE_BINARY:
      return CopyTexts<arrow::LargeBinaryArray>(array, rows, vector);
    case Id::STRING_VIEW:
    case Id::BINARY_VIEW:
      return CopyTexts<arrow::BinaryViewArray>(array, rows, vector);
    case Id::LIST:
    case Id::MAP:
      return CopyLists<arrow::ListArray>(array, rows, column, vector);
    case Id::LARGE_LIST:
      return CopyLists<arrow::LargeListArray>(array, rows, column, vector);
    case Id::LIST_VIEW:
      return CopyLists<arrow::ListViewArray>(array, rows, column, vector);
    case Id::LARGE_LIST_VIEW:
      return CopyLists<arrow::LargeListViewArray>(array, rows, column, vector);
    case Id::FIXED_SIZE_LIST:
      return CopyLists<arrow::FixedSizeListArray>(array, rows, column, vector);
    case Id::DICTIONARY:
      return CopyIndexed(static_cast<const arrow::DictionaryArray&>(array), rows, column, vector);
    case Id::STRUCT:
      for (int i = 0; i < array.num_fields(); ++i) {
        Copy(*static_cast<const arrow::StructArray&>(array).field(i), rows, column,
             *duckdb::StructVector::GetEntries(vector)[i]);
      }
      return;
    default:
      return CopyFixedWidth(array, rows, vector);
  }
}

void Copy(const arrow::Array& array, Rows rows, const std::string& column, Vector& vector) {
  if (rows.count == 0) return;
  CopyValues(array, rows, column, vector);
  if (array.null_count() == 0) return;
  for (idx_t i = 0; i < rows.count; ++i) {
    // This also nulls a struct's fields, as DuckDB requires.
    if (array.IsNull(rows[i])) FlatVector::SetNull(vector, i, true);
  }
}

}  // namespace

void CopyRows(const arrow::Array& array, int64_t first, idx_t count, const std::string& column,
              Vector& vector) {
  Copy(array, {first, count}, column, vector);
}

}  // namespace silt
