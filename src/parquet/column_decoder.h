#pragma once

#include <optional>
#include <span>
#include <vector>

#include "parquet/column_match.h"
#include "parquet/leaf.h"
#include "parquet/page.h"

namespace silt {

// Reads a column chunk of PLAIN and dictionary pages straight into leaves, without Arrow arrays in
// between. It holds about a page at a time, and can go on to further chunks of the same column.
// Damage throws CorruptPage.
class ColumnDecoder {
 public:
  explicit ColumnDecoder(const LeafColumn& column);

  // It borrows `match` and `chunk`.
  void Start(const ColumnMatch& match, arrow::Compression::type codec,
             std::span<const uint8_t> chunk);

  // Right after Start, for a chunk of strings that has only dictionary-encoded pages. If its
  // dictionary has at most `most` entries, returns them, and Read then gives uint32_t indices into
  // them as its values.
  std::optional<std::span<const std::string_view>> SwitchToIndices(size_t most);

  // The result lasts until the next call.
  LeafSlice Read(size_t rows);
  // Between the pages of a column outside arrays and maps: the next that has rows, if there is one.
  std::optional<Page> PeekPage();
  void SkipPage() { TakePage(chunk_); }
  // Checks that the chunk has no more rows than were read.
  void CheckEnd();

 private:
  // The column as Read returns it.
  const LeafColumn& output() const { return as_indices_ ? index_column_ : column_; }
  void DropConsumed();
  void ReadPage();
  void ReadDataPage(const Page& page, std::span<const uint8_t> body);
  size_t ReadDefinitions(std::span<const uint8_t> encoded, size_t count);
  void ReadPlain(std::span<const uint8_t> encoded, size_t count, Bytes& out) const;
  void ReadIndexed(std::span<const uint8_t> encoded, size_t count);

  const LeafColumn& column_;
  LeafColumn index_column_;
  bool as_indices_ = false;
  const ColumnMatch* match_ = nullptr;
  arrow::Compression::type codec_ = arrow::Compression::UNCOMPRESSED;
  std::span<const uint8_t> chunk_;

  Bytes dictionary_page_;
  Bytes dictionary_;
  // The pages that decoded strings point into, each with how many values of `decoded_` precede
  // its end.
  std::vector<std::pair<Bytes, size_t>> text_pages_;
  Bytes page_;
  LeafBuffer decoded_;
  LeafSlice unread_;  // The end of `decoded_`.
};

// Widens or narrows one stored number to the column's Physical type.
void ConvertStoredNumber(const uint8_t* stored, const ColumnMatch& match, const LeafColumn& column,
                         uint8_t* out);

}  // namespace silt
