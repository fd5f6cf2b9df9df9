#pragma once

#include <span>

#include "parquet/pod_vector.h"

// Parquet's hybrid of run-length encoding and bit packing, for levels and dictionary indices.

namespace silt {

void AppendVarint(uint64_t number, Bytes& out);
// Advances `at`. Returns false if the number does not end before `end`.
bool ReadVarint(const uint8_t*& at, const uint8_t* end, uint64_t& number);

// These append to `out`. Every value must fit `width` bits, which is at least 1.
void EncodeRun(uint16_t value, size_t count, int width, Bytes& out);
void EncodeHybrid(std::span<const uint8_t> values, int width, Bytes& out);
void EncodeHybrid(std::span<const uint16_t> values, int width, Bytes& out);
// Bit packing alone, as PLAIN stores booleans.
void PackBits(std::span<const uint8_t> values, Bytes& out);

// Decodes `count` values. Both `input` and `out` must be followed by kPadding bytes. Returns false
// if the input is malformed.
bool DecodeHybrid(std::span<const uint8_t> input, int width, size_t count, uint8_t* out);
bool DecodeHybrid(std::span<const uint8_t> input, int width, size_t count, uint32_t* out);

}  // namespace silt
