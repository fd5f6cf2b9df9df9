#include "engine/arrow_output.h"

#include <arrow/api.h>
#include <arrow/buffer_builder.h>

#include <cstring>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/arrow_status.h"
#include "base/buffer_pool.h"
#include "base/datetime.h"
#include "base/internal_error.h"
#include "engine/duckdb_types.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

using duckdb::idx_t;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;
using duckdb::Vector;

std::shared_ptr<arrow::Field> Compact(const std::shared_ptr<arrow::Field>& field) {
  const arrow::DataType& type = *field->type();
  arrow::FieldVector children;
  for (const auto& child : type.fields()) children.push_back(Compact(child));
  if (type.id() == arrow::Type::STRUCT) return field->WithType(arrow::struct_(children));
  if (type.id() == arrow::Type::LIST) return field->WithType(arrow::list(children[0]));
  if (type.id() == arrow::Type::MAP)
    return field->WithType(std::make_shared<arrow::MapType>(children[0]));
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(&type);
  const bool narrow =
      decimal != nullptr && decimal->precision() <= arrow::Decimal64Type::kMaxPrecision;
  return narrow ? field->WithType(arrow::decimal64(decimal->precision(), decimal->scale())) : field;
}

// Room for `count` more values at the end of `buffer`.
template <typename T>
T* Extend(arrow::BufferBuilder& buffer, idx_t count, int64_t slack = 0) {
  const auto bytes = static_cast<int64_t>(count * sizeof(T));
  Check(buffer.Reserve(bytes + slack));
  buffer.UnsafeAdvance(bytes);
  return reinterpret_cast<T*>(buffer.mutable_data() + buffer.length() - bytes);
}

template <typename From, typename To>
void Gather(const UnifiedVectorFormat& from, idx_t count, arrow::BufferBuilder& buffer,
            const auto& convert) {
  To* __restrict out = Extend<To>(buffer, count);
  const From* __restrict values = reinterpret_cast<const From*>(from.data);
  if (const duckdb::sel_t* rows = from.sel->data()) {
    for (idx_t i = 0; i < count; ++i) out[i] = convert(values[rows[i]]);
  } else {
    for (idx_t i = 0; i < count; ++i) out[i] = convert(values[i]);
  }
}

// Only decimals differ in width between DuckDB and Arrow.
template <typename From>
void GatherWidened(const UnifiedVectorFormat& from, idx_t count, int width,
                   arrow::BufferBuilder& buffer) {
  if (width == sizeof(From)) return Gather<From, From>(from, count, buffer, std::identity());
  if (width == sizeof(int64_t)) return Gather<From, int64_t>(from, count, buffer, std::identity());
  Gather<From, Int128>(from, count, buffer, std::identity());
}

idx_t EntriesReached(const UnifiedVectorFormat& from, idx_t count) {
  const duckdb::sel_t* rows = from.sel->data();
  if (rows == nullptr) return count;
  duckdb::sel_t last = 0;
  for (idx_t i = 0; i < count; ++i) last = std::max(last, rows[i]);
  return idx_t{last} + 1;
}

void GatherBits(const uint64_t* bits, std::span<const duckdb::sel_t> positions, uint64_t* out) {
  for (size_t first = 0; first < positions.size(); first += 64) {
    uint64_t word = 0;
    for (size_t i = std::min(first + 64, positions.size()); i-- > first;)
      word = 2 * word + (bits[positions[i] / 64] >> positions[i] % 64 & 1);
    *out++ = word;
  }
}

// Whether it is flat, and so are its fields if it is a struct.
bool IsFlatThroughout(const Vector& vector) {
  if (vector.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) return false;
  return vector.GetType().InternalType() != PhysicalType::STRUCT ||
         std::ranges::all_of(duckdb::StructVector::GetEntries(vector),
                             [](const auto& field) { return IsFlatThroughout(*field); });
}

