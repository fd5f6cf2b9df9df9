#include "parquet/parquet_writer.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "base/thread_pool.h"
#include "parquet/shredder.h"
#include "parquet/value_encoder.h"

namespace silt {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr size_t kWriteSize = 256 << 10;

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// A zero bound takes the sign that encloses both zeros, as the format asks.
std::string EncodeBound(const LeafColumn& column, const Value& bound, double zero) {
  if (const auto* text = std::get_if<std::string>(&bound)) return *text;
  if (const auto* flag = std::get_if<bool>(&bound)) return BytesOf(*flag);
  if (const auto* real = std::get_if<double>(&bound)) {
    const double number = *real == 0 ? zero : *real;
    return column.physical == Physical::kFloat ? BytesOf(static_cast<float>(number))
                                               : BytesOf(number);
  }
  const Int128 number =
      column.type.is(TypeKind::kDecimal) ? std::get<Int128>(bound) : std::get<int64_t>(bound);
  if (column.physical != Physical::kInt128)
    return BytesOf(number).substr(0, WidthOf(column.physical));
  std::string bytes(column.fixed_length, '\0');
  StoreBigEndian(number, column.fixed_length, reinterpret_cast<uint8_t*>(bytes.data()));
  return bytes;
}

parquet::EncodedStatistics EncodeStatistics(const LeafColumn& column,
                                            const ColumnSummary& summary) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(summary.null_levels);
  if (summary.has_bounds()) {
    statistics.set_min(EncodeBound(column, summary.min, -0.0));
    statistics.set_max(EncodeBound(column, summary.max, 0.0));
    statistics.is_min_value_exact = statistics.is_max_value_exact = summary.exact;
  }
  return statistics;
}

void Describe(const EncodedChunk& chunk, int64_t offset,
              parquet::ColumnChunkMetaDataBuilder& builder) {
  const bool has_dictionary = chunk.dictionary_size > 0;
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  if (has_dictionary) dictionary_pages[parquet::Encoding::PLAIN] = 1;
  if (chunk.indexed_pages > 0) data_pages[parquet::Encoding::RLE_DICTIONARY] = chunk.indexed_pages;
  if (chunk.plain_pages > 0) data_pages[parquet::Encoding::PLAIN] = chunk.plain_pages;
  builder.Finish(chunk.levels, has_dictionary ? offset : 0, -1, offset + chunk.dictionary_size,
                 chunk.size, chunk.uncompressed_size, has_dictionary,
                 has_dictionary && chunk.plain_pages > 0, dictionary_pages, data_pages);
}

}  // namespace

EncodedRowGroup EncodeRowGroup(const FileLayout& layout, const arrow::RecordBatchVector& batches) {
  Shredder shredder(layout);
  RowGroupEncoder encoder(layout, {});
  for (const auto& batch : batches) {
    shredder.ForEachBlock(*batch, kCachedBlockRows,
                          [&](LeafBlock block, int64_t) { encoder.Take(block, block[0].rows); });
  }
  return std::move(encoder).Finish();
}

ParquetWriter::ParquetWriter(const FileLayout& layout, Output output)
    : layout_(layout), output_(std::move(output)), summaries_(layout.leaves().size()) {
  parquet::WriterProperties::Builder properties;
  properties.compression(layout.options().codec)
      ->created_by(std::string(kCreatedByPrefix) + SILT_VERSION);
  footer_ = parquet::FileMetaDataBuilder::Make(&layout.descriptor(), properties.build());
  Write(kMagic);
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::Append(const EncodedRowGroup& group) {
  for (const EncodedChunk& chunk : group.chunks) AppendChunk(chunk);
  EndRowGroup(group.rows);
}

void ParquetWriter::AppendChunk(const EncodedChunk& chunk) {
  if (group_ == nullptr) group_ = footer_->AppendRowGroup();
  parquet::ColumnChunkMetaDataBuilder* column = group_->NextColumnChunk();
  const size_t leaf = group_->current_column();
  column->SetStatistics(EncodeStatistics(layout_.leaves()[leaf], chunk.summary));
  Describe(chunk, size_, *column);
  for (const auto& piece : chunk.pieces) Write(std::string_view(*piece));
  summaries_[leaf].Merge(chunk.summary);
  group_bytes_ += chunk.uncompressed_size;
}

void ParquetWriter::EndRowGroup(int64_t rows) {
  group_->set_num_rows(rows);
  std::exchange(group_, nullptr)->Finish(std::exchange(group_bytes_, 0));
  rows_ += rows;
}

void ParquetWriter::Append(const arrow::Table& table, ThreadPool& pool) {
  const int64_t wave_rows = kRowGroupRows * pool.size();
  for (int64_t wave = 0; wave < table.num_rows(); wave += wave_rows) {
    const int64_t rows = std::min(wave_rows, table.num_rows() - wave);
    std::vector<EncodedRowGroup> groups((rows + kRowGroupRows - 1) / kRowGroupRows);
    pool.ParallelFor(groups.size(), [&](size_t i) {
      groups[i] = EncodeRowGroup(
          layout_,
          Unwrap(arrow::TableBatchReader(table.Slice(wave + i * kRowGroupRows, kRowGroupRows))
                     .ToRecordBatches()));
    });
    for (const EncodedRowGroup& group : groups) Append(group);
  }
}

void ParquetWriter::Finish() {
  const std::string footer = footer_->Finish()->SerializeToString();
  Write(footer);
  Write(BytesOf<uint32_t>(footer.size()));
  Write(kMagic);
  Flush();
}

void ParquetWriter::Write(std::string_view bytes) {
  size_ += bytes.size();
  if (pending_.size() + bytes.size() > kWriteSize) Flush();
  if (bytes.size() >= kWriteSize) return output_(bytes);
  pending_.Append(bytes.data(), bytes.size());
}

void ParquetWriter::Flush() {
  if (!pending_.empty()) output_({pending_.data(), pending_.size()});
  pending_.Clear();
}

}  // namespace silt
