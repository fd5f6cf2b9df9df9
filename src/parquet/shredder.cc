#include "parquet/shredder.h"

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/ree_util.h>
#include <fmt/format.h>

#include <numeric>

#include "parquet/arrow_values.h"

namespace silt {
namespace {

using Id = arrow::Type;
using Kind = LayoutNode::Kind;
using ArrayPointer = std::shared_ptr<arrow::ArrayData>;

// Stands for the element that a null dictionary index lacks.
constexpr int64_t kNoPosition = -1;

// How far down the schema a block's rows have been followed. A level is alive if nothing above it
// was null or empty; `positions` has the element that each living level refers to.
struct Descent {
  size_t levels = 0;
  const uint8_t* def = nullptr;  // Null if all are alive.
  const uint8_t* rep = nullptr;  // Null above the first array or map.
  Positions positions;
  uint8_t alive_def = 0;
  uint8_t depth = 0;
};

// The memory behind one step of a Descent.
struct Step {
  Bytes def;
  Bytes rep;
  PodVector<int64_t> positions;
  // Whether they may hold kNoPosition.
  bool may_lack_elements = false;
};

// Dictionary indices, list offsets and list sizes, whatever their width.
class Integers {
 public:
  Integers(const arrow::ArrayData& array, int buffer, int width, bool is_signed = true)
      : data_(array.GetValues<uint8_t>(buffer, array.offset * width)),
        width_(width),
        signed_(is_signed) {}

  int64_t operator[](int64_t i) const {
    switch (width_) {
      case 4:
        return signed_ ? Load<int32_t>(data_ + 4 * i) : int64_t{Load<uint32_t>(data_ + 4 * i)};
      case 1:
        return signed_ ? Load<int8_t>(data_ + i) : data_[i];
      case 2:
        return signed_ ? Load<int16_t>(data_ + 2 * i) : Load<uint16_t>(data_ + 2 * i);
      default:
        return Load<int64_t>(data_ + 8 * i);
    }
  }

