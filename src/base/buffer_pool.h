#pragma once

#include <arrow/memory_pool.h>

namespace silt {

// Where the next buffer should come from. Arrow's default pool is the faster on large jobs, but it
// takes a huge page for each size of buffer in each thread: several times what a small job needs.
arrow::MemoryPool* BufferPool();

}  // namespace silt
