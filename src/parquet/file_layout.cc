#include "parquet/file_layout.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <parquet/schema.h>

#include <algorithm>
#include <numeric>

#include "base/decimal.h"
#include "base/text.h"
#include "schema/column_mapping.h"
#include "silt/error.h"

namespace silt {
namespace {

using Kind = LayoutNode::Kind;
using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;

constexpr int kMaxDefinitionLevel = 200;

Physical PhysicalOf(const Type& type) {
  using enum TypeKind;
  switch (type.kind()) {
    case kBoolean:
      return Physical::kBoolean;
    case kByte:
    case kShort:
    case kInteger:
    case kDate:
      return Physical::kInt32;
    case kLong:
    case kTimestamp:
    case kTimestampNtz:
      return Physical::kInt64;
    case kFloat:
      return Physical::kFloat;
    case kDouble:
      return Physical::kDouble;
    case kDecimal:
      if (type.precision() <= 9) return Physical::kInt32;
      return type.precision() <= kDigitsInLong ? Physical::kInt64 : Physical::kInt128;
    default:
      return Physical::kText;
  }
}

parquet::Type::type StoredType(Physical physical) {
  using Stored = parquet::Type;
  constexpr Stored::type kTypes[] = {
      Stored::BOOLEAN, Stored::INT32,  Stored::INT64,     Stored::FIXED_LEN_BYTE_ARRAY,
      Stored::FLOAT,   Stored::DOUBLE, Stored::BYTE_ARRAY};
  return kTypes[static_cast<int>(physical)];
}

std::shared_ptr<const LogicalType> Annotation(const Type& type) {
  using enum TypeKind;
  switch (type.kind()) {
    case kByte:
      return LogicalType::Int(8, true);
    case kShort:
      return LogicalType::Int(16, true);
    case kDate:
      return LogicalType::Date();
    case kDecimal:
      return LogicalType::Decimal(type.precision(), type.scale());
    case kString:
      return LogicalType::String();
    case kTimestamp:
    case kTimestampNtz:
      return LogicalType::Timestamp(type.is(kTimestamp), LogicalType::TimeUnit::MICROS);
    default:
      return LogicalType::None();
  }
}

Schema ChildrenOf(const Type& type) {
  if (type.is(TypeKind::kVariant)) {
    return {{"metadata", TypeKind::kBinary, false}, {"value", TypeKind::kBinary, false}};
  }
  Schema children = type.fields();
  if (type.is(TypeKind::kMap)) children[0].nullable = false;
  return children;
}

Error Unstorable(const std::string& column, std::string_view why) {
  return Error("DELTA_UNSUPPORTED_DATA_TYPES",
               fmt::format("Column {} cannot be stored: {}.", column, why),
               "Cast it to another type.");
}

class LayoutBuilder {
 public:
  LayoutBuilder(const ParquetOptions& options, std::vector<LeafColumn>& leaves)
      : options_(options), leaves_(leaves) {}

  // `above` holds the levels and paths of the parent.
  std::vector<LayoutNode> Fields(const Schema& fields, const LeafColumn& above,
                                 const std::string& prefix, bool are_struct_fields = true) {
    std::vector<LayoutNode> nodes;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].type.is(TypeKind::kVoid)) continue;
      nodes.push_back(Node(fields[i], above, prefix + QuoteIdentifierIfNeeded(fields[i].name),
                           are_struct_fields));
      nodes.back().position = i;
    }
    return nodes;
  }

 private:
  LayoutNode Node(const Field& field, LeafColumn leaf, std::string display_name,
                  bool is_struct_field) {
    LayoutNode node{.display_name = std::move(display_name),
                    .stored_name = field.name,
                    .optional = field.nullable,
                    .refuses_null = !field.nullable,
                    .first_leaf = leaves_.size()};
    if (options_.column_mapping && is_struct_field) {
      node.stored_name = PhysicalName(field, ColumnMappingMode::kName);
      node.field_id = static_cast<int>(FieldId(field).value_or(-1));
    }
    leaf.max_def += node.optional;
    if (leaf.max_def > kMaxDefinitionLevel)
      throw Unstorable(node.display_name, "it is nested too deeply");
    if (!leaf.in_collection) {
      leaf.path.push_back(field.name);
      leaf.stored_path.push_back(node.stored_name);
      leaf.present_def = leaf.max_def;
    }
    if (field.type.is_nested() || field.type.is(TypeKind::kVariant)) {
      AddChildren(field.type, std::move(leaf), node);
    } else {
      AddLeaf(field.type, std::move(leaf), node);
    }
    node.end_leaf = leaves_.size();
    return node;
  }

  void AddLeaf(const Type& type, LeafColumn leaf, LayoutNode& node) {
    if (type.is_interval()) throw Unstorable(node.display_name, "Delta has no interval type");
    node.kind = Kind::kLeaf;
    leaf.type = type;
    leaf.physical = PhysicalOf(type);
    if (leaf.physical == Physical::kInt128)
      leaf.fixed_length = arrow::DecimalType::DecimalSize(type.precision());
    leaf.counts_null_rows = leaves_.empty() || leaves_.back().path != leaf.path;
    leaves_.push_back(std::move(leaf));
  }

  void AddChildren(const Type& type, LeafColumn leaf, LayoutNode& node) {
    if (type.is(TypeKind::kArray) || type.is(TypeKind::kMap)) {
      node.kind = type.is(TypeKind::kArray) ? Kind::kArray : Kind::kMap;
      ++leaf.max_def;
      ++leaf.max_rep;
      if (type.Contains(TypeKind::kVoid))
        throw Unstorable(node.display_name, "its elements hold VOID");
    }
    leaf.in_collection |= !type.is(TypeKind::kStruct);
    node.children =
        Fields(ChildrenOf(type), leaf, node.display_name + ".", type.is(TypeKind::kStruct));
    if (node.children.empty())
      throw Unstorable(node.display_name, "it has no fields but VOID ones");
    if (options_.check_new_rows && !leaf.in_collection) {
      node.refuses_null |= std::ranges::any_of(node.children, &LayoutNode::refuses_null);
    }
  }

  const ParquetOptions& options_;
  std::vector<LeafColumn>& leaves_;
};

