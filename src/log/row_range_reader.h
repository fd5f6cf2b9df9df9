#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "log/checkpoint_file.h"

namespace silt {

// Decodes the columns of a range of rows of any Parquet file, which Arrow's reader can do only for
// whole row groups. It borrows the file, and throws parquet::ParquetException.
class RowRangeReader {
 public:
  RowRangeReader(arrow::io::RandomAccessFile& input, const parquet::FileMetaData& footer,
                 RowRange range)
      : input_(input), footer_(footer), range_(range) {}

  // Integers narrower than 32 bits come back as int32, and INT96 as microseconds in UTC. A leaf of
  // a type that Delta lacks has the null type.
  std::shared_ptr<arrow::Array> Read(const parquet::arrow::SchemaField& field) const;

  // These two are for leaves outside any list.
  std::vector<int16_t> DefinitionLevels(const parquet::arrow::SchemaField& leaf) const;
  // Calls visit(offset in the range, text) for each string that is not null.
  void VisitStrings(const parquet::arrow::SchemaField& leaf,
                    const std::function<void(int64_t, std::string_view)>& visit) const;

 private:
  struct Levels;

  template <typename Physical>
  void Scan(int leaf, const auto& visit) const;
  template <typename Physical, typename Builder>
  std::shared_ptr<arrow::Array> Build(const parquet::arrow::SchemaField& leaf,
                                      const std::shared_ptr<arrow::DataType>& type, int16_t lowest,
                                      Levels* levels, const auto& convert) const;
  std::shared_ptr<arrow::Array> ReadLeaf(const parquet::arrow::SchemaField& leaf, int16_t lowest,
                                         Levels* levels) const;
  std::shared_ptr<arrow::Array> Assemble(const parquet::arrow::SchemaField& field, int16_t lowest,
                                         int16_t depth, Levels* levels) const;

  arrow::io::RandomAccessFile& input_;
  const parquet::FileMetaData& footer_;
  const RowRange range_;
};

}  // namespace silt
