#include "engine/csv_outline.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/text.h"
#include "storage/store.h"

namespace silt {
namespace {

constexpr int64_t kBytesLookedAt = 1 << 16;
constexpr size_t kMostTitleLines = 10;

std::string ReadStart(const std::string& file) {
  const size_t slash = file.rfind('/');
  std::shared_ptr<arrow::io::InputStream> stream = Unwrap(arrow::io::RandomAccessFile::GetStream(
      OpenStore(file.substr(0, slash + 1))->Open(file.substr(slash + 1)), 0, INT32_MAX));
  std::unique_ptr<arrow::util::Codec> codec;
  if (file.ends_with(".gz") || file.ends_with(".zst")) {
    codec = Unwrap(arrow::util::Codec::Create(file.ends_with(".gz") ? arrow::Compression::GZIP
                                                                    : arrow::Compression::ZSTD));
    stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), stream));
  }
  return Unwrap(stream->Read(kBytesLookedAt))->ToString();
}

// The lines of `text`, less the separators and line breaks that are in quotes.
std::vector<std::string> Lines(std::string_view text) {
  std::string plain;
  bool quoted = false;
  for (const char c : text) {
    quoted ^= c == '"';
    if (c != '\r' && c != '"') plain += quoted && std::strchr(",;\t|\n", c) ? '_' : c;
  }
  std::vector<std::string> lines =
      Split(plain.substr(plain.starts_with("\xEF\xBB\xBF") ? 3 : 0), '\n');
  if (text.size() == kBytesLookedAt && lines.size() > 1) lines.pop_back();
  return lines;
}

size_t TypicalWidth(const std::vector<std::string>& lines, char separator) {
  std::vector<size_t> widths;
  for (const std::string& line : lines) {
    if (!Trim(line).empty()) widths.push_back(std::ranges::count(line, separator) + 1);
  }
  std::ranges::sort(widths);
  return widths.empty() ? 1 : widths[widths.size() / 2];
}

int CountTitleLines(const std::vector<std::string>& lines, char separator) {
  const size_t width = TypicalWidth(lines, separator);
  for (size_t i = 0; i < std::min(lines.size(), kMostTitleLines); ++i) {
    const std::vector<std::string> fields = Split(lines[i], separator);
    const size_t filled = std::ranges::count_if(
        fields, [](const std::string& field) { return !Trim(field).empty(); });
    // A header may leave its first names out, as over an index, but a title starts at the left.
    const bool ends_filled = fields.size() >= width && !Trim(fields.back()).empty();
    if (2 * filled > width || ends_filled) return static_cast<int>(i);
  }
  return 0;
}

}  // namespace

CsvOutline OutlineCsv(const std::vector<std::string>& files, bool has_header) {
  const std::vector<std::string> lines = Lines(ReadStart(files[0]));
  CsvOutline outline;
  outline.separator = std::ranges::max(
      {',', ';', '\t', '|'}, {}, [&](char separator) { return TypicalWidth(lines, separator); });
  if (!has_header) return outline;
  outline.title_lines = CountTitleLines(lines, outline.separator);
  outline.ends_in_separator =
      std::all_of(lines.begin() + outline.title_lines, lines.end(),
                  [&](const std::string& line) {
                    return line.empty() || line.ends_with(outline.separator);
                  }) &&
      !lines[outline.title_lines].empty();
  for (const std::string& file : std::span(files).subspan(1)) {
    const std::vector<std::string> other = Lines(ReadStart(file));
    if (std::ssize(other) > outline.title_lines &&
        EqualsIgnoreCase(other[outline.title_lines], lines[outline.title_lines]))
      continue;
    throw Error("MALFORMED_RECORD_IN_PARSING",
                fmt::format("{} does not have the header that {} has on line {}.", file, files[0],
                            outline.title_lines + 1),
                "Read them one by one, or give header => false.");
  }
  return outline;
}

}  // namespace silt
