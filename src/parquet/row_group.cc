#include "parquet/row_group.h"

#include <arrow/record_batch.h>

#include "base/thread_pool.h"
#include "parquet/shredder.h"

namespace silt {

SizeLimits SizeLimits::ForRowGroups() const {
  const int64_t groups_per_file = (rows - 1) / kRowGroupRows + 1;
  // Sizes are known only after the fact, so a file is made of several groups that each overshoot.
  return {rows == kNone ? kRowGroupRows : rows / groups_per_file,
          std::min(kRowGroupBytes, bytes / 4), value_bytes / 4};
}

int64_t EncodedRowGroup::size() const {
  int64_t size = 0;
  for (const EncodedChunk& chunk : chunks) size += chunk.size;
  return size;
}

RowGroupEncoder::RowGroupEncoder(const FileLayout& layout, const SizeLimits& limits)
    : layout_(layout), limits_(limits) {
  columns_.reserve(layout.leaves().size());
  for (const LeafColumn& leaf : layout.leaves()) columns_.emplace_back(leaf, layout.options());
}

size_t RowGroupEncoder::Take(LeafBlock& block, size_t rows) {
  rows = std::min<size_t>(rows, limits_.rows - group_.rows);
  for (size_t i = 0; i < columns_.size(); ++i) {
    group_.value_bytes += columns_[i].Append(TakeRows(layout_.leaves()[i], block[i], rows));
  }
  group_.rows += rows;
  return rows;
}

bool RowGroupEncoder::full() const {
  int64_t size = 0;
  for (const ColumnEncoder& column : columns_) size += column.encoded_size();
  return !limits_.Allow(group_.rows + 1, size, group_.value_bytes);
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

void RowGroupCutter::Append(LeafBlock block) {
  while (block[0].rows > 0) {
    if (!encoder_) encoder_.emplace(layout_, limits_);
    encoder_->Take(block, block[0].rows);
    if (encoder_->full()) Flush();
  }
}

void RowGroupCutter::Flush() {
  if (encoder_) consume_(std::move(*encoder_).Finish());
  encoder_.reset();
}

std::vector<EncodedRowGroup> EncodeBatches(const FileLayout& layout, const SizeLimits& limits,
                                           const arrow::RecordBatchVector& batches) {
  std::vector<EncodedRowGroup> groups;
  Shredder shredder(layout);
  RowGroupCutter cutter(layout, limits,
                        [&](EncodedRowGroup group) { groups.push_back(std::move(group)); });
  for (const auto& batch : batches) {
    shredder.ForEachBlock(*batch, kCachedBlockRows,
                          [&](const LeafBlock& block, int64_t) { cutter.Append(block); });
  }
  cutter.Flush();
  return groups;
}

EncodedRowGroup EncodeByColumn(const FileLayout& layout, const arrow::RecordBatchVector& batches,
                               ThreadPool& pool) {
  EncodedRowGroup group{.chunks = std::vector<EncodedChunk>(layout.leaves().size())};
  for (const auto& batch : batches) group.rows += batch->num_rows();
  Shredder shredder(layout);
  // Strings take longest, so they go first and the threads finish together.
  std::vector<size_t> leaves = layout.AllLeaves();
  std::ranges::stable_partition(
      leaves, [&](size_t leaf) { return layout.leaves()[leaf].physical == Physical::kText; });
  std::atomic<int64_t> value_bytes = 0;
  pool.ParallelFor(leaves.size(), [&](size_t i) {
    ColumnEncoder encoder(layout.leaves()[leaves[i]], layout.options());
    for (const auto& batch : batches) {
      for (int64_t offset = 0; offset < batch->num_rows(); offset += kCachedBlockRows) {
        const int64_t rows = std::min(kCachedBlockRows, batch->num_rows() - offset);
        value_bytes +=
            encoder.Append(shredder.ShredLeaf(batch->column_data(), leaves[i], offset, rows));
      }
    }
    group.chunks[leaves[i]] = std::move(encoder).Finish();
  });
  group.value_bytes = value_bytes;
  return group;
}

}  // namespace silt
