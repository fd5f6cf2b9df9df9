#pragma once

#include <optional>
#include <vector>

#include "parquet/file_layout.h"

namespace silt {

// Where a layout's leaf is in some file, and how its levels and values differ there.
struct ColumnMatch {
  static constexpr uint8_t kForbiddenNull = 0xFF;

  int index = 0;
  // The layout's definition level for each of the file's.
  std::vector<uint8_t> def_levels;
  // Bytes per value, and whether they are a big-endian decimal. 0 for booleans and strings.
  int width = 0;
  bool big_endian = false;
  // Whether its pages mean the same under the layout.
  bool identical = true;
};

// One match per leaf, or nothing unless the file holds every leaf, in the standard structure, with
// values that are the same numbers and bytes.
std::optional<std::vector<ColumnMatch>> MatchColumns(const FileLayout& layout,
                                                     const parquet::SchemaDescriptor& file);

}  // namespace silt
