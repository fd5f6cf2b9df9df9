#include "log/checkpoint_file.h"

#include <arrow/api.h>
#include <arrow/io/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "log/action_parser.h"

namespace silt {
namespace {

// A file up to this size is read in one request, and then holds no descriptor.
constexpr int64_t kReadWholeBytes = 1 << 20;

parquet::ReaderProperties ReaderOptions() {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  return properties;
}

// A column chunk's bytes. Parquet's page reader skips a page by reading it and dropping the result,
// so this stream can be told that the next read is only that.
class PageStream : public arrow::io::InputStream {
 public:
  PageStream(arrow::io::RandomAccessFile& file, int64_t position, int64_t end)
      : file_(file), position_(position), end_(end) {}

  void SkipNextRead() { skip_ = true; }

  arrow::Result<std::string_view> Peek(int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(peeked_, file_.ReadAt(position_, std::min(bytes, end_ - position_)));
    return std::string_view(*peeked_);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    bytes = std::min(bytes, end_ - position_);
    position_ += bytes;
    return file_.ReadAt(position_ - bytes, std::exchange(skip_, false) ? 0 : bytes);
  }
  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto buffer, Read(bytes));
    std::copy_n(buffer->data(), buffer->size(), static_cast<uint8_t*>(out));
    return buffer->size();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  arrow::io::RandomAccessFile& file_;
  int64_t position_;
  const int64_t end_;
  std::shared_ptr<arrow::Buffer> peeked_;
  bool skip_ = false;
};

void Require(bool condition, const char* problem) {
  if (!condition) throw parquet::ParquetException(problem);
}

}  // namespace

auto CheckpointFile::Guard(const auto& read) const {
  try {
    return read();
  } catch (const parquet::ParquetException& error) {
    throw CorruptLogFile(stored_.location(), error.what());
  }
}

CheckpointFile::CheckpointFile(StoredFile file)
    : stored_(std::move(file)), input_(stored_.store->Open(stored_.key)) {
  if (const int64_t size = Unwrap(input_->GetSize()); size <= kReadWholeBytes) {
    input_ = std::make_shared<arrow::io::BufferReader>(Unwrap(input_->ReadAt(0, size)));
  }
  Guard([&] {
    parquet::ArrowReaderProperties options(/*use_threads=*/false);
    options.set_pre_buffer(false);
    options.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MILLI);
    PARQUET_ASSIGN_OR_THROW(
        reader_, parquet::arrow::FileReader::Make(
                     arrow::default_memory_pool(),
                     parquet::ParquetFileReader::Open(input_, ReaderOptions()), options));
    footer_ = reader_->parquet_reader()->metadata();
    for (int i = 0; i < footer_->num_columns(); ++i)
      leaves_[footer_->schema()->Column(i)->path()->ToDotVector()] = i;
    for (int group = 0; group < row_groups(); ++group)
      Require(Rows(group) >= 0 && Rows(group) <= INT32_MAX, "a row count is impossible.");
  });
}

CheckpointFile::~CheckpointFile() = default;

int CheckpointFile::row_groups() const { return footer_->num_row_groups(); }

int64_t CheckpointFile::Rows(int group) const { return footer_->RowGroup(group)->num_rows(); }

std::vector<int> CheckpointFile::LeavesUnder(const ColumnPath& path) const {
  std::vector<int> leaves;
  for (auto leaf = leaves_.lower_bound(path);
       leaf != leaves_.end() && std::ranges::mismatch(path, leaf->first).in1 == path.end();
       ++leaf) {
    leaves.push_back(leaf->second);
  }
  std::ranges::sort(leaves);
  return leaves;
}

bool CheckpointFile::Has(const ColumnPath& path) const { return !LeavesUnder(path).empty(); }

std::optional<int64_t> CheckpointFile::NullCount(int group, int leaf) const {
  return Guard([&] {
    const auto statistics = footer_->RowGroup(group)->ColumnChunk(leaf)->encoded_statistics();
    return statistics && statistics->has_null_count ? std::optional(statistics->null_count)
                                                    : std::nullopt;
  });
}

bool CheckpointFile::MayHaveValues(int group, const ColumnPath& path) const {
  return std::ranges::any_of(LeavesUnder(path), [&](int leaf) {
    return NullCount(group, leaf) != footer_->RowGroup(group)->ColumnChunk(leaf)->num_values();
  });
}

bool CheckpointFile::HasNoNulls(int group, const ColumnPath& leaf) const {
  return leaves_.contains(leaf) && NullCount(group, leaves_.at(leaf)) == 0;
}

std::shared_ptr<arrow::Array> CheckpointFile::Read(int group, const ColumnPath& path,
                                                   size_t depth) const {
  return Guard([&] {
    PARQUET_ASSIGN_OR_THROW(const auto table, reader_->ReadRowGroup(group, LeavesUnder(path)));
    Require(table->num_columns() == 1 && table->column(0)->num_chunks() == 1,
            "a column is malformed or too large.");
    std::shared_ptr<arrow::Array> array = table->column(0)->chunk(0);
    Require(array->length() == Rows(group), "a column is shorter than its row group.");
    for (size_t level = 1; level < std::min(depth, path.size()); ++level) {
      Require(array->type_id() == arrow::Type::STRUCT, "an action is not a struct.");
      PARQUET_ASSIGN_OR_THROW(array,
                              static_cast<const arrow::StructArray&>(*array).GetFlattenedField(0));
    }
    return array;
  });
}

void CheckpointFile::VisitStrings(
    int group, const ColumnPath& leaf, std::span<const uint32_t> rows,
    const std::function<void(size_t, std::string_view)>& visit) const {
  Guard([&] {
    Require(leaves_.contains(leaf), "a string column is nested.");
    const parquet::ColumnDescriptor* column = footer_->schema()->Column(leaves_.at(leaf));
    Require(
        column->physical_type() == parquet::Type::BYTE_ARRAY && column->max_repetition_level() == 0,
        "a string column has another type.");
    const auto chunk = footer_->RowGroup(group)->ColumnChunk(leaves_.at(leaf));
    const bool dictionary_first =
        chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0;
    const int64_t start =
        dictionary_first ? chunk->dictionary_page_offset() : chunk->data_page_offset();
    const auto stream =
        std::make_shared<PageStream>(*input_, start, start + chunk->total_compressed_size());

    size_t next = 0;
    int64_t row = 0;
    int64_t page_end = 0;
    auto pages = parquet::PageReader::Open(stream, chunk->num_values(), chunk->compression(),
                                           ReaderOptions(), *column);
    pages->set_data_page_filter([&](const parquet::DataPageStats& page) {
      row = std::exchange(page_end, page_end + page.num_values);
      if (rows[next] >= page_end) stream->SkipNextRead();
      return rows[next] >= page_end;
    });
    const auto reader = std::static_pointer_cast<parquet::ByteArrayReader>(
        parquet::ColumnReader::Make(column, std::move(pages)));

    std::array<int16_t, 256> levels{};
    std::array<parquet::ByteArray, 256> values;
    while (next < rows.size()) {
      Require(reader->HasNext(), "a column is shorter than its row group.");
      int64_t present = 0;
      const int64_t count =
          reader->ReadBatch(levels.size(), levels.data(), nullptr, values.data(), &present);
      const parquet::ByteArray* value = values.data();
      for (int64_t i = 0; i < count && next < rows.size(); ++i, ++row) {
        const bool defined = levels[i] == column->max_definition_level();
        if (defined && row == rows[next]) visit(next, std::string_view(*value));
        next += row == rows[next];
        value += defined;
      }
    }
  });
}

}  // namespace silt