 private:
  const uint8_t* data_;
  int width_;
  bool signed_;
};

const uint8_t* Validity(const arrow::ArrayData& array) {
  return array.null_count != 0 && array.buffers[0] ? array.buffers[0]->data() : nullptr;
}

Error Malformed(const LayoutNode& node, std::string_view what) {
  return Error("INVALID_ARROW_DATA",
               fmt::format("The Arrow array for column {} has {}.", node.display_name, what));
}

// Returns whether an element may be lacking.
bool FollowIndices(const LayoutNode& node, const arrow::ArrayData& array, Positions at,
                   int64_t* out) {
  const auto& type = *static_cast<const arrow::DictionaryType&>(*array.type).index_type();
  const Integers indices(array, 1, type.byte_width(), arrow::is_signed_integer(type.id()));
  const uint8_t* validity = Validity(array);
  const uint64_t size = array.dictionary->length;
  const auto check = [&](uint64_t index) {
    if (index >= size) throw Malformed(node, "an index outside its dictionary");
  };
  if (!at.list && !validity) {
    for (size_t i = 0; i < at.count; ++i)
      check(out[i] = indices[at.begin + static_cast<int64_t>(i)]);
    return false;
  }
  for (size_t i = 0; i < at.count; ++i) {
    const int64_t position = at[i];
    if (position == kNoPosition ||
        (validity && !arrow::bit_util::GetBit(validity, array.offset + position))) {
      out[i] = kNoPosition;
    } else {
      check(out[i] = indices[position]);
    }
  }
  return true;
}

void FollowRuns(const arrow::ArrayData& array, Positions at, int64_t* out) {
  const arrow::ArraySpan span(array);
  for (size_t i = 0; i < at.count; ++i) {
    out[i] = at[i] == kNoPosition ? kNoPosition
                                  : arrow::ree_util::FindPhysicalIndex(span, at[i], span.offset);
  }
}

// Looks through extension, dictionary and run-end types to the array that holds the values.
ArrayPointer Unwrap(const LayoutNode& node, ArrayPointer array, Positions& at, Step& step) {
  while (true) {
    const Id::type id = array->type->id();
    if (id == Id::EXTENSION) {
      array = array->Copy();
      array->type = static_cast<const arrow::ExtensionType&>(*array->type).storage_type();
      continue;
    }
    if (id != Id::DICTIONARY && id != Id::RUN_END_ENCODED) return array;
    int64_t* followed = step.positions.Resize(at.count);
    if (id == Id::DICTIONARY) {
      step.may_lack_elements |= FollowIndices(node, *array, at, followed);
    } else {
      FollowRuns(*array, at, followed);
    }
    at.list = followed;
    array = id == Id::DICTIONARY ? array->dictionary : array->child_data[1];
  }
}

// Writes whether each position is valid to `valid`, and keeps only those that are.
size_t KeepValid(const arrow::ArrayData& array, Positions at, uint8_t* __restrict valid,
                 int64_t* kept) {
  if (array.type->id() == Id::NA) {
    std::fill_n(valid, at.count, 0);
    return 0;
  }
  const uint8_t* validity = Validity(array);
  const int64_t offset = array.offset;
  size_t count = 0;
  const auto keep = [&](size_t i, int64_t position, bool is_valid) {
    valid[i] = is_valid;
    kept[count] = position;
    count += is_valid;
  };
  if (!at.list) {
    for (size_t i = 0; i < at.count; ++i)
      keep(i, at.begin + i, arrow::bit_util::GetBit(validity, offset + at.begin + i));
    return count;
  }
  for (size_t i = 0; i < at.count; ++i) {
    const int64_t position = at.list[i];
    keep(i, position,
         position != kNoPosition &&
             (!validity || arrow::bit_util::GetBit(validity, offset + position)));
  }
  return count;
}

bool MayHaveNulls(const arrow::ArrayData& array, Positions at, bool may_lack_elements) {
  if (at.count == 0) return false;
  if (may_lack_elements || array.type->id() == Id::NA) return true;
  const uint8_t* validity = Validity(array);
  return validity && (at.list || arrow::internal::CountSetBits(validity, array.offset + at.begin,
                                                               at.count) < at.count);
}

// Ends the levels whose element is null, and raises the others if the node is optional.
void DropNulls(const LayoutNode& node, const arrow::ArrayData& array, Descent& at, Step& step) {
  const size_t alive = at.positions.count;
  const uint8_t* valid = nullptr;
  if (MayHaveNulls(array, at.positions, step.may_lack_elements)) {
    int64_t* kept = step.positions.Resize(alive);
    const size_t count = KeepValid(array, at.positions, step.rep.Resize(alive), kept);
    at.positions = {kept, 0, count};
    if (count < alive) valid = step.rep.data();
  }
  if (valid && node.refuses_null) throw NotNullViolation(node.display_name);
  if (!node.optional) return;
  const uint8_t level = at.alive_def++;
  if (!valid && !at.def) return;
  const size_t levels = at.levels;
  const uint8_t* before = at.def;
  uint8_t* __restrict def = step.def.Resize(levels);
  if (!before) {
    for (size_t i = 0; i < levels; ++i) def[i] = level + valid[i];
  } else if (!valid) {
    for (size_t i = 0; i < levels; ++i) def[i] = before[i] + (before[i] == level);
  } else {
    for (size_t i = 0; i < levels; ++i) {
      const bool was_alive = before[i] == level;
      def[i] = before[i] + (was_alive & *valid);
      valid += was_alive;
    }
  }
  at.def = def;
}

// Replaces each living level by one per element. range_of(position) gives their start and count.
Descent Expand(const Descent& at, Step& step, auto range_of) {
  size_t elements = 0;
  size_t empty = 0;
  bool contiguous = true;
  const int64_t first = at.positions.count > 0 ? range_of(at.positions[0]).first : 0;
  for (size_t i = 0; i < at.positions.count; ++i) {
    const auto [start, count] = range_of(at.positions[i]);
    contiguous &= count == 0 || start == first + static_cast<int64_t>(elements);
    elements += count;
    empty += count == 0;
  }
  const size_t levels = at.levels - at.positions.count + empty + elements;
  uint8_t* def = step.def.Resize(levels);
  uint8_t* rep = step.rep.Resize(levels);
  int64_t* list = contiguous ? nullptr : step.positions.Resize(elements);
  const Descent below{levels,
                      def,
                      rep,
                      {list, first, elements},
                      static_cast<uint8_t>(at.alive_def + 1),
                      static_cast<uint8_t>(at.depth + 1)};
  std::fill_n(def, levels, below.alive_def);
  std::fill_n(rep, levels, below.depth);
  for (size_t i = 0, alive = 0, out = 0; i < at.levels; ++i) {
    const uint8_t level = at.def ? at.def[i] : at.alive_def;
    const auto [start, count] =
        level == at.alive_def ? range_of(at.positions[alive++]) : std::pair<int64_t, int64_t>();
    rep[out] = at.rep ? at.rep[i] : 0;
    def[out] = level + (count > 0);
    out += std::max<int64_t>(count, 1);
    if (list) {
      std::iota(list, list + count, start);
      list += count;
    }
  }
  return below;
}

Descent EnterList(const LayoutNode& node, const arrow::ArrayData& array, const Descent& at,
                  Step& step) {
  using Range = std::pair<int64_t, int64_t>;
  const Id::type id = array.type->id();
  if (id == Id::NA) return Expand(at, step, [](int64_t) { return Range(); });
  if (id == Id::FIXED_SIZE_LIST) {
    const int64_t size = static_cast<const arrow::FixedSizeListType&>(*array.type).list_size();
    return Expand(at, step, [&](int64_t i) { return Range((array.offset + i) * size, size); });
  }
  if (id == Id::LIST_VIEW || id == Id::LARGE_LIST_VIEW) {
    const Integers offsets(array, 1, id == Id::LIST_VIEW ? 4 : 8);
    const Integers sizes(array, 2, id == Id::LIST_VIEW ? 4 : 8);
    return Expand(at, step, [&](int64_t i) { return Range(offsets[i], sizes[i]); });
  }
  if (id != Id::LIST && id != Id::LARGE_LIST && id != Id::MAP)
    throw WrongArrowType(*array.type, node.display_name);
  const Integers offsets(array, 1, id == Id::LARGE_LIST ? 8 : 4);
  return Expand(at, step,
                [&](int64_t i) { return Range(offsets[i], offsets[i + 1] - offsets[i]); });
}

struct Walk {
  const FileLayout& layout;
  std::vector<LeafBuffer>& buffers;
  LeafBlock& block;
  size_t rows;
  size_t first_leaf;
  size_t end_leaf;

