#pragma once

#include <string>

namespace silt {

// A version 4 UUID from the system's random source, so forked processes never share one.
std::string RandomUuid();

}  // namespace silt
