#include "parquet/page.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>
#include <libdeflate.h>

#include <map>

#include "parquet/hybrid_rle.h"
#include "parquet/snappy_codec.h"

namespace silt {
namespace {

// Types in Thrift's compact protocol.
enum ThriftType : uint8_t {
  kStop = 0,
  kTrue = 1,
  kFalse = 2,
  kI16 = 4,
  kI32 = 5,
  kI64 = 6,
  kBinary = 8,
  kStruct = 12
};

// Some codecs keep state between calls, so each thread has its own.
arrow::util::Codec& CodecFor(arrow::Compression::type type) {
  thread_local std::map<arrow::Compression::type, std::unique_ptr<arrow::util::Codec>> codecs;
  auto& codec = codecs[type];
  if (!codec) codec = Unwrap(arrow::util::Codec::Create(type));
  return *codec;
}

std::span<const uint8_t> Compress(std::span<const uint8_t> body, BodyHints& hints,
                                  arrow::Compression::type type) {
  if (type == arrow::Compression::UNCOMPRESSED) return body;
  thread_local Bytes scratch;
  scratch.Clear();
  if (type == arrow::Compression::SNAPPY) {
    if (SnappyCompressIntegers(body, hints.integers, scratch)) return scratch;
    if (hints.prose && body.size() >= kMinProseSize &&
        (hints.prose = SnappyCompressProse(body, scratch))) {
      return scratch;
    }
    scratch.Clear();
  }
  arrow::util::Codec& codec = CodecFor(type);
  const int64_t room = codec.MaxCompressedLen(body.size(), body.data());
  uint8_t* out = scratch.Resize(room);
  return {out, out + Unwrap(codec.Compress(body.size(), body.data(), room, out))};
}

bool Decompress(std::span<const uint8_t> input, arrow::Compression::type type,
                std::span<uint8_t> out) {
  if (type == arrow::Compression::SNAPPY) return SnappyDecompress(input, out);
  return CodecFor(type)
             .Decompress(input.size(), input.data(), out.size(), out.data())
             .ValueOr(-1) == std::ssize(out);
}

uint32_t Crc(std::span<const uint8_t> body) {
  return libdeflate_crc32(0, body.data(), body.size());
}

// Writes the field whose number follows the previous one's.
void WriteNextInt(int32_t number, Bytes& out) {
  out.Push(1 << 4 | kI32);
  AppendVarint(static_cast<uint32_t>(number) << 1 ^ static_cast<uint32_t>(number >> 31), out);
}

class HeaderReader {
 public:
  explicit HeaderReader(std::span<const uint8_t> bytes)
      : at_(bytes.data()), end_(at_ + bytes.size()) {}

  const uint8_t* position() const { return at_; }

  // Calls on_field(number, type), which must consume the value.
  void Struct(auto on_field) {
    Require(++depth_ < 8);
    for (int field = 0;;) {
      Require(at_ < end_);
      const uint8_t tag = *at_++;
      if (tag == kStop) break;
      field = tag >> 4 ? field + (tag >> 4) : static_cast<int16_t>(Int());
      on_field(field, static_cast<ThriftType>(tag & 0x0F));
    }
    --depth_;
  }

  int32_t Int() {
    const uint64_t zigzag = Varint();
    return static_cast<int32_t>(zigzag >> 1 ^ -(zigzag & 1));
  }

  int32_t Size() {
    const int32_t size = Int();
    Require(size >= 0);
    return size;
  }

  PageEncoding Encoding() { return static_cast<PageEncoding>(Int()); }

  void Skip(ThriftType type) {
    if (type == kStruct) {
      Struct([this](int, ThriftType inner) { Skip(inner); });
    } else if (type == kBinary) {
      const uint64_t size = Varint();
      Require(size <= static_cast<uint64_t>(end_ - at_));
      at_ += size;
    } else if (type >= kI16 && type <= kI64) {
      Varint();
    } else {
      Require(type == kTrue || type == kFalse);
    }
  }

 private:
  static void Require(bool condition) {
    if (!condition) throw CorruptPage{"a page header is malformed"};
  }

  uint64_t Varint() {
    uint64_t number = 0;
    Require(ReadVarint(at_, end_, number));
    return number;
  }

