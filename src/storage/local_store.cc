#include "storage/local_store.h"

#include <arrow/io/file.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "base/arrow_status.h"
#include "base/buffer_pool.h"
#include "base/text.h"
#include "base/uuid.h"
#include "storage/request_pool.h"
#include "storage/uri.h"

namespace silt {
namespace {

constexpr int64_t kWriteBackBytes = 512 << 10;
// Spare capacity after a file's bytes, so that a SIMD parser can read them in place.
constexpr size_t kReadPadding = 64;

bool IsMissing(int code) { return code == ENOENT || code == ENOTDIR; }

[[noreturn]] void ThrowSystemError(std::string_view action, const std::string& path) {
  const int code = errno;
  throw Error(
      code == ENOENT ? "FILE_NOT_FOUND" : "STORAGE_ERROR",
      fmt::format("Could not {} {}: {}.", action, path, std::generic_category().message(code)));
}

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    const int code = errno;
    if (fd_ >= 0) close(fd_);
    errno = code;
  }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

Descriptor OpenAt(int folder, const std::string& path, int flags) {
  return Descriptor(openat(folder, path.c_str(), flags | O_CLOEXEC, 0666));
}

std::string ParentOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, std::max<size_t>(slash, 1));
}

FileInfo ToFileInfo(std::string key, const struct stat& status) {
  return {std::move(key), status.st_size,
          status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000,
          fmt::format("{}.{}.{}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
          S_ISDIR(status.st_mode)   ? EntryKind::kFolder
          : S_ISLNK(status.st_mode) ? EntryKind::kLink
                                    : EntryKind::kFile};
}

FileInfo Describe(const Descriptor& file, std::string key, const std::string& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) ThrowSystemError("examine", path);
  return ToFileInfo(std::move(key), status);
}

// Some file systems cannot sync a folder, and say so with EINVAL.
bool TrySync(const Descriptor& file) { return file && (fsync(file.get()) == 0 || errno == EINVAL); }

void SyncPath(const std::string& path, bool must_exist = true) {
  const Descriptor file = OpenAt(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
  if (!file && !must_exist && IsMissing(errno)) return;
  if (!TrySync(file)) ThrowSystemError("sync", path);
}

// Makes `path` and its missing ancestors, durably.
void MakeFolders(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0) {
    if (errno == EEXIST) return;
    if (errno != ENOENT) ThrowSystemError("create the folder", path);
    MakeFolders(ParentOf(path));
    if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST)
      ThrowSystemError("create the folder", path);
  }
  SyncPath(ParentOf(path));
}

// A file's folder, held open, and its name there. Changes go through this, so none follows a link.
struct Place {
  Descriptor folder;
  std::string name;
  std::string key;
  std::string path;
};

// Holds nothing on a file system that cannot lock a folder, such as NFS.
class FolderLock {
 public:
  explicit FolderLock(const Descriptor& folder) : folder_(folder.get()) {
    while (flock(folder_, LOCK_EX) != 0 && errno == EINTR) {
    }
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  // Closing would not release it while a forked child has the descriptor.
  ~FolderLock() { flock(folder_, LOCK_UN); }

 private:
  int folder_;
};

// Has the disk empty its cache while a write is still going on, so that the commit's sync
// waits only for its end. Syncing a folder does that, and unlike syncing the file
// it cannot take a write error away from the sync that must report it. Thread-safe.
class EarlyFlush {
 public:
  void Wrote(int64_t bytes, const Descriptor& folder) {
    constexpr int64_t kFlushBytes = 512 << 10;
    const std::lock_guard lock(mutex_);
    unflushed_ += bytes;
    if (unflushed_ < kFlushBytes) return;
    if (flush_.valid() && flush_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return;
    unflushed_ = 0;
    flush_ = std::async(std::launch::async,
                        [own = OpenAt(folder.get(), ".", O_RDONLY)] { return TrySync(own); });
  }

 private:
  std::mutex mutex_;
  int64_t unflushed_ = 0;
  std::future<bool> flush_;
};

class LocalFile : public WritableFile {
 public:
  // Readers skip the temporary name of an atomic file, since it starts with a dot.
  LocalFile(Place place, CreateMode mode, std::shared_ptr<EarlyFlush> early_flush = nullptr)
      : early_flush_(std::move(early_flush)),
        place_(std::move(place)),
        name_(mode == CreateMode::kUnique ? place_.name : fmt::format(".{}.tmp", RandomUuid())),
        file_(OpenAt(place_.folder.get(), name_, O_WRONLY | O_CREAT | O_EXCL)) {
    if (!file_) ThrowSystemError("create", place_.path);
  }

  ~LocalFile() override {
    if (!kept_) unlinkat(place_.folder.get(), name_.c_str(), 0);
  }

