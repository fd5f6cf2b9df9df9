#include "write/spill_file.h"

#include <arrow/buffer_builder.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <system_error>

#include "parquet/parquet_writer.h"

namespace silt {

namespace {

// One entry of the spill file, as a file of its own that allows only positioned reads.
class Window final : public arrow::io::RandomAccessFile {
 public:
  Window(arrow::io::RandomAccessFile& file, const SpillFile::Entry& entry)
      : file_(file), entry_(entry) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) override {
    return file_.ReadAt(entry_.offset + position, size);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                       bool allow_short_read) override {
    return file_.ReadAt(entry_.offset + position, size, allow_short_read);
  }
  arrow::Result<int64_t> GetSize() override { return entry_.size; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  arrow::Result<int64_t> Tell() const override { return Unpositioned(); }
  arrow::Status Seek(int64_t) override { return Unpositioned(); }
  arrow::Result<int64_t> Read(int64_t, void*) override { return Unpositioned(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return Unpositioned(); }

 private:
  static arrow::Status Unpositioned() {
    return arrow::Status::NotImplemented("A spill file has no position");
  }

  arrow::io::RandomAccessFile& file_;
  const SpillFile::Entry entry_;
};

}  // namespace

Error SpillFile::Failure() const {
  return Error(
      "STORAGE_ERROR",
      fmt::format("Cannot spill to {}: {}.", directory_, std::generic_category().message(errno)),
      "Set silt.spillDirectory to a folder with room, or raise silt.memoryLimit.");
}

SpillFile::Entry SpillFile::Hold(const EncodedRowGroup& group) const {
  constexpr int64_t kFooterBytesPerColumn = 512;
  arrow::BufferBuilder bytes;
  Check(bytes.Reserve(group.size() + kFooterBytesPerColumn * std::ssize(group.chunks)));
  ParquetWriter writer(layout_, [&](std::string_view piece) { Check(bytes.Append(piece)); });
  writer.Append(group);
  writer.Finish();
  return {0, writer.size(), group.rows, group.value_bytes,
          Unwrap(bytes.Finish(/*shrink_to_fit=*/false))};
}

SpillFile::Entry SpillFile::Write(const EncodedRowGroup& group) {
  {
    const std::lock_guard lock(mutex_);
    if (!reader_) {
      std::string path = directory_ + "/silt-spill-XXXXXX";
      descriptor_ = mkostemp(path.data(), O_CLOEXEC);
      if (descriptor_ < 0) throw Failure();
      unlink(path.c_str());
      reader_ = Unwrap(arrow::io::ReadableFile::Open(descriptor_));
    }
  }
  Entry entry = Hold(group);
  const std::shared_ptr<arrow::Buffer> bytes = std::move(entry.bytes);
  entry.offset = size_.fetch_add(entry.size);
  for (int64_t done = 0; done < entry.size;) {
    const ssize_t written =
        pwrite(descriptor_, bytes->data() + done, entry.size - done, entry.offset + done);
    if (written < 0 && errno != EINTR) throw Failure();
    done += std::max<ssize_t>(written, 0);
  }
  return entry;
}

SourceRowGroup SpillFile::Open(const Entry& entry) const {
  const auto open = [this, entry]() -> std::shared_ptr<arrow::io::RandomAccessFile> {
    if (entry.bytes) return std::make_shared<arrow::io::BufferReader>(entry.bytes);
    return std::make_shared<Window>(*reader_, entry);
  };
  return std::move(ReadRowGroups(layout_, "spilled to " + directory_, open).value().front());
}

}  // namespace silt
