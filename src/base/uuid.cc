#include "base/uuid.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>

#include "silt/error.h"

namespace silt {

std::string RandomUuid() {
  uint16_t words[8];
  if (getentropy(words, sizeof words) != 0) {
    throw Error("IO_ERROR", "The system's random source is not available.");
  }
  return fmt::format("{:04x}{:04x}-{:04x}-{:04x}-{:04x}-{:04x}{:04x}{:04x}", words[0], words[1],
                     words[2], (words[3] & 0x0FFF) | 0x4000, (words[4] & 0x3FFF) | 0x8000, words[5],
                     words[6], words[7]);
}

}  // namespace silt
