#include "parquet/row_group.h"

namespace silt {

int64_t EncodedRowGroup::size() const {
  int64_t size = 0;
  for (const EncodedChunk& chunk : chunks) size += chunk.size;
  return size;
}

RowGroupEncoder::RowGroupEncoder(const FileLayout& layout) : layout_(layout) {
  columns_.reserve(layout.leaves().size());
  for (const LeafColumn& leaf : layout.leaves()) columns_.emplace_back(leaf, layout.options());
}

void RowGroupEncoder::Take(LeafBlock& block, size_t rows) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    group_.value_bytes += columns_[i].Append(TakeRows(layout_.leaves()[i], block[i], rows));
  }
  group_.rows += rows;
}

int64_t RowGroupEncoder::encoded_size() const {
  int64_t size = 0;
  for (const ColumnEncoder& column : columns_) size += column.encoded_size();
  return size;
}

int64_t RowGroupEncoder::memory() const {
  int64_t memory = 0;
  for (const ColumnEncoder& column : columns_) memory += column.memory();
  return memory;
}

EncodedRowGroup RowGroupEncoder::Finish() && {
  for (ColumnEncoder& column : columns_) group_.chunks.push_back(std::move(column).Finish());
  return std::move(group_);
}

}  // namespace silt
