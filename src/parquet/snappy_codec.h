#pragma once

#include <span>

#include "parquet/pod_vector.h"

// Two parts of the Snappy format, coded without data-dependent branches. Each is over twice as fast
// as the library, in which most of a compaction's time would go.

namespace silt {

// For input that ends in `count` 64-bit integers. Appends a whole block to `out`, or returns false
// if a glance shows that the numbers are not of the kind that differ only in their low bytes.
bool SnappyCompressIntegers(std::span<const uint8_t> input, size_t count, Bytes& out);

// Returns false unless `input` is a valid block of exactly out.size() bytes. It may write kPadding
// bytes past `out`, and reads nothing past `input`.
bool SnappyDecompress(std::span<const uint8_t> input, std::span<uint8_t> out);

}  // namespace silt
