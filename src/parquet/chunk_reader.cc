#include "parquet/chunk_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

namespace silt {

Buffers LoadChunks(const SourceRowGroup& group, std::span<const size_t> leaves) {
  constexpr int64_t kLargestGap = 4096;
  const auto file = group.source->open();
  Buffers buffers;
  for (size_t first = 0, last = 0; first < leaves.size(); first = last) {
    const int64_t start = group.chunks[leaves[first]].offset;
    int64_t end = start;
    for (; last < leaves.size(); ++last) {
      const SourceChunk& chunk = group.chunks[leaves[last]];
      if (chunk.offset < end || chunk.offset > end + kLargestGap) break;
      end = chunk.offset + chunk.size;
    }
    const auto bytes = Unwrap(file->ReadAt(start, end - start));
    if (bytes->size() < end - start) throw group.source->Corrupt("it is cut short");
    for (const size_t leaf : leaves.subspan(first, last - first)) {
      buffers.push_back(
          arrow::SliceBuffer(bytes, group.chunks[leaf].offset - start, group.chunks[leaf].size));
    }
  }
  return buffers;
}

std::optional<EncodedChunk> AsEncoded(const std::shared_ptr<arrow::Buffer>& bytes, bool whole) {
  EncodedChunk chunk{.pieces = {bytes}, .size = bytes->size()};
  for (std::span<const uint8_t> rest = bytes->span_as<uint8_t>(); !rest.empty();) {
    const Page page = TakePage(rest);
    CheckCrc(page);
    if (page.kind == PageKind::kDictionary && chunk.uncompressed_size == 0) {
      chunk.dictionary_size = page.header_size + page.body.size();
    } else if ((page.kind == PageKind::kData || (whole && page.kind == PageKind::kDataV2)) &&
               page.encoding != PageEncoding::kRle) {
      ++(page.encoding == PageEncoding::kPlain ? chunk.plain_pages : chunk.indexed_pages);
      chunk.levels += page.count;
    } else {
      return std::nullopt;
    }
    chunk.uncompressed_size += page.header_size + page.uncompressed_size;
  }
  return chunk;
}

bool HasLargePlainPages(const EncodedChunk& chunk) {
  // Smaller pages compress badly and slow readers down.
  constexpr int64_t kMinCopiedPageSize = 16 << 10;
  return chunk.dictionary_size == 0 && chunk.indexed_pages == 0 &&
         chunk.uncompressed_size >= kMinCopiedPageSize * chunk.plain_pages;
}

ChunkReader::ChunkReader(const FileLayout& layout, const SourceRowGroup& group, size_t leaf)
    : column_(layout.leaves()[leaf]),
      bytes_(LoadChunks(group, {&leaf, 1})[0]),
      may_copy_(group.source->columns[leaf].identical &&
                group.chunks[leaf].codec == layout.options().codec),
      block_rows_(
          BlockRows(std::max<int64_t>(1, group.uncompressed_size / group.rows), kCachedBlockRows)),
      decoder_(column_),
      rows_left_(group.rows) {
  decoder_.Start(group.source->columns[leaf], group.chunks[leaf].codec, bytes_->span_as<uint8_t>());
}

size_t ChunkReader::StartPage() {
  if (rows_left_ == 0) {
    decoder_.CheckEnd();
    return 0;
  }
  page_ = column_.max_rep == 0 ? decoder_.PeekPage() : std::nullopt;
  page_rows_ = page_ ? page_->count : rows_left_;
  if (page_rows_ > rows_left_) throw CorruptPage{"a column has too many rows"};
  rows_left_ -= page_rows_;
  return page_rows_;
}

bool ChunkReader::SkipPage() {
  if (page_) decoder_.SkipPage();
  return page_.has_value();
}

std::optional<EncodedChunk> ChunkReader::CopyPage() {
  if (!page_ || !may_copy_ || page_->encoding != PageEncoding::kPlain) return std::nullopt;
  const uint8_t* start = page_->body.data() - page_->header_size;
  std::optional<EncodedChunk> copy = AsEncoded(
      arrow::SliceBuffer(bytes_, start - bytes_->data(), page_->header_size + page_->body.size()),
      /*whole=*/false);
  if (!copy || !HasLargePlainPages(*copy)) return std::nullopt;
  DecodePage([&](const LeafSlice& block) {
    copy->summary.AddValues(column_, block);
    copy->summary.AddNulls(column_, block);
  });
  return copy;
}

void ChunkReader::DecodePage(const std::function<void(const LeafSlice&)>& consume) {
  for (size_t done = 0; done < page_rows_; done += block_rows_)
    consume(decoder_.Read(std::min(block_rows_, page_rows_ - done)));
}

}  // namespace silt