NodeVector ToParquet(const std::vector<LayoutNode>& nodes, const std::vector<LeafColumn>& leaves);

NodePtr ToParquet(const LayoutNode& node, const std::vector<LeafColumn>& leaves) {
  const auto repetition = node.optional ? Repetition::OPTIONAL : Repetition::REQUIRED;
  if (node.kind == Kind::kLeaf) {
    const LeafColumn& leaf = leaves[node.first_leaf];
    return parquet::schema::PrimitiveNode::Make(
        node.stored_name, repetition, Annotation(leaf.type), StoredType(leaf.physical),
        leaf.fixed_length > 0 ? leaf.fixed_length : -1, node.field_id);
  }
  const NodeVector children = ToParquet(node.children, leaves);
  if (node.kind == Kind::kStruct) {
    return GroupNode::Make(node.stored_name, repetition, children, nullptr, node.field_id);
  }
  const bool array = node.kind == Kind::kArray;
  return GroupNode::Make(
      node.stored_name, repetition,
      {GroupNode::Make(array ? "list" : "key_value", Repetition::REPEATED, children)},
      array ? LogicalType::List() : LogicalType::Map(), node.field_id);
}

NodeVector ToParquet(const std::vector<LayoutNode>& nodes, const std::vector<LeafColumn>& leaves) {
  NodeVector converted;
  for (const LayoutNode& node : nodes) converted.push_back(ToParquet(node, leaves));
  return converted;
}

}  // namespace

arrow::Compression::type ParseCodec(std::string_view name) {
  const std::string codec = ToLower(name);
  if (codec == "snappy") return arrow::Compression::SNAPPY;
  if (codec == "zstd") return arrow::Compression::ZSTD;
  if (codec == "gzip") return arrow::Compression::GZIP;
  if (codec == "none" || codec == "uncompressed") return arrow::Compression::UNCOMPRESSED;
  // Parquet deprecates its older, Hadoop-framed LZ4, which many readers lack.
  if (codec == "lz4" || codec == "lz4_raw") return arrow::Compression::LZ4;
  throw Error("DELTA_UNSUPPORTED_COMPRESSION_CODEC",
              fmt::format("There is no Parquet codec '{}'.", name),
              "Use snappy, zstd, gzip, lz4, lz4_raw or uncompressed.");
}

size_t WidthOf(Physical physical) {
  constexpr size_t kWidths[] = {1, 4, 8, 16, 4, 8, sizeof(std::string_view)};
  return kWidths[static_cast<int>(physical)];
}

FileLayout::FileLayout(const Schema& schema, const ParquetOptions& options,
                       const std::vector<size_t>& omitted)
    : options_(options), descriptor_(std::make_shared<parquet::SchemaDescriptor>()) {
  Schema stored = schema;
  for (const size_t position : omitted) stored[position].type = TypeKind::kVoid;
  columns_ = LayoutBuilder(options_, leaves_).Fields(stored, {}, "");
  if (columns_.empty()) {
    throw Error("DELTA_CANNOT_WRITE_EMPTY_SCHEMA", "The data has no column that a file can store.",
                "A table needs a column that is neither a partition column nor VOID.");
  }
  descriptor_->Init(GroupNode::Make("schema", Repetition::REQUIRED, ToParquet(columns_, leaves_)));
}

std::vector<size_t> FileLayout::AllLeaves() const {
  std::vector<size_t> indices(leaves_.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace silt
