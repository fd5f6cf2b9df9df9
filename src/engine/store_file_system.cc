#include "engine/store_file_system.h"

#include <arrow/io/interfaces.h>
#include <fmt/format.h>

#include "base/arrow_status.h"

namespace silt {
namespace {

using duckdb::FileHandle;
using duckdb::idx_t;

constexpr char kSelfOption[] = "silt_file";

class StoreFileHandle : public FileHandle {
 public:
  StoreFileHandle(duckdb::FileSystem& system, const std::string& path, duckdb::FileOpenFlags flags,
                  const StoredFile& stored)
      : FileHandle(system, path, flags),
        input(stored.store->Open(stored.key)),
        size(Unwrap(input->GetSize())),
        local(UriScheme(stored.store->location()).empty()) {}

  void Close() override {}

  const std::shared_ptr<arrow::io::RandomAccessFile> input;
  const int64_t size;
  const bool local;
};

class StoreFileSystem : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "SiltStoreFileSystem"; }
  bool CanHandleFile(const std::string& path) override {
    return path.starts_with(kStorePathPrefix);
  }
  bool CanSeek() override { return true; }
  // DuckDB merges and prefetches its reads from files that are not on disk.
  bool OnDiskFile(FileHandle& handle) override { return handle.Cast<StoreFileHandle>().local; }
  int64_t GetFileSize(FileHandle& handle) override { return handle.Cast<StoreFileHandle>().size; }
  // Data files never change.
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override {
    return duckdb::timestamp_t(0);
  }
  duckdb::FileType GetFileType(FileHandle& /*handle*/) override {
    return duckdb::FileType::FILE_TYPE_REGULAR;
  }

  void Read(FileHandle& handle, void* buffer, int64_t bytes, idx_t position) override {
    if (Unwrap(handle.Cast<StoreFileHandle>().input->ReadAt(static_cast<int64_t>(position), bytes,
                                                            buffer)) != bytes) {
      throw duckdb::IOException("the file ends too soon.");
    }
  }
  using FileSystem::Read;

 protected:
  bool SupportsOpenFileExtended() const override { return true; }

  duckdb::unique_ptr<FileHandle> OpenFileExtended(
      const duckdb::OpenFileInfo& file, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    const StoreFileInfo* info = StoreFileInfo::Of(file);
    if (info == nullptr)
      throw Error("PATH_NOT_FOUND", fmt::format("There is no file {}.", file.path));
    return duckdb::make_uniq<StoreFileHandle>(*this, file.path, flags, info->stored);
  }
};

}  // namespace

StoreFileInfo::StoreFileInfo(StoredFile stored) : stored(std::move(stored)) {
  options[kSelfOption] =
      duckdb::Value::POINTER(reinterpret_cast<uintptr_t>(static_cast<ExtendedOpenFileInfo*>(this)));
}

const StoreFileInfo* StoreFileInfo::Of(const duckdb::OpenFileInfo& file) {
  const duckdb::ExtendedOpenFileInfo* info = file.extended_info.get();
  if (info == nullptr) return nullptr;
  const auto self = info->options.find(kSelfOption);
  const bool ours =
      self != info->options.end() && self->second.GetPointer() == reinterpret_cast<uintptr_t>(info);
  return ours ? static_cast<const StoreFileInfo*>(info) : nullptr;
}

duckdb::OpenFileInfo ToOpenFileInfo(duckdb::shared_ptr<StoreFileInfo> info) {
  duckdb::OpenFileInfo file(std::string(kStorePathPrefix) + info->stored.location());
  file.extended_info = std::move(info);
  return file;
}

duckdb::unique_ptr<duckdb::FileSystem> MakeStoreFileSystem() {
  return duckdb::make_uniq<StoreFileSystem>();
}

}  // namespace silt
