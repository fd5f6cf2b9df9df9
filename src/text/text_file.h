#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "parquet/pod_vector.h"

namespace silt {

using TextBuffer = PodVector<char>;

inline std::string_view View(const TextBuffer& text) { return {text.data(), text.size()}; }

// The bytes of a file, decompressed if its name ends in .gz or .zst.
class TextFile {
 public:
  explicit TextFile(std::string location, std::optional<int64_t> stored_size = {});
  ~TextFile();

  bool is_compressed() const { return codec_ != nullptr; }
  bool is_remote() const { return is_remote_; }
  int64_t stored_size() const { return stored_size_; }

  // Appends `count` bytes from `offset`, or returns false if there are fewer. Any threads can read
  // a plain file anywhere. A compressed one must be read by one at a time, and in order.
  bool Read(int64_t offset, int64_t count, TextBuffer& text);

 private:
  const std::string location_;
  bool is_remote_;
  int64_t stored_size_;
  std::shared_ptr<arrow::io::RandomAccessFile> stored_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> decompressed_;
  int64_t position_ = 0;
};

// Throws if a compressed file is cut short or damaged.
void CheckCompression(const std::string& file);

// "FILE, line N"
std::string LineIn(const std::string& file, int64_t line);

// LineIn for the first line that `matches`. Empty if none does.
std::string FindLine(std::span<const std::string> files,
                     const std::function<bool(std::string_view line)>& matches);

}  // namespace silt
