#include "base/buffer_pool.h"

#include <arrow/buffer.h>

#include "base/arrow_status.h"

namespace silt {
namespace {

constexpr int64_t kSmallJobBytes = 24 << 20;

arrow::MemoryPool* SystemPool() {
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  // glibc keeps freed memory up to twice the largest block that it has had back. Without this one,
  // which is never touched, each step of a job would fault its pages in afresh.
  Unwrap(arrow::AllocateBuffer(kSmallJobBytes / 3, pool));
  return pool;
}

}  // namespace

arrow::MemoryPool* BufferPool() {
  static arrow::MemoryPool* const kSystem = SystemPool();
  return kSystem->bytes_allocated() < kSmallJobBytes ? kSystem : arrow::default_memory_pool();
}

}  // namespace silt
