#pragma once

#include <atomic>
#include <cstdint>

#include "silt/error.h"

namespace silt {

// How far the running statement has come, and whether it should stop. Thread-safe.
class Progress {
 public:
  void Reset() {
    cancelled_ = false;
    total_ = done_ = 0;
  }

  // Work is counted in any unit, as long as the statement keeps to one.
  void Expect(int64_t work) { total_ += work; }
  void Advance(int64_t work) { done_ += work; }
  int64_t total() const { return total_; }
  int64_t done() const { return done_; }

  void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }
  void ThrowIfCancelled() const {
    if (cancelled()) throw Error("OPERATION_CANCELED", "The statement was cancelled.");
  }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<int64_t> total_ = 0;
  std::atomic<int64_t> done_ = 0;
};

}  // namespace silt
