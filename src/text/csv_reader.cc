#include "text/csv_reader.h"

#include <future>

namespace silt {
namespace {

// One stays in the processor's cache, and the other is worth a request.
constexpr int64_t kLocalPieceBytes = 1 << 19;
constexpr int64_t kRemotePieceBytes = 16 << 20;

// What a piece leaves to the next: the start of a record, and its line.
struct Rest {
  std::string text;
  int64_t line;
  // How much of it is known to hold no whole record.
  size_t examined = 0;
};

}  // namespace

class CsvReader::OpenFile {
 public:
  OpenFile(const CsvFile& file, size_t index, std::optional<int64_t> piece_bytes)
      : file_(file),
        index_(index),
        input_(file.location, file.stored_size),
        piece_bytes_(
            piece_bytes.value_or(input_.is_remote() ? kRemotePieceBytes : kLocalPieceBytes)) {
    std::promise<Rest> nothing;
    nothing.set_value({"", file.first_row_line});
    last_rest_ = nothing.get_future();
  }

  bool is_compressed() const { return input_.is_compressed(); }

  std::optional<CsvPiece> Next() {
    std::unique_lock lock(mutex_);
    // It stays set if the read fails.
    if (std::exchange(at_end_, true)) return std::nullopt;
    CsvPiece piece{.file = index_, .number = pieces_++};
    const int64_t offset = file_.first_row_offset + piece.number * piece_bytes_;
    TextBuffer text;
    const bool is_last = is_compressed() ? !input_.Read(offset, piece_bytes_, text)
                                         : offset + piece_bytes_ >= input_.stored_size();
    at_end_ = is_last;
    const int64_t stored_step = is_compressed() ? 0 : piece_bytes_;
    piece.stored_bytes = is_last ? file_.stored_size - piece.number * stored_step : stored_step;
    std::promise<Rest> rest;
    std::future<Rest> before = std::exchange(last_rest_, rest.get_future());
    lock.unlock();

    try {
      if (!is_compressed()) input_.Read(offset, piece_bytes_, text);
      file_.Decode(text, 0);
      rest.set_value(Split(std::move(text), is_last, before, piece.blocks));
    } catch (...) {
      rest.set_exception(std::current_exception());
      throw;
    }
    return piece;
  }

 private:
  Rest Split(TextBuffer text, bool is_last, std::future<Rest>& before,
             std::deque<CsvBlock>& blocks) const {
    if (is_last) EndLastLine(text);
    const size_t line_feed = View(text).find('\n');
    const size_t cut = line_feed == std::string_view::npos ? text.size() : line_feed + 1;
    const auto assumed = std::make_shared<const CsvRows>(file_, std::move(text), cut);

    Rest rest = before.get();
    // A long record is split again only when it has doubled.
    if (!is_last && rest.text.size() + assumed->text().size() < 2 * rest.examined) {
      rest.text += assumed->text();
      return rest;
    }
    const auto continued = [&](std::string_view more) {
      TextBuffer joined;
      joined.Append(rest.text.data(), rest.text.size());
      joined.Append(more.data(), more.size());
      if (is_last) EndLastLine(joined);
      return std::make_shared<const CsvRows>(file_, std::move(joined), 0);
    };
    std::vector parts = {continued(assumed->text().substr(0, cut)), assumed};
    if (!parts[0]->fault() && !parts[0]->rest().empty())
      parts = {cut == assumed->text().size() ? parts[0] : continued(assumed->text())};
    for (const auto& rows : parts) {
      if (rows->fault()) throw rows->fault()->In(file_, rest.line);
      if (rows->size() > 0) blocks.push_back({rows, rest.line});
      rest = {std::string(rows->rest()), rest.line + rows->lines(), rows->rest().size()};
    }
    if (const auto fault = CsvFault::InRest(rest.text, is_last)) throw fault->In(file_, rest.line);
    return rest;
  }

  const CsvFile& file_;
  const size_t index_;
  TextFile input_;
  const int64_t piece_bytes_;

  std::mutex mutex_;
  int64_t pieces_ = 0;
  bool at_end_ = false;
  std::future<Rest> last_rest_;
};

std::optional<CsvPiece> CsvReader::Next(Cursor& cursor) {
  do {
    if (std::optional<CsvPiece> piece = cursor ? cursor->Next() : std::nullopt) return piece;
    cursor = FileAfter(cursor);
  } while (cursor);
  return std::nullopt;
}

// Threads take turns to decompress, so they share a compressed file only if it is the last.
CsvReader::Cursor CsvReader::FileAfter(const Cursor& finished) {
  const std::lock_guard lock(mutex_);
  const bool all_opened = opened_ == files_.size();
  if (newest_ && newest_ != finished && (all_opened || !newest_->is_compressed())) return newest_;
  if (all_opened) return nullptr;
  newest_ = std::make_shared<OpenFile>(files_[opened_], opened_, piece_bytes_);
  ++opened_;
  return newest_;
}

}  // namespace silt
