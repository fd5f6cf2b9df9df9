#pragma once

#include <atomic>
#include <cstdint>

namespace silt {

// Counts the bytes that a statement's buffers hold. Thread-safe. It never blocks or refuses:
// holders that can spill ask whether they should.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t limit) : limit_(limit) {}

  int64_t limit() const { return limit_; }
  int64_t used() const { return used_.load(std::memory_order_relaxed); }

  // DuckDB gets this much of the limit, and Silt's own buffers the rest.
  int64_t engine_share() const { return limit_ / 2; }
  int64_t buffer_share() const { return limit_ - engine_share(); }
  bool exceeded() const { return used() > buffer_share(); }

 private:
  friend class MemoryReservation;

  const int64_t limit_;
  std::atomic<int64_t> used_ = 0;
};

// One holder's part of a budget, given back on destruction.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryBudget& budget) : budget_(budget) {}
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { Resize(0); }

  int64_t size() const { return size_; }
  void Resize(int64_t bytes) {
    budget_.used_.fetch_add(bytes - size_, std::memory_order_relaxed);
    size_ = bytes;
  }

 private:
  MemoryBudget& budget_;
  int64_t size_ = 0;
};

}  // namespace silt
