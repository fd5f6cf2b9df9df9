#pragma once

#include <functional>
#include <optional>

#include "parquet/column_decoder.h"
#include "parquet/column_encoder.h"
#include "parquet/parquet_source.h"

// Stored column chunks, as bytes and as pages. Damage throws CorruptPage.
namespace silt {

using Buffers = std::vector<std::shared_ptr<arrow::Buffer>>;

// The chosen chunks' bytes, with one read for each run of neighbours.
Buffers LoadChunks(const SourceRowGroup& group, std::span<const size_t> leaves);

void NamingDamage(const SourceRowGroup& group, auto action) {
  try {
    action();
  } catch (const CorruptPage& damage) {
    throw group.source->Corrupt(damage.reason);
  }
}

// Pages as they are stored, still without their summary. Nothing if any is of another kind than
// Silt's, but for V2 pages in a chunk that stays `whole`.
std::optional<EncodedChunk> AsEncoded(const std::shared_ptr<arrow::Buffer>& bytes, bool whole);

// Whether they are worth copying into another chunk.
bool HasLargePlainPages(const EncodedChunk& chunk);

// Goes through one chunk page by page. Inside an array or a map, where a row may span pages, the
// whole chunk counts as one page that can only be decoded.
class ChunkReader {
 public:
  ChunkReader(const FileLayout& layout, const SourceRowGroup& group, size_t leaf);

  // The rows of the next page, or 0 at the end. One of the three below must then take it.
  size_t StartPage();

  // These two return nothing, and leave the page, if they cannot take it.
  bool SkipPage();
  std::optional<EncodedChunk> CopyPage();
  void DecodePage(const std::function<void(const LeafSlice&)>& consume);

 private:
  const LeafColumn& column_;
  const std::shared_ptr<arrow::Buffer> bytes_;
  const bool may_copy_;
  const size_t block_rows_;
  ColumnDecoder decoder_;
  size_t rows_left_;
  size_t page_rows_ = 0;
  std::optional<Page> page_;
};

}  // namespace silt
