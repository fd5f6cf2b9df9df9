#include "parquet/transcode.h"

#include <arrow/buffer.h>

#include "base/text.h"
#include "parquet/chunk_reader.h"
#include "parquet/dictionary.h"

namespace silt {
namespace {

constexpr int64_t kDecodeRows = 4096;

// Builds one column of a merged row group.
class ColumnMerger {
 public:
  ColumnMerger(const FileLayout& layout, size_t leaf, bool single_input, CopyCheck check)
      : leaf_(leaf),
        column_(layout.leaves()[leaf]),
        codec_(layout.options().codec),
        single_input_(single_input),
        check_(check),
        decoder_(column_),
        encoder_(column_, layout.options()) {}

  void Add(const SourceRowGroup& input, const std::shared_ptr<arrow::Buffer>& bytes) {
    const SourceChunk& stored = input.chunks[leaf_];
    const ColumnMatch& match = input.source->columns[leaf_];
    decoder_.Start(match, stored.codec, bytes->span_as<uint8_t>());
    std::optional<EncodedChunk> copy;
    if (match.identical && stored.codec == codec_) copy = AsEncoded(bytes, single_input_);
    if (!copy || !(single_input_ || HasLargePlainPages(*copy)))
      return Encode(input.rows, /*all_indexed=*/copy && copy->plain_pages == 0);
    if (column_.max_rep == 0 && copy->levels != input.rows)
      throw CorruptPage{"a column has the wrong number of rows"};
    if (check_ == CopyCheck::kDecode) {
      const bool sound = HasSoundValues(input.rows, /*all_indexed=*/copy->plain_pages == 0);
      decoder_.Start(match, stored.codec, bytes->span_as<uint8_t>());
      // The encoder says what is wrong with them.
      if (!sound) return Encode(input.rows, /*all_indexed=*/false);
    }
    copy->summary = stored.summary ? *stored.summary : Summarize(input.rows);
    if (single_input_) {
      whole_ = std::move(copy);
    } else {
      encoder_.AppendPlainPages(*std::move(copy));
    }
  }

  EncodedChunk Finish() && { return whole_ ? *std::move(whole_) : std::move(encoder_).Finish(); }

 private:
  void Decode(int64_t rows, auto consume) {
    for (; rows > 0; rows -= kDecodeRows) consume(decoder_.Read(std::min(rows, kDecodeRows)));
    decoder_.CheckEnd();
  }

  void Encode(int64_t rows, bool all_indexed) {
    // Indices are mapped to the new dictionary's, if that saves most look-ups.
    const size_t most = all_indexed ? std::min<size_t>(encoder_.IndexRoom(), rows / 4) : 0;
    if (const auto texts = most > 0 ? decoder_.SwitchToIndices(most) : std::nullopt) {
      ForeignDictionary foreign(*texts);
      return Decode(rows, [&](const LeafSlice& slice) { encoder_.AppendIndices(slice, foreign); });
    }
    Decode(rows, [&](const LeafSlice& slice) { encoder_.Append(slice); });
  }

  bool HasSoundValues(int64_t rows, bool all_indexed) {
    const bool is_string = column_.type.is(TypeKind::kString);
    const auto dictionary =
        is_string && all_indexed ? decoder_.SwitchToIndices(SIZE_MAX) : std::nullopt;
    bool sound = !dictionary || std::ranges::all_of(*dictionary, IsValidUtf8);
    Decode(rows, [&](const LeafSlice& slice) {
      if (is_string && !dictionary)
        sound &= std::ranges::all_of(slice.As<std::string_view>(), IsValidUtf8);
    });
    return sound;
  }

  ColumnSummary Summarize(int64_t rows) {
    ColumnSummary summary;
    Decode(rows, [&](const LeafSlice& slice) {
      summary.AddValues(column_, slice);
      summary.AddNulls(column_, slice);
    });
    summary.Shorten(column_);
    return summary;
  }

