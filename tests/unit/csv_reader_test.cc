#include "text/csv_reader.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "base/text.h"
#include "table_fixture.h"
#include "text/csv_header.h"

namespace silt {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string RandomText(const std::vector<std::string>& parts, int most) {
  std::string text;
  for (int i = *rc::gen::inRange(0, most); i > 0; --i) text += *rc::gen::elementOf(parts);
  return text;
}

CsvDialect RandomDialect() {
  return {.separator = *rc::gen::element<std::string>(",", "\t", "||", "|~|", "§"),
          .quote = *rc::gen::element('"', '\''),
          .escape = *rc::gen::element<std::optional<char>>(std::nullopt, '\\'),
          .comment = *rc::gen::element<std::optional<char>>(std::nullopt, '#')};
}

std::string Written(const std::string& value, const CsvDialect& dialect) {
  const std::string quote(1, *dialect.quote);
  const bool needs_quotes = value.find_first_of("\r\n#" + dialect.separator) != std::string::npos ||
                            Trim(value).starts_with(quote);
  if (!needs_quotes && *rc::gen::arbitrary<bool>()) return value;
  const std::string escaped = dialect.escape ? ReplaceAll(value, "\\", "\\\\") : value;
  return quote + ReplaceAll(escaped, quote, (dialect.escape ? "\\" : quote) + quote) + quote;
}

class CsvReaderTest : public TableTest {
 protected:
  CsvFile Saved(const std::string& name, const std::string& text, const CsvDialect& dialect) {
    WriteFile(name, text);
    CsvFile file{.location = PathOf(name), .dialect = dialect};
    RC_ASSERT(ReadCsvHeader(file, {dialect.separator, 0}).has_value());
    return file;
  }

  // Each row ends with the place of its first field.
  static Rows Read(std::span<const CsvFile> files, int64_t piece_bytes, int threads) {
    CsvReader reader(files, piece_bytes);
    std::mutex mutex;
    std::map<std::pair<size_t, int64_t>, CsvPiece> pieces;
    ThreadPool(threads).ParallelFor(threads, [&](size_t /*thread*/) {
      CsvReader::Cursor cursor;
      while (const std::optional<CsvPiece> piece = reader.Next(cursor)) {
        const std::lock_guard lock(mutex);
        pieces[{piece->file, piece->number}] = *piece;
      }
    });
    Rows rows;
    for (const auto& [order, piece] : pieces) {
      for (const CsvBlock& block : piece.blocks) Append(files[piece.file], block, rows);
    }
    return rows;
  }

  static void Append(const CsvFile& file, const CsvBlock& block, Rows& rows) {
    for (size_t row = 0; row < block.rows->size(); ++row) {
      rows.emplace_back();
      for (size_t column = 0; column < file.names.size(); ++column) {
        std::string_view value;
        block.rows->ReadColumn(column, row, {&value, 1});
        rows.back().emplace_back(value);
      }
      rows.back().push_back(block.PlaceOf(file, row, 0));
    }
  }

  // A file of three columns, whose rows it adds to `rows`.
  CsvFile RandomFile(const std::string& name, Rows& rows) {
    const CsvDialect dialect = RandomDialect();
    std::string text = fmt::format("a{0}b{0}c", dialect.separator);
    for (int i = *rc::gen::inRange(0, 30); i > 0; --i) {
      text += RandomText({"\n", "\r\n", "\r", dialect.comment ? "\n#\",'\n" : "\n"}, 3);
      text += *rc::gen::element<std::string>("\n", "\r\n", "\r");
      const std::string place = LineIn(PathOf(name), 1 + CountLines(text));
      rows.emplace_back();
      for (const char* start : {"", "x", ""}) {
        const std::string value = start + RandomText({"some text", " ", "é", "\n", "\r", "\"", "'",
                                                      "\\", "#", ",", dialect.separator},
                                                     6);
        text += (rows.back().empty() ? "" : dialect.separator) + Written(value, dialect);
        rows.back().push_back(value);
      }
      rows.back().push_back(place);
    }
    return Saved(name, text + RandomText({"\n", "\r"}, 3), dialect);
  }
};

TEST_F(CsvReaderTest, RowsReadBackFromPiecesOfAnySize) {
  EXPECT_TRUE(rc::check([&] {
    Rows rows;
    const std::vector files = {RandomFile("1.csv", rows), RandomFile("2.csv", rows)};
    RC_ASSERT(Read(files, *rc::gen::element(1, 7, 64, 200, 1 << 16), 3) == rows);
  }));
}

TEST_F(CsvReaderTest, AnyTextGivesTheSameRowsOrErrorHoweverItIsCut) {
  EXPECT_TRUE(rc::check([&] {
    const CsvFile file = Saved(
        "1.csv",
        "a,b\n" + RandomText({"1,2\n", "1,\"2\"\r\n", "\"1\n\",2\n", "x", ",", "\"", "\n"}, 20),
        {});
    const auto outcome = [&](int64_t piece_bytes) {
      try {
        return Read({&file, 1}, piece_bytes, 3);
      } catch (const Error& error) {
        return Rows{{error.message()}};
      }
    };
    for (const int64_t piece_bytes : {1, 2, 5, 11}) RC_ASSERT(outcome(piece_bytes) == outcome(999));
  }));
}

}  // namespace
}  // namespace silt
