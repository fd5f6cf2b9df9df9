#pragma once

#include <arrow/util/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "schema/type.h"

namespace parquet {
class SchemaDescriptor;
}

namespace silt {

struct ParquetOptions {
  arrow::Compression::type codec = arrow::Compression::SNAPPY;
  // Store columns under their physical names and field ids.
  bool column_mapping = false;
  // Whether the rows are new to the table. Then strings must be UTF-8, and a struct with a NOT
  // NULL field must not be NULL itself, as in Delta Spark.
  bool check_new_rows = false;
  bool truncate_nanoseconds = false;
};

// For a value of delta.parquet.compression.codec. Throws DELTA_UNSUPPORTED_COMPRESSION_CODEC.
arrow::Compression::type ParseCodec(std::string_view name);

// How a leaf's values are held in memory. A boolean is a byte, and kText a std::string_view.
enum class Physical : uint8_t { kBoolean, kInt32, kInt64, kInt128, kFloat, kDouble, kText };

size_t WidthOf(Physical physical);

// One column chunk's worth of a schema: a primitive at the end of a path of structs, arrays and
// maps.
struct LeafColumn {
  Type type;
  Physical physical;
  int fixed_length = 0;  // Bytes that a kInt128 takes in the file.
  uint8_t max_def = 0;
  uint8_t max_rep = 0;

  // Statistics describe the leaf itself or, if there is one, the outermost array, map or variant
  // around it. These are that column's logical and stored names.
  ColumnPath path;
  ColumnPath stored_path;
  bool in_collection = false;
  // Below this definition level that column is NULL. Only its first leaf counts such rows.
  uint8_t present_def = 0;
  bool counts_null_rows = true;
};

// A field of the schema, at any depth.
struct LayoutNode {
  enum class Kind : uint8_t { kLeaf, kStruct, kArray, kMap };

  Kind kind = Kind::kStruct;
  std::string display_name;
  std::string stored_name;
  int field_id = -1;
  bool optional = false;
  bool refuses_null = false;
  size_t position = 0;  // Among its siblings, counting those that are not stored.
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  std::vector<LayoutNode> children;
};

// How rows of a schema are stored in Parquet. Immutable.
class FileLayout {
 public:
  // The fields at the positions in `omitted` are not stored. Throws DELTA_CANNOT_WRITE_EMPTY_SCHEMA
  // or DELTA_UNSUPPORTED_DATA_TYPES where a type cannot be stored.
  explicit FileLayout(const Schema& schema, const ParquetOptions& options = {},
                      const std::vector<size_t>& omitted = {});

  const ParquetOptions& options() const { return options_; }
  const std::vector<LayoutNode>& columns() const { return columns_; }
  const std::vector<LeafColumn>& leaves() const { return leaves_; }
  std::vector<size_t> AllLeaves() const;
  const parquet::SchemaDescriptor& descriptor() const { return *descriptor_; }

 private:
  ParquetOptions options_;
  std::vector<LayoutNode> columns_;
  std::vector<LeafColumn> leaves_;
  std::shared_ptr<parquet::SchemaDescriptor> descriptor_;
};

}  // namespace silt
