#include "text/text_file.h"

#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "storage/uri.h"

namespace silt {
namespace {

constexpr int64_t kPieceBytes = 1 << 16;

bool IsCompressed(const std::string& file) {
  return file.ends_with(".gz") || file.ends_with(".zst");
}

// Hands over a file's text piece by piece, for as long as `consume` returns true.
void ReadText(const std::string& file, const std::function<bool(std::string_view)>& consume) {
  TextFile input(file);
  TextBuffer piece;
  for (int64_t offset = 0;; offset += kPieceBytes) {
    piece.Clear();
    const bool more = input.Read(offset, kPieceBytes, piece);
    if (!consume(View(piece)) || !more) return;
  }
}

}  // namespace

TextFile::TextFile(std::string location, std::optional<int64_t> stored_size)
    : location_(std::move(location)) {
  const StoredFile place = FileAt(location_);
  is_remote_ = place.store->is_remote();
  stored_ = place.store->Open(place.key, stored_size);
  stored_size_ = Unwrap(stored_->GetSize());
  if (!IsCompressed(location_)) return;
  codec_ = Unwrap(arrow::util::Codec::Create(
      location_.ends_with(".gz") ? arrow::Compression::GZIP : arrow::Compression::ZSTD));
  decompressed_ = Unwrap(arrow::io::CompressedInputStream::Make(
      codec_.get(), Unwrap(arrow::io::RandomAccessFile::GetStream(stored_, 0, stored_size_))));
}

TextFile::~TextFile() = default;

bool TextFile::Read(int64_t offset, int64_t count, TextBuffer& text) {
  if (!is_compressed()) {
    const int64_t present = std::clamp<int64_t>(stored_size_ - offset, 0, count);
    if (present > 0 && Unwrap(stored_->ReadAt(offset, present, text.Extend(present))) < present)
      throw Error("FAILED_READ_FILE", fmt::format("{} shrank while it was read.", location_));
    return present == count;
  }
  const size_t start = text.size();
  char* out = text.Extend(count);
  const auto decompress = [&](int64_t wanted) {
    const arrow::Result<int64_t> got = decompressed_->Read(wanted, out);
    if (!got.ok())
      throw Error("FAILED_READ_FILE",
                  fmt::format("{} cannot be decompressed: {}", location_, got.status().message()));
    position_ += *got;
    return *got;
  };
  while (position_ < offset && decompress(std::min(offset - position_, count)) > 0) {
  }
  text.Resize(start + decompress(count));
  return text.size() == start + count;
}

void CheckCompression(const std::string& file) {
  if (IsCompressed(file)) ReadText(file, [](std::string_view /*piece*/) { return true; });
}

std::string LineIn(const std::string& file, int64_t line) {
  return fmt::format("{}, line {}", file, line);
}

std::string FindLine(std::span<const std::string> files,
                     const std::function<bool(std::string_view)>& matches) {
  for (const std::string& file : files) {
    std::string line;
    int64_t number = 1;
    bool found = false;
    ReadText(file, [&](std::string_view piece) {
      for (size_t end = piece.find('\n'); end != piece.npos; end = piece.find('\n')) {
        found = matches(line.append(piece.substr(0, end)));
        if (found) return false;
        line.clear();
        ++number;
        piece.remove_prefix(end + 1);
      }
      line += piece;
      return true;
    });
    if (found || matches(line)) return LineIn(file, number);
  }
  return {};
}

}  // namespace silt
