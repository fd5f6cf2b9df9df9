#include "text/csv_file.h"

#include <fmt/format.h>

#include "base/text.h"

namespace silt {
namespace {

constexpr char kQuoteHint[] =
    "A quote inside quotes is written twice. For another way, give the option escape or quote.";

int64_t LinesBeforeInvalidText(std::string_view text) {
  size_t start = 0;
  for (size_t end = 0; end != text.npos; start = end + 1) {
    end = text.find_first_of("\r\n", start);
    if (!IsValidUtf8(text.substr(start, end - start))) break;
  }
  return CountLines(text.substr(0, start));
}

}  // namespace

void CsvFile::Decode(TextBuffer& text, size_t start) const {
  if (encoding == Encoding::kUtf8) return;
  std::string decoded;
  for (const uint8_t byte : View(text).substr(start)) {
    // Windows-1252 has letters where ISO-8859-1 has control characters.
    if (byte >= 0x80 && byte < 0xA0)
      throw Error("MALFORMED_RECORD_IN_PARSING", fmt::format("{} is not in ISO-8859-1.", location),
                  "Save it as UTF-8.");
    byte < 0x80 ? decoded.push_back(static_cast<char>(byte)) : AppendUtf8(byte, decoded);
  }
  text.Resize(start);
  text.Append(decoded.data(), decoded.size());
}

std::optional<CsvFault> CsvFault::InRecords(std::string_view text, const CsvSplitter& splitter) {
  if (const std::optional<size_t> stray = splitter.stray_text())
    return CsvFault{CountLines(text.substr(0, *stray)),
                    "has a quote that does not close at the end of a field", kQuoteHint};
  text = text.substr(0, splitter.bytes());
  if (IsValidUtf8(text)) return std::nullopt;
  return CsvFault{LinesBeforeInvalidText(text), "is not UTF-8",
                  "Save the file as UTF-8, or give encoding => 'ISO-8859-1'."};
}

std::optional<CsvFault> CsvFault::InRest(std::string_view rest, bool at_end) {
  if (at_end && !rest.empty()) return CsvFault{0, "has a quote that is never closed", kQuoteHint};
  return rest.size() > kMostCsvRecordBytes ? std::optional(TooLong(0)) : std::nullopt;
}

CsvFault CsvFault::TooLong(int64_t lines_before) {
  return {lines_before, "is longer than 16 MB", "A quote in it may never be closed."};
}

Error CsvFault::In(const CsvFile& file, int64_t first_line) const {
  return Error("MALFORMED_RECORD_IN_PARSING",
               fmt::format("The record in {} {}.", LineIn(file.location, first_line + lines_before),
                           problem),
               hint);
}

void EndLastLine(TextBuffer& text) {
  if (!text.empty() && !View(text).ends_with('\n')) text.Push('\n');
}

}  // namespace silt
