#pragma once

#include <string>

#include "silt/error.h"

namespace silt {

// For states that only a bug in Silt can reach. Bad input gets a class of its own.
inline Error InternalError(std::string message) {
  return Error("INTERNAL_ERROR", std::move(message), "This is a bug in Silt. Please report it.");
}

}  // namespace silt