int32_t CheckedOffset(int64_t end) {
  if (end > INT32_MAX)
    throw Error("EXCEED_LIMIT_LENGTH", "A few thousand rows of one column hold more than 2 GiB.");
  return static_cast<int32_t>(end);
}

}  // namespace

class ArrowBatchBuilder::Column {
 public:
  Column(duckdb::ClientContext& client, duckdb::LogicalType type,
         std::shared_ptr<arrow::DataType> layout)
      : client_(client), type_(std::move(type)), layout_(std::move(layout)) {
    const bool is_struct = layout_->id() == arrow::Type::STRUCT;
    for (int i = 0; i < layout_->num_fields(); ++i) {
      children_.emplace_back(client,
                             is_struct ? duckdb::StructType::GetChildType(type_, i)
                                       : duckdb::ListType::GetChildType(type_),
                             layout_->field(i)->type());
    }
  }

  void Append(Vector& vector, idx_t count) {
    if (layout_->id() != arrow::Type::NA && count > 0) {
      if (vector.GetType() == type_ ||
          (!children_.empty() && vector.GetType().id() == type_.id())) {
        AppendTyped(vector, count);
      } else {
        Vector cast(type_, count);
        duckdb::VectorOperations::Cast(client_, vector, cast, count);
        AppendTyped(cast, count);
      }
    }
    rows_ += static_cast<int64_t>(count);
  }

  int64_t bytes() const {
    int64_t total = values_.length() + text_.length();
    for (const Column& child : children_) total += child.bytes();
    return total;
  }

  std::shared_ptr<arrow::ArrayData> Finish() {
    const int64_t nulls = layout_->id() == arrow::Type::NA ? rows_ : validity_.false_count();
    arrow::BufferVector buffers = {validity_.length() > 0 ? Unwrap(validity_.Finish(false))
                                                          : nullptr};
    const bool has_text = type_.InternalType() == PhysicalType::VARCHAR;
    if (has_text || type_.InternalType() == PhysicalType::LIST) StartOffsets();
    if (layout_->id() == arrow::Type::BOOL) {
      buffers.push_back(Unwrap(flags_.Finish(false)));
    } else if (layout_->id() != arrow::Type::STRUCT && layout_->id() != arrow::Type::NA) {
      buffers.push_back(FinishAndReserve(values_));
    }
    if (has_text) buffers.push_back(FinishAndReserve(text_));
    arrow::ArrayDataVector children;
    for (Column& child : children_) children.push_back(child.Finish());
    return arrow::ArrayData::Make(layout_, std::exchange(rows_, 0), std::move(buffers),
                                  std::move(children), nulls);
  }

 private:
  // The next batch is likely to be as large, so it need not grow by copying.
  static std::shared_ptr<arrow::Buffer> FinishAndReserve(arrow::BufferBuilder& builder) {
    std::shared_ptr<arrow::Buffer> buffer = Unwrap(builder.Finish(false));
    builder = arrow::BufferBuilder(BufferPool());
    Check(builder.Reserve(buffer->size() + buffer->size() / 16));
    return buffer;
  }

  void StartOffsets() {
    if (values_.length() == 0) *Extend<int32_t>(values_, 1) = 0;
  }