  const uint8_t* at_;
  const uint8_t* end_;
  int depth_ = 0;
};

// A DataPageHeader, or a DictionaryPageHeader, which starts alike.
void ReadV1Header(HeaderReader& reader, Page& page) {
  reader.Struct([&](int field, ThriftType type) {
    switch (type == kI32 ? field : 0) {
      case 1:
        page.count = reader.Size();
        break;
      case 2:
        page.encoding = reader.Encoding();
        break;
      case 3:
        page.def_encoding = reader.Encoding();
        break;
      case 4:
        page.rep_encoding = reader.Encoding();
        break;
      default:
        reader.Skip(type);
    }
  });
}

void ReadV2Header(HeaderReader& reader, Page& page) {
  reader.Struct([&](int field, ThriftType type) {
    switch (field) {
      case 1:
        page.count = reader.Size();
        break;
      case 4:
        page.encoding = reader.Encoding();
        break;
      case 5:
        page.def_size = reader.Size();
        break;
      case 6:
        page.rep_size = reader.Size();
        break;
      case 7:
        page.compressed = type == kTrue;
        break;
      default:
        reader.Skip(type);
    }
  });
}

}  // namespace

WrittenPage WritePage(PageKind kind, PageEncoding encoding, size_t count,
                      std::span<const uint8_t> body, BodyHints& hints,
                      arrow::Compression::type codec) {
  constexpr size_t kLargestPage = std::numeric_limits<int32_t>::max() / 4 * 3;
  if (std::max(body.size(), count) > kLargestPage) {
    throw Error("DELTA_ROW_TOO_LARGE",
                "A value is larger than the 1.5 GiB that a Parquet page can hold.");
  }
  const std::span<const uint8_t> compressed = Compress(body, hints, codec);
  thread_local Bytes header;
  header.Clear();
  WriteNextInt(static_cast<int32_t>(kind), header);
  WriteNextInt(body.size(), header);
  WriteNextInt(compressed.size(), header);
  WriteNextInt(Crc(compressed), header);
  header.Push((kind == PageKind::kData ? 1 : 3) << 4 | kStruct);
  WriteNextInt(count, header);
  WriteNextInt(static_cast<int32_t>(encoding), header);
  if (kind == PageKind::kData) {
    WriteNextInt(static_cast<int32_t>(PageEncoding::kRle), header);
    WriteNextInt(static_cast<int32_t>(PageEncoding::kRle), header);
  }
  header.Push(kStop);
  header.Push(kStop);

  std::shared_ptr<arrow::Buffer> bytes =
      Unwrap(arrow::AllocateBuffer(header.size() + compressed.size(), BufferPool()));
  std::ranges::copy(compressed, std::ranges::copy(header, bytes->mutable_data()).out);
  return {std::move(bytes), static_cast<int64_t>(header.size() + body.size())};
}

Page ReadPageHeader(std::span<const uint8_t> bytes) {
  Page page;
  HeaderReader reader(bytes);
  reader.Struct([&](int field, ThriftType type) {
    switch (field) {
      case 1:
        page.kind = static_cast<PageKind>(reader.Int());
        break;
      case 2:
        page.uncompressed_size = reader.Size();
        break;
      case 3:
        page.stored_size = reader.Size();
        break;
      case 4:
        page.crc = reader.Int();
        break;
      case 5:
      case 7:
        ReadV1Header(reader, page);
        break;
      case 8:
        ReadV2Header(reader, page);
        break;
      default:
        reader.Skip(type);
    }
  });
  page.header_size = reader.position() - bytes.data();
  return page;
}

Page TakePage(std::span<const uint8_t>& chunk) {
  Page page = ReadPageHeader(chunk);
  const size_t size = page.stored_size;
  if (size > chunk.size() - page.header_size) throw CorruptPage{"a page is cut short"};
  page.body = chunk.subspan(page.header_size, size);
  chunk = chunk.subspan(page.header_size + size);
  return page;
}

void CheckCrc(const Page& page) {
  if (page.crc && *page.crc != Crc(page.body)) throw CorruptPage{"a page fails its checksum"};
}

void DecompressPage(const Page& page, arrow::Compression::type codec, Bytes& out) {
  CheckCrc(page);
  const bool compressed = page.compressed && codec != arrow::Compression::UNCOMPRESSED;
  const size_t size = page.uncompressed_size;
  const size_t stored = compressed ? static_cast<size_t>(page.def_size) + page.rep_size : size;
  if (stored > size || stored > page.body.size()) throw CorruptPage{"a page is cut short"};
  out.Clear();
  std::copy_n(page.body.data(), stored, out.Resize(size));
  if (stored < size &&
      !Decompress(page.body.subspan(stored), codec, std::span(out).subspan(stored))) {
    throw CorruptPage{"a page does not decompress"};
  }
}

}  // namespace silt
