#include "parquet/column_match.h"

#include <parquet/schema.h>

namespace silt {
namespace {

using Kind = LayoutNode::Kind;
using parquet::schema::GroupNode;
using parquet::schema::Node;

bool IsSignedInteger(const parquet::LogicalType& type, int bits) {
  if (!type.is_int()) return type.is_none();
  const auto& integer = static_cast<const parquet::IntLogicalType&>(type);
  return integer.is_signed() && integer.bit_width() <= bits;
}

bool HoldsSameValues(const Type& type, const parquet::ColumnDescriptor& column) {
  using enum TypeKind;
  using Stored = parquet::Type;
  const parquet::LogicalType& logical = *column.logical_type();
  const Stored::type stored = column.physical_type();
  switch (type.kind()) {
    case kBoolean:
      return stored == Stored::BOOLEAN;
    case kByte:
      return stored == Stored::INT32 && IsSignedInteger(logical, 8);
    case kShort:
      return stored == Stored::INT32 && IsSignedInteger(logical, 16);
    case kInteger:
      return stored == Stored::INT32 && IsSignedInteger(logical, 32);
    case kLong:
      return stored == Stored::INT64 && IsSignedInteger(logical, 64);
    case kFloat:
      return stored == Stored::FLOAT;
    case kDouble:
      return stored == Stored::DOUBLE;
    case kDate:
      return logical.is_date();
    case kTimestamp:
    case kTimestampNtz: {
      if (!logical.is_timestamp()) return false;
      return static_cast<const parquet::TimestampLogicalType&>(logical).time_unit() ==
             parquet::LogicalType::TimeUnit::MICROS;
    }
    case kDecimal:
      return logical.is_decimal() && stored != Stored::BYTE_ARRAY && column.type_length() <= 16 &&
             column.type_scale() == type.scale() && column.type_precision() <= type.precision();
    default:
      return stored == Stored::BYTE_ARRAY && (logical.is_string() || logical.is_none());
  }
}

class Matcher {
 public:
  const FileLayout& layout;
  const parquet::SchemaDescriptor& file;
  std::vector<ColumnMatch> matches;

  bool Fields(const std::vector<LayoutNode>& nodes, const GroupNode& group,
              const ColumnMatch& above, uint8_t def) {
    return std::ranges::all_of(nodes, [&](const LayoutNode& node) {
      const int index = group.FieldIndex(node.stored_name);
      if (index < 0) return false;
      const int id = group.field(index)->field_id();
      return (node.field_id < 0 || id == node.field_id) &&
             Match(node, *group.field(index), above, def);
    });
  }

 private:
  // `def` is the layout's level for a present parent.
  bool Match(const LayoutNode& node, const Node& stored, ColumnMatch match, uint8_t def) {
    if (stored.is_repeated() || stored.is_primitive() != (node.kind == Kind::kLeaf)) return false;
    if (stored.is_optional())
      match.def_levels.push_back(node.optional ? def : ColumnMatch::kForbiddenNull);
    match.identical &= stored.is_optional() == node.optional;
    def += node.optional;
    if (node.kind == Kind::kLeaf) return Leaf(node.first_leaf, stored, std::move(match));
    const auto& group = static_cast<const GroupNode&>(stored);
    if (node.kind != Kind::kStruct) return Elements(node, group, std::move(match), def);
    // A shredded variant keeps part of its value in a further field.
    const bool variant =
        layout.leaves()[node.first_leaf].in_collection && group.FieldIndex("typed_value") >= 0;
    return !variant && Fields(node.children, group, match, def);
  }

  bool Elements(const LayoutNode& node, const GroupNode& group, ColumnMatch match, uint8_t def) {
    const bool annotated = node.kind == Kind::kArray ? group.logical_type()->is_list()
                                                     : group.logical_type()->is_map();
    if (!annotated || group.field_count() != 1 || !group.field(0)->is_repeated() ||
        !group.field(0)->is_group())
      return false;
    const auto& repeated = static_cast<const GroupNode&>(*group.field(0));
    const bool two_level = repeated.name() == "array" || repeated.name().ends_with("_tuple");
    if (two_level || repeated.field_count() != std::ssize(node.children)) return false;
    match.def_levels.push_back(def);
    for (int i = 0; i < repeated.field_count(); ++i) {
      if (!Match(node.children[i], *repeated.field(i), match, def + 1)) return false;
    }
    return true;
  }

  bool Leaf(size_t index, const Node& stored, ColumnMatch match) {
    const LeafColumn& leaf = layout.leaves()[index];
    match.index = file.ColumnIndex(stored);
    if (match.index < 0) return false;
    const parquet::ColumnDescriptor& column = *file.Column(match.index);
    match.def_levels.push_back(leaf.max_def);
    match.big_endian = column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
    if (leaf.physical != Physical::kBoolean && leaf.physical != Physical::kText) {
      match.width = match.big_endian ? column.type_length()
                                     : parquet::GetTypeByteSize(column.physical_type());
    }
    match.identical &=
        column.physical_type() == layout.descriptor().Column(index)->physical_type() &&
        (!match.big_endian || match.width == leaf.fixed_length);
    matches.push_back(std::move(match));
    return HoldsSameValues(leaf.type, column);
  }
};

}  // namespace

std::optional<std::vector<ColumnMatch>> MatchColumns(const FileLayout& layout,
                                                     const parquet::SchemaDescriptor& file) {
  Matcher matcher{layout, file};
  if (!matcher.Fields(layout.columns(), *file.group_node(), {}, 0)) return std::nullopt;
  return std::move(matcher.matches);
}

}  // namespace silt