  void AppendTyped(Vector& vector, idx_t count) {
    // Flattening a flat struct would still walk all that its lists hold.
    if (layout_->id() == arrow::Type::STRUCT &&
        vector.GetVectorType() != duckdb::VectorType::FLAT_VECTOR)
      vector.Flatten(count);
    UnifiedVectorFormat from;
    vector.ToUnifiedFormat(count, from);
    AppendValidity(from, count);
    const int width = layout_->byte_width();
    switch (type_.InternalType()) {
      case PhysicalType::BOOL:
        return AppendFlags(from, count);
      case PhysicalType::INT8:
        return GatherWidened<int8_t>(from, count, width, values_);
      case PhysicalType::INT16:
        return GatherWidened<int16_t>(from, count, width, values_);
      case PhysicalType::INT32:
      case PhysicalType::FLOAT:
        return GatherWidened<int32_t>(from, count, width, values_);
      case PhysicalType::INT64:
      case PhysicalType::DOUBLE:
        return GatherWidened<int64_t>(from, count, width, values_);
      case PhysicalType::INT128:
        return Gather<duckdb::hugeint_t, duckdb::hugeint_t>(from, count, values_, std::identity());
      case PhysicalType::INTERVAL:
        return AppendIntervals(from, count);
      case PhysicalType::VARCHAR:
        return AppendStrings(from, count);
      case PhysicalType::LIST:
        return AppendLists(vector, from, count);
      default:
        break;
    }
    auto& fields = duckdb::StructVector::GetEntries(vector);
    if (fields.size() != children_.size())
      throw InternalError("A struct has other fields than its plan says.");
    for (size_t i = 0; i < fields.size(); ++i) children_[i].Append(*fields[i], count);
  }

  // There is no bitmap until there is a NULL.
  void AppendValidity(const UnifiedVectorFormat& from, idx_t count) {
    // A Parquet dictionary's NULL is its last entry, which most chunks do not reach.
    const bool all_valid =
        from.validity.AllValid() || from.validity.CheckAllValid(EntriesReached(from, count));
    if (all_valid && validity_.length() == 0) return;
    Check(validity_.Append(rows_ - validity_.length() + (all_valid ? count : 0), true));
    if (all_valid) return;
    Check(validity_.Reserve(static_cast<int64_t>(count)));
    const duckdb::validity_t* words = from.validity.GetData();
    if (const duckdb::sel_t* rows = from.sel->data()) {
      gathered_validity_.resize((count + 63) / 64);
      GatherBits(words, {rows, count}, gathered_validity_.data());
      words = gathered_validity_.data();
    }
    validity_.UnsafeAppend(reinterpret_cast<const uint8_t*>(words), 0, static_cast<int64_t>(count));
  }

  void AppendFlags(const UnifiedVectorFormat& from, idx_t count) {
    Check(flags_.Reserve(static_cast<int64_t>(count)));
    idx_t i = 0;
    flags_.UnsafeAppend<false>(count, [&] { return from.data[from.sel->get_index(i++)] != 0; });
  }

  void AppendIntervals(const UnifiedVectorFormat& from, idx_t count) {
    using duckdb::interval_t;
    if (layout_->id() == arrow::Type::INTERVAL_MONTHS)
      return Gather<interval_t, int32_t>(from, count, values_, std::mem_fn(&interval_t::months));
    // Unsigned, since what lies under a NULL may overflow.
    Gather<interval_t, uint64_t>(from, count, values_, [](const interval_t& span) {
      return static_cast<uint64_t>(span.days) * kMicrosPerDay + span.micros;
    });
  }

  void AppendStrings(const UnifiedVectorFormat& from, idx_t count) {
    const string_t* strings = UnifiedVectorFormat::GetData<string_t>(from);
    StartOffsets();
    int32_t* ends = Extend<int32_t>(values_, count);
    int64_t end = text_.length();
    for (idx_t i = 0; i < count; ++i) {
      const idx_t row = from.sel->get_index(i);
      end += from.validity.RowIsValid(row) ? static_cast<int64_t>(strings[row].GetSize()) : 0;
      ends[i] = static_cast<int32_t>(end);
    }
    // A short string is copied with its padding, which the next one overwrites.
    char* out = Extend<char>(text_, CheckedOffset(end) - text_.length(), string_t::INLINE_BYTES);
    for (idx_t i = 0; i < count; ++i) {
      const string_t& text = strings[from.sel->get_index(i)];
      const size_t size = ends[i] - (ends + i)[-1];
      size <= string_t::INLINE_BYTES ? std::memcpy(out, text.GetPrefix(), string_t::INLINE_BYTES)
                                     : std::memcpy(out, text.GetPointer(), size);
      out += size;
    }
  }

