#include "parquet/column_decoder.h"

#include <bit>

#include "parquet/hot_loop.h"
#include "parquet/hybrid_rle.h"
#include "parquet/shredder.h"
#include "parquet/value_encoder.h"

namespace silt {
namespace {

using ByteSpan = std::span<const uint8_t>;

void Require(bool condition, std::string_view reason = "a page is malformed") {
  if (!condition) throw CorruptPage{reason};
}

ByteSpan TakeBytes(ByteSpan& bytes, size_t size) {
  Require(size <= bytes.size());
  const ByteSpan head = bytes.first(size);
  bytes = bytes.subspan(size);
  return head;
}

ByteSpan TakeSized(ByteSpan& bytes) {
  return TakeBytes(bytes, Load<uint32_t>(TakeBytes(bytes, sizeof(uint32_t)).data()));
}

template <typename T>
SILT_HOT_LOOP T Largest(const T* values, size_t count) {
  T largest = 0;
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, values[i]);
  return largest;
}

void DecodeLevels(ByteSpan encoded, uint8_t max, size_t count, uint8_t* out) {
  Require(DecodeHybrid(encoded, std::bit_width(max), count, out) &&
          SILT_RUN_HOT(Largest(out, count)) <= max);
}

void ReadTexts(ByteSpan encoded, size_t count, std::string_view* out) {
  const uint8_t* at = encoded.data();
  const uint8_t* const end = at + encoded.size();
  for (size_t i = 0; i < count; ++i) {
    // The page is padded, so the length can be read before it is known to be there.
    const size_t size = Load<uint32_t>(at);
    Require(sizeof(uint32_t) + size <= static_cast<size_t>(end - at));
    out[i] = {reinterpret_cast<const char*>(at) + sizeof(uint32_t), size};
    at += sizeof(uint32_t) + size;
  }
}

}  // namespace

ColumnDecoder::ColumnDecoder(const LeafColumn& column) : column_(column), index_column_(column) {
  index_column_.physical = Physical::kInt32;
}

void ColumnDecoder::Start(const ColumnMatch& match, arrow::Compression::type codec,
                          ByteSpan chunk) {
  match_ = &match;
  codec_ = codec;
  chunk_ = chunk;
  dictionary_.Clear();
  unread_ = {};
  DropConsumed();
  as_indices_ = false;
}

std::optional<std::span<const std::string_view>> ColumnDecoder::SwitchToIndices(size_t most) {
  const Page first = ReadPageHeader(chunk_);
  if (first.kind != PageKind::kDictionary || first.count > most) return std::nullopt;
  ReadPage();
  as_indices_ = true;
  return std::span(reinterpret_cast<const std::string_view*>(dictionary_.data()), first.count);
}

LeafSlice ColumnDecoder::Read(size_t rows) {
  // Another writer's row may go on in the next page, so only the next row's start ends it.
  const size_t wanted = rows + (column_.max_rep > 0);
  if (unread_.rows < wanted) {
    DropConsumed();
    while (unread_.rows < wanted && !chunk_.empty()) ReadPage();
    const bool dense = column_.max_rep == 0 && unread_.values == unread_.levels;
    unread_.def = dense ? nullptr : decoded_.def.data();
    unread_.rep = decoded_.rep.data();
    unread_.data = decoded_.data.Resize(decoded_.data.size());
  }
  Require(unread_.rows >= rows, "a column has too few rows");
  Require(!unread_.rep || unread_.rep[0] == 0);
  return TakeRows(output(), unread_, rows);
}

std::optional<Page> ColumnDecoder::PeekPage() {
  for (; !chunk_.empty(); ReadPage()) {
    ByteSpan rest = chunk_;
    const Page page = TakePage(rest);
    if ((page.kind == PageKind::kData || page.kind == PageKind::kDataV2) && page.count > 0)
      return page;
  }
  return std::nullopt;
}

void ColumnDecoder::CheckEnd() {
  while (unread_.levels == 0 && !chunk_.empty()) ReadPage();
  Require(unread_.levels == 0, "a column has too many rows");
}

void ColumnDecoder::DropConsumed() {
  const size_t width = WidthOf(output().physical);
  const size_t values = decoded_.data.size() / width - unread_.values;
  decoded_.data.DropFront(values * width);
  decoded_.def.DropFront(decoded_.def.size() - unread_.levels);
  if (column_.max_rep > 0) decoded_.rep.DropFront(decoded_.rep.size() - unread_.levels);
  std::erase_if(text_pages_, [&](const auto& page) { return page.second <= values; });
  for (auto& [page, end] : text_pages_) end -= values;
}