  std::span<const LayoutNode> Wanted(std::span<const LayoutNode> nodes) const {
    return {std::ranges::upper_bound(nodes, first_leaf, {}, &LayoutNode::end_leaf),
            std::ranges::lower_bound(nodes, end_leaf, {}, &LayoutNode::first_leaf)};
  }

  void Visit(const LayoutNode& node, const ArrayPointer& wrapped, Descent at) const {
    Step step;
    const ArrayPointer array = Unwrap(node, wrapped, at.positions, step);
    DropNulls(node, *array, at, step);
    if (node.kind == Kind::kLeaf) return Emit(node, *array, at);
    if (node.kind == Kind::kStruct) return VisitFields(node, array, at);
    Step list_step;
    const Descent below = EnterList(node, *array, at, list_step);
    const ArrayPointer& elements = array->type->id() == Id::NA ? array : array->child_data[0];
    node.kind == Kind::kArray ? Visit(node.children[0], elements, below)
                              : VisitFields(node, elements, below);
  }

  void VisitFields(const LayoutNode& node, const ArrayPointer& array, const Descent& at) const {
    const Id::type id = array->type->id();
    for (const LayoutNode& child : Wanted(node.children)) {
      if (id == Id::NA) {
        Visit(child, array, at);
      } else if (id == Id::STRUCT && child.position < array->child_data.size()) {
        const ArrayPointer& field = array->child_data[child.position];
        Visit(child, array->offset == 0 ? field : field->Slice(array->offset, array->length), at);
      } else {
        throw WrongArrowType(*array->type, node.display_name);
      }
    }
  }

  void Emit(const LayoutNode& node, const arrow::ArrayData& array, const Descent& at) const {
    LeafBuffer& buffer = buffers[node.first_leaf];
    const auto keep = [&](const uint8_t* levels, Bytes& copy) -> const uint8_t* {
      if (!levels) return nullptr;
      std::copy_n(levels, at.levels, copy.Resize(at.levels));
      return copy.data();
    };
    block[node.first_leaf] = {rows,
                              at.levels,
                              at.positions.count,
                              keep(at.def, buffer.def),
                              keep(at.rep, buffer.rep),
                              ConvertValues(array, at.positions, layout.leaves()[node.first_leaf],
                                            layout.options(), node.display_name, buffer)};
  }
};

}  // namespace

void Shredder::ShredLeaves(const arrow::ArrayDataVector& columns, size_t first_leaf,
                           size_t end_leaf, int64_t offset, int64_t rows) {
  const auto count = static_cast<size_t>(rows);
  const Walk walk{layout_, buffers_, block_, count, first_leaf, end_leaf};
  for (const LayoutNode& node : walk.Wanted(layout_.columns())) {
    const ArrayPointer& array = columns.at(node.position);
    if (array->length < offset + rows) throw Malformed(node, "fewer rows than its batch");
    walk.Visit(node, array, {.levels = count, .positions = {nullptr, offset, count}});
  }
}

const LeafBlock& Shredder::Shred(const arrow::ArrayDataVector& columns, int64_t offset,
                                 int64_t rows) {
  ShredLeaves(columns, 0, block_.size(), offset, rows);
  return block_;
}

const LeafSlice& Shredder::ShredLeaf(const arrow::ArrayDataVector& columns, size_t leaf,
                                     int64_t offset, int64_t rows) {
  ShredLeaves(columns, leaf, leaf + 1, offset, rows);
  return block_[leaf];
}

void Shredder::ForEachBlock(const arrow::RecordBatch& batch, int64_t most_rows,
                            const std::function<void(const LeafBlock&, int64_t)>& consume) {
  const int64_t step = BlockRows(EstimateRowBytes(batch), most_rows);
  for (int64_t offset = 0; offset < batch.num_rows(); offset += step) {
    consume(Shred(batch.column_data(), offset, std::min(step, batch.num_rows() - offset)), offset);
  }
}

int64_t Shredder::EstimateRowBytes(const arrow::RecordBatch& batch) {
  const int64_t rows = std::min<int64_t>(batch.num_rows(), 64);
  Shred(batch.column_data(), 0, rows);
  int64_t bytes = 0;
  for (size_t i = 0; i < block_.size(); ++i)
    bytes += ValueBytes(layout_.leaves()[i], block_[i]) + block_[i].levels;
  return 1 + bytes / std::max<int64_t>(rows, 1);
}

Error NotNullViolation(const std::string& column) {
  return Error("DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
               fmt::format("NOT NULL constraint violated for column {}.", column));
}

}  // namespace silt