  void AppendLists(Vector& vector, const UnifiedVectorFormat& from, idx_t count) {
    const auto* lists = UnifiedVectorFormat::GetData<duckdb::list_entry_t>(from);
    StartOffsets();
    int32_t* ends = Extend<int32_t>(values_, count);
    const auto list_at = [&](idx_t i) {
      const idx_t row = from.sel->get_index(i);
      return from.validity.RowIsValid(row) ? lists[row] : duckdb::list_entry_t(0, 0);
    };
    idx_t start = 0;
    idx_t total = 0;
    bool adjoin = true;
    for (idx_t i = 0; i < count; ++i) {
      const duckdb::list_entry_t list = list_at(i);
      if (total == 0) start = list.offset;
      adjoin &= list.length == 0 || list.offset == start + total;
      total += list.length;
      ends[i] = CheckedOffset(children_[0].rows_ + static_cast<int64_t>(total));
    }
    Vector& all = duckdb::ListVector::GetEntry(vector);
    // A range is taken as it is, whereas a selection of structs is copied with all that they hold.
    adjoin = adjoin && IsFlatThroughout(all);
    std::vector<duckdb::sel_t> elements;
    for (idx_t i = 0; i < count && !adjoin; ++i) {
      const duckdb::list_entry_t list = list_at(i);
      for (idx_t j = 0; j < list.length; ++j) elements.push_back(list.offset + j);
    }
    // In pieces, since parts of DuckDB assume that no vector is longer than a chunk.
    for (idx_t first = 0; first < total; first += STANDARD_VECTOR_SIZE) {
      const idx_t size = std::min<idx_t>(STANDARD_VECTOR_SIZE, total - first);
      Vector piece = adjoin ? Vector(all, start + first, start + first + size)
                            : Vector(all, duckdb::SelectionVector(elements.data() + first), size);
      children_[0].Append(piece, size);
    }
  }

  duckdb::ClientContext& client_;
  duckdb::LogicalType type_;
  std::shared_ptr<arrow::DataType> layout_;
  int64_t rows_ = 0;
  arrow::TypedBufferBuilder<bool> validity_{BufferPool()};
  std::vector<duckdb::validity_t> gathered_validity_;
  arrow::TypedBufferBuilder<bool> flags_{BufferPool()};
  arrow::BufferBuilder values_{BufferPool()};  // Or offsets.
  arrow::BufferBuilder text_{BufferPool()};
  std::vector<Column> children_;
};

std::shared_ptr<arrow::Schema> ToCompactArrow(const Schema& schema, const std::string& zone) {
  return arrow::schema(
      Compact(arrow::field("", ToArrow(Type::Struct(schema), zone)))->type()->fields());
}

ArrowBatchBuilder::ArrowBatchBuilder(duckdb::ClientContext& client, const Schema& schema,
                                     std::shared_ptr<arrow::Schema> layout)
    : layout_(std::move(layout)) {
  for (size_t i = 0; i < schema.size(); ++i)
    columns_.emplace_back(client, ToDuckDb(schema[i].type),
                          layout_->field(static_cast<int>(i))->type());
}

ArrowBatchBuilder::~ArrowBatchBuilder() = default;

void ArrowBatchBuilder::Append(duckdb::DataChunk& chunk) {
  if (chunk.ColumnCount() != columns_.size())
    throw InternalError("A query has other columns than its plan says.");
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(chunk.data[i], chunk.size());
  rows_ += static_cast<int64_t>(chunk.size());
}

int64_t ArrowBatchBuilder::bytes() const {
  int64_t total = 0;
  for (const Column& column : columns_) total += column.bytes();
  return total;
}

std::shared_ptr<arrow::RecordBatch> ArrowBatchBuilder::Finish() {
  arrow::ArrayDataVector arrays;
  for (Column& column : columns_) arrays.push_back(column.Finish());
  return arrow::RecordBatch::Make(layout_, std::exchange(rows_, 0), std::move(arrays));
}

}  // namespace silt
