#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "log/actions.h"
#include "storage/uri.h"

namespace silt {

// The file that holds a deletion vector, or nothing for one that is inline.
std::optional<StoredFile> DeletionVectorFile(const std::shared_ptr<Store>& table,
                                             const DeletionVectorDescriptor& descriptor);

// The deleted positions in one data file. Immutable and thread-safe.
class DeletionVector {
 public:
  // Checks the size, the checksum and the cardinality, and throws DELTA_DELETION_VECTOR_*.
  DeletionVector(const std::shared_ptr<Store>& table, const DeletionVectorDescriptor& descriptor);

  // Of the rows from `first` on, one for each element of `kept`, writes the offsets of those that
  // are not deleted to the front of `kept`. Returns how many there are.
  size_t KeepLive(uint64_t first, std::span<uint32_t> kept) const;

 private:
  struct Bitmap;
  std::shared_ptr<const Bitmap> bitmap_;
};

}  // namespace silt
