#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include "silt/error.h"

namespace silt {

// Carries `error` through Arrow code that speaks Status. Check rethrows it unchanged.
arrow::Status ToStatus(const Error& error);

[[noreturn]] void ThrowStatus(const arrow::Status& status);

inline void Check(const arrow::Status& status) {
  if (!status.ok()) ThrowStatus(status);
}

template <typename T>
T Unwrap(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace silt
