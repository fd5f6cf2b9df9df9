#pragma once

#include <arrow/memory_pool.h>

namespace silt {

// Where the next buffer should come from. Arrow's default pool is the faster on large jobs, but it
// takes a huge page for each size of buffer in each thread: several times what a small job needs.
inline arrow::MemoryPool* BufferPool() {
  constexpr int64_t kSmallJobBytes = 24 << 20;
  arrow::MemoryPool* const system = arrow::system_memory_pool();
  return system->bytes_allocated() < kSmallJobBytes ? system : arrow::default_memory_pool();
}

}  // namespace silt