  const size_t leaf_;
  const LeafColumn& column_;
  const arrow::Compression::type codec_;
  const bool single_input_;
  const CopyCheck check_;
  ColumnDecoder decoder_;
  ColumnEncoder encoder_;
  std::optional<EncodedChunk> whole_;
};

}  // namespace

EncodedRowGroup MergeRowGroups(const FileLayout& layout, std::span<const SourceRowGroup> inputs,
                               CopyCheck check) {
  EncodedRowGroup merged{.chunks = MergeChunks(layout, inputs, layout.AllLeaves(), check)};
  for (const SourceRowGroup& input : inputs) {
    merged.rows += input.rows;
    merged.value_bytes += input.uncompressed_size;
  }
  return merged;
}

std::vector<EncodedChunk> MergeChunks(const FileLayout& layout,
                                      std::span<const SourceRowGroup> inputs,
                                      std::span<const size_t> leaves, CopyCheck check) {
  std::vector<Buffers> bytes;
  for (const SourceRowGroup& input : inputs) bytes.push_back(LoadChunks(input, leaves));
  // Column by column, so that one dictionary at a time fills the cache.
  std::vector<EncodedChunk> chunks;
  for (const size_t leaf : leaves) {
    ColumnMerger merger(layout, leaf, inputs.size() == 1, check);
    for (size_t i = 0; i < inputs.size(); ++i)
      NamingDamage(inputs[i], [&] { merger.Add(inputs[i], bytes[i][chunks.size()]); });
    chunks.push_back(std::move(merger).Finish());
  }
  return chunks;
}

bool DecodeIndices(
    const FileLayout& layout, const SourceRowGroup& input, size_t leaf,
    const std::function<void(std::span<const std::string_view>, const LeafSlice&)>& consume) {
  const LeafColumn& column = layout.leaves()[leaf];
  const SourceChunk& stored = input.chunks[leaf];
  // A chunk of more bytes than this has long indices, or PLAIN pages.
  if (column.physical != Physical::kText || stored.size > 2 * input.rows) return false;
  const Buffers bytes = LoadChunks(input, {&leaf, 1});
  bool decoded = false;
  NamingDamage(input, [&] {
    const std::optional<EncodedChunk> pages = AsEncoded(bytes[0], /*whole=*/true);
    if (!pages || pages->plain_pages > 0) return;
    ColumnDecoder decoder(column);
    decoder.Start(input.source->columns[leaf], stored.codec, bytes[0]->span_as<uint8_t>());
    const auto dictionary = decoder.SwitchToIndices(input.rows / 4);
    if (!dictionary) return;
    for (int64_t rows = input.rows; rows > 0; rows -= kCachedBlockRows)
      consume(*dictionary, decoder.Read(std::min(rows, kCachedBlockRows)));
    decoder.CheckEnd();
    decoded = true;
  });
  return decoded;
}

void DecodeRowGroup(const FileLayout& layout, const SourceRowGroup& input,
                    std::span<const size_t> leaves, int64_t block_rows,
                    const std::function<void(LeafBlock&)>& consume) {
  const Buffers bytes = LoadChunks(input, leaves);
  std::vector<ColumnDecoder> decoders;
  decoders.reserve(leaves.size());
  for (const size_t leaf : leaves) {
    const auto chunk = bytes[decoders.size()]->span_as<uint8_t>();
    decoders.emplace_back(layout.leaves()[leaf])
        .Start(input.source->columns[leaf], input.chunks[leaf].codec, chunk);
  }
  LeafBlock block(leaves.size());
  block_rows = BlockRows(std::max<int64_t>(1, input.uncompressed_size / input.rows), block_rows);
  NamingDamage(input, [&] {
    for (int64_t rows = input.rows; rows > 0; rows -= block_rows) {
      for (size_t i = 0; i < block.size(); ++i)
        block[i] = decoders[i].Read(std::min(rows, block_rows));
      consume(block);
    }
    for (ColumnDecoder& decoder : decoders) decoder.CheckEnd();
  });
}

}  // namespace silt
