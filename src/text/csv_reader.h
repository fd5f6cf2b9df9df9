#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "text/csv_rows.h"

namespace silt {

// Some rows of a file.
struct CsvBlock {
  std::shared_ptr<const CsvRows> rows;
  int64_t first_line;

  // "FILE, line N" for a field.
  std::string PlaceOf(const CsvFile& file, size_t row, size_t column) const {
    return LineIn(file.location, first_line + rows->LinesBefore(row, column));
  }
};

// The rows that end in one stretch of a file.
struct CsvPiece {
  size_t file = 0;
  // Pieces are in the order of their file and this.
  int64_t number = 0;
  // Its share of the file's stored size.
  int64_t stored_bytes = 0;
  std::deque<CsvBlock> blocks;
};

// Reads CSV files in pieces, on any number of threads.
//
// Only the text before a piece tells whether it starts inside quotes. So each thread assumes that a
// record starts after its first line feed, and splits from there at once. Then it gets what the
// piece before left over, and splits again if that proves it wrong.
class CsvReader {
 public:
  class OpenFile;
  // One for each thread, which gets its pieces in order.
  using Cursor = std::shared_ptr<OpenFile>;

  // The files must outlive the pieces. By default, their store decides the size of a piece.
  explicit CsvReader(std::span<const CsvFile> files, std::optional<int64_t> piece_bytes = {})
      : files_(files), piece_bytes_(piece_bytes) {}

  // Nothing once there is no work left for this thread.
  std::optional<CsvPiece> Next(Cursor& cursor);

 private:
  Cursor FileAfter(const Cursor& finished);

  const std::span<const CsvFile> files_;
  const std::optional<int64_t> piece_bytes_;
  std::mutex mutex_;
  size_t opened_ = 0;
  Cursor newest_;
};

}  // namespace silt