  void Write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) ThrowSystemError("write", place_.path);
      bytes.remove_prefix(written);
      size_ += written;
    }
    if (size_ - written_back_ >= kWriteBackBytes) StartWriteBack();
  }

  int64_t size() const override { return size_; }

  FileInfo Close() override {
    name_ == place_.name ? StartWriteBack() : SyncContents();
    FileInfo info = Describe(file_, place_.key, place_.path);
    Replace();
    place_.folder = Descriptor();
    return info;
  }

  void SyncContents() {
    if (fdatasync(file_.get()) != 0) ThrowSystemError("sync", place_.path);
  }

  // Looks in the very folder that this file is in, whatever has that folder's name by now.
  FileInfo RequireSibling(const std::string& key) const {
    const std::string name(NameOf(key));
    struct stat status{};
    if (fstatat(place_.folder.get(), name.c_str(), &status, 0) != 0)
      ThrowSystemError("find " + name + ", which must come before", place_.path);
    return ToFileInfo(key, status);
  }

  void Replace() {
    CloseDescriptor();
    const int folder = place_.folder.get();
    if (name_ != place_.name && renameat(folder, name_.c_str(), folder, place_.name.c_str()) != 0) {
      ThrowSystemError("publish", place_.path);
    }
    kept_ = true;
  }

  PutResult PublishIfAbsent(Durability durability) {
    struct stat written{};
    if (fstat(file_.get(), &written) != 0) ThrowSystemError("examine", place_.path);
    CloseDescriptor();
    const int folder = place_.folder.get();
    kept_ = renameat2(folder, name_.c_str(), folder, place_.name.c_str(), RENAME_NOREPLACE) == 0;
    const bool by_link = !kept_ && (errno == EINVAL || errno == ENOSYS);
    if (!kept_ &&
        !(by_link && linkat(folder, name_.c_str(), folder, place_.name.c_str(), 0) == 0)) {
      // NFS can repeat a link whose reply was lost, and then reports our own file as in the way.
      if (errno == EEXIST && !by_link) return {PutOutcome::kAlreadyExists};
      if (errno == EEXIST || errno == EIO) return {PutOutcome::kUnknown};
      ThrowSystemError("publish", place_.path);
    }
    const bool done = durability == Durability::kUnsynced || TrySync(place_.folder);
    // Closing may change the time, as on NFS.
    struct stat now{};
    const bool ours =
        fstatat(folder, place_.name.c_str(), &now, 0) == 0 && now.st_ino == written.st_ino;
    return {done ? PutOutcome::kCreated : PutOutcome::kUnknown,
            ToFileInfo(place_.key, ours ? now : written)};
  }

 private:
  // Only a head start for the sync, which reports any failure.
  void StartWriteBack() {
    sync_file_range(file_.get(), written_back_, size_ - written_back_, SYNC_FILE_RANGE_WRITE);
    if (early_flush_) early_flush_->Wrote(size_ - written_back_, place_.folder);
    written_back_ = size_;
  }

  void CloseDescriptor() {
    if (close(file_.Release()) != 0) ThrowSystemError("write", place_.path);
  }

  const std::shared_ptr<EarlyFlush> early_flush_;
  Place place_;
  const std::string name_;
  Descriptor file_;
  int64_t size_ = 0;
  int64_t written_back_ = 0;
  bool kept_ = false;
};

class LocalStore : public Store {
 public:
  explicit LocalStore(std::string root) : root_(std::move(root)) {}