void ColumnDecoder::ReadPage() {
  const Page page = TakePage(chunk_);
  if (page.kind == PageKind::kDictionary) {
    Require(dictionary_.empty());
    DecompressPage(page, codec_, dictionary_page_);
    ReadPlain(dictionary_page_, page.count, dictionary_);
  } else if (page.kind == PageKind::kData || page.kind == PageKind::kDataV2) {
    DecompressPage(page, codec_, page_);
    ReadDataPage(page, page_);
    if (column_.physical == Physical::kText && page.encoding == PageEncoding::kPlain) {
      text_pages_.emplace_back(std::move(page_), decoded_.data.size() / sizeof(std::string_view));
    }
  }
}

void ColumnDecoder::ReadDataPage(const Page& page, ByteSpan body) {
  const auto take_levels = [&](bool present, PageEncoding encoding, size_t v2_size) {
    if (page.kind == PageKind::kDataV2) return TakeBytes(body, v2_size);
    Require(!present || encoding == PageEncoding::kRle,
            "a page has levels in an obsolete encoding");
    return present ? TakeSized(body) : ByteSpan();
  };
  const ByteSpan repetitions = take_levels(column_.max_rep > 0, page.rep_encoding, page.rep_size);
  const ByteSpan definitions =
      take_levels(match_->def_levels.size() > 1, page.def_encoding, page.def_size);
  const size_t levels = page.count;
  if (column_.max_rep > 0) {
    uint8_t* rep = decoded_.rep.Extend(levels);
    DecodeLevels(repetitions, column_.max_rep, levels, rep);
    unread_.rows += CountEqual(rep, levels, 0);
  } else {
    unread_.rows += levels;
  }
  const size_t values = ReadDefinitions(definitions, levels);
  unread_.levels += levels;
  unread_.values += values;
  if (values == 0) return;

  if (page.encoding == PageEncoding::kPlain) return ReadPlain(body, values, decoded_.data);
  if (page.encoding == PageEncoding::kRle && column_.physical == Physical::kBoolean) {
    return DecodeLevels(TakeSized(body), 1, values, decoded_.data.Extend(values));
  }
  Require(page.encoding == PageEncoding::kRleDictionary ||
          page.encoding == PageEncoding::kPlainDictionary);
  ReadIndexed(body, values);
}

size_t ColumnDecoder::ReadDefinitions(ByteSpan encoded, size_t count) {
  uint8_t* def = decoded_.def.Extend(count);
  const std::vector<uint8_t>& ours = match_->def_levels;
  if (ours.size() == 1) {
    std::fill_n(def, count, column_.max_def);
    return count;
  }
  DecodeLevels(encoded, ours.size() - 1, count, def);
  const size_t values = CountEqual(def, count, ours.size() - 1);
  if (match_->identical) return values;
  if (values == count) {
    std::fill_n(def, count, column_.max_def);
    return count;
  }
  for (size_t i = 0; i < count; ++i) def[i] = ours[def[i]];
  if (CountEqual(def, count, ColumnMatch::kForbiddenNull) > 0)
    throw NotNullViolation(ToString(column_.path));
  return values;
}

void ColumnDecoder::ReadPlain(ByteSpan encoded, size_t count, Bytes& out) const {
  const size_t width = WidthOf(column_.physical);
  const size_t stored_width = match_->width;
  Require(count <= 8 * encoded.size() && count * stored_width <= encoded.size());
  uint8_t* values = out.Extend(count * width);
  if (column_.physical == Physical::kText) {
    ReadTexts(encoded, count, reinterpret_cast<std::string_view*>(values));
  } else if (column_.physical == Physical::kBoolean) {
    for (size_t i = 0; i < count; ++i) values[i] = encoded[i / 8] >> (i % 8) & 1;
  } else if (stored_width == width && !match_->big_endian) {
    std::copy_n(encoded.data(), count * width, values);
  } else {
    for (size_t i = 0; i < count; ++i)
      ConvertStoredNumber(&encoded[i * stored_width], *match_, column_, values + i * width);
  }
}

void ColumnDecoder::ReadIndexed(ByteSpan encoded, size_t count) {
  thread_local PodVector<uint32_t> id_buffer;
  uint32_t* ids = as_indices_
                      ? reinterpret_cast<uint32_t*>(decoded_.data.Extend(count * sizeof(uint32_t)))
                      : id_buffer.Resize(count);
  const size_t width = WidthOf(column_.physical);
  const int bits = TakeBytes(encoded, 1)[0];
  Require(DecodeHybrid(encoded, bits, count, ids) &&
          SILT_RUN_HOT(Largest(ids, count)) < dictionary_.size() / width);
  if (!as_indices_)
    GatherValues(width, dictionary_.data(), id_buffer, decoded_.data.Extend(count * width));
}

void ConvertStoredNumber(const uint8_t* stored, const ColumnMatch& match, const LeafColumn& column,
                         uint8_t* out) {
  Int128 number = 0;
  if (match.big_endian) {
    number = LoadBigEndian(stored, match.width);
  } else {
    number = match.width == 4 ? Load<int32_t>(stored) : Load<int64_t>(stored);
  }
  std::memcpy(out, &number, WidthOf(column.physical));
}

}  // namespace silt