  const std::string& location() const override { return root_; }

  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& key,
                                                    std::optional<int64_t> /*size*/) override {
    const std::string path = LocationOf(key);
    Descriptor file = OpenAt(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    if (!file) ThrowSystemError("open", path);
    return Unwrap(arrow::io::ReadableFile::Open(file.Release(), BufferPool()));
  }

  std::optional<FileContents> Read(const std::string& key) override {
    const std::string path = LocationOf(key);
    const Descriptor file = OpenAt(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    if (!file && IsMissing(errno)) return std::nullopt;
    if (!file) ThrowSystemError("open", path);
    FileContents contents{Describe(file, key, path)};
    contents.bytes.reserve(contents.info.size + kReadPadding);
    contents.bytes.resize(contents.info.size);
    for (size_t done = 0; done < contents.bytes.size();) {
      const ssize_t count =
          read(file.get(), contents.bytes.data() + done, contents.bytes.size() - done);
      if (count < 0 && errno != EINTR) ThrowSystemError("read", path);
      if (count == 0) contents.bytes.resize(done);
      done += std::max<ssize_t>(count, 0);
    }
    return contents;
  }

  std::optional<FileInfo> Stat(const std::string& key) override {
    const std::string path = LocationOf(key);
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) return ToFileInfo(key, status);
    if (!IsMissing(errno)) ThrowSystemError("examine", path);
    return std::nullopt;
  }

  std::vector<FileInfo> List(const std::string& folder, std::string_view first_name,
                             ListDetail detail) override {
    const std::string path = LocationOf(folder);
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.c_str()), closedir);
    if (!stream && IsMissing(errno)) return {};
    if (!stream) ThrowSystemError("list", path);
    const std::string prefix = folder.empty() ? "" : folder + "/";
    std::vector<FileInfo> entries;
    for (const dirent* entry = nullptr; errno = 0, (entry = readdir(stream.get())) != nullptr;) {
      const std::string_view name = entry->d_name;
      if (name < first_name || name == "." || name == "..") continue;
      struct stat status{};
      if (detail == ListDetail::kNames) {
        entries.push_back({prefix + entry->d_name});
      } else if (fstatat(dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        entries.push_back(ToFileInfo(prefix + entry->d_name, status));
      } else if (errno != ENOENT) {
        break;
      }
    }
    if (errno != 0) ThrowSystemError("list", path);
    std::ranges::sort(entries, {}, &FileInfo::key);
    return entries;
  }

  std::unique_ptr<WritableFile> Create(const std::string& key, CreateMode mode) override {
    return std::make_unique<LocalFile>(Locate(key, /*create=*/true), mode, early_flush_);
  }

  PutResult PutIfAbsent(const std::string& key, std::string_view bytes, Durability durability,
                        std::span<const std::string> depends_on,
                        const FileInfo* predecessor) override {
    LocalFile file(Locate(key, /*create=*/true), CreateMode::kAtomic);
    file.Write(bytes);
    // What was put in the same folder is synced with it, and only has to be there still.
    const std::string folder = ParentOf(key);
    std::vector<std::string> siblings;
    std::vector<std::string> to_sync;
    for (const std::string& other : depends_on)
      (!folder.empty() && ParentOf(other) == folder ? siblings : to_sync).push_back(other);
    // With none there, the folder may be new, and then its own name must last too.
    if (siblings.empty() && predecessor == nullptr) to_sync.push_back(ParentOf(folder));
    if (durability == Durability::kSynced) SyncTogether(to_sync, /*must_exist=*/true, &file);
    for (const std::string& sibling : siblings) file.RequireSibling(sibling);
    if (predecessor != nullptr && file.RequireSibling(predecessor->key) != *predecessor)
      throw Error("FILE_NOT_FOUND", fmt::format("{} was replaced.", LocationOf(predecessor->key)));
    return file.PublishIfAbsent(durability);
  }

  void Put(const std::string& key, std::string_view bytes) override {
    LocalFile file(Locate(key, /*create=*/true), CreateMode::kAtomic);
    file.Write(bytes);
    file.Replace();
  }

  void Sync(std::span<const std::string> keys) override {
    SyncTogether(keys, /*must_exist=*/false);
  }

  bool Delete(const std::string& key) override {
    const Place place = Locate(key, /*create=*/false);
    if (!place.folder) return false;
    if (unlinkat(place.folder.get(), place.name.c_str(), 0) == 0) return true;
    if (errno == EISDIR && unlinkat(place.folder.get(), place.name.c_str(), AT_REMOVEDIR) == 0)
      return true;
    if (!IsMissing(errno) && errno != ENOTEMPTY) ThrowSystemError("delete", place.path);
    return false;
  }

  bool DeleteIfUnchanged(const std::string& key, std::string_view bytes) override {
    const Place place = Locate(key, /*create=*/false);
    if (!place.folder) return false;
    const FolderLock lock(place.folder);
    return Store::DeleteIfUnchanged(key, bytes);
  }

 private:
  // Syncs the files at `keys`, the folders from them up to the root, and `open` if there is one.
  void SyncTogether(std::span<const std::string> keys, bool must_exist,
                    LocalFile* open = nullptr) const {
    std::set<std::string> distinct;
    for (std::string key : keys) {
      while (distinct.insert(key).second) key = ParentOf(key);
    }
    const std::vector<std::string> all(distinct.begin(), distinct.end());
    // Syncs that wait together share the disk's flushes.
    WaitingThreads().ParallelFor(all.size() + (open != nullptr ? 1 : 0), [&](size_t i) {
      i < all.size() ? SyncPath(LocationOf(all[i]), must_exist) : open->SyncContents();
    });
  }

  // Walks down to the folder of `key`. Without `create`, the folder is unset if there is none.
  Place Locate(const std::string& key, bool create) const {
    std::vector<std::string> names = NamesUnder(root_, key);
    Place place{OpenAt(AT_FDCWD, root_, O_RDONLY | O_DIRECTORY), names.back(), key,
                LocationOf(key)};
    names.pop_back();
    if (!place.folder && errno == ENOENT && create) {
      MakeFolders(root_);
      place.folder = OpenAt(AT_FDCWD, root_, O_RDONLY | O_DIRECTORY);
    }
    for (const std::string& name : names) {
      if (!place.folder) break;
      constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
      Descriptor child = OpenAt(place.folder.get(), name, kFlags);
      if (!child && errno == ENOENT && create &&
          (mkdirat(place.folder.get(), name.c_str(), 0777) == 0 || errno == EEXIST)) {
        child = OpenAt(place.folder.get(), name, kFlags);
      }
      place.folder = std::move(child);
    }
    if (!place.folder && (create || !IsMissing(errno))) {
      ThrowSystemError("reach, without following a link, the folder of", place.path);
    }
    return place;
  }

  const std::string root_;
  const std::shared_ptr<EarlyFlush> early_flush_ = std::make_shared<EarlyFlush>();
};

}  // namespace

std::shared_ptr<Store> MakeLocalStore(std::string root) {
  return std::make_shared<LocalStore>(std::move(root));
}

}  // namespace silt
