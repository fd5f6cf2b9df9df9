#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/arrow_status.h"
#include "base/buffer_pool.h"

namespace silt {

// How far past its start any string, and past its end any PodVector, may be read. Hot loops rely
// on it to move short values with one fixed-size load instead of a branch on their length.
inline constexpr size_t kPadding = 64;

// A vector of trivial values that leaves new elements uninitialized, and may be read or written
// kPadding bytes past its end.
template <typename T>
class PodVector {
 public:
  PodVector() = default;
  PodVector(PodVector&& other) noexcept { Swap(other); }
  PodVector& operator=(PodVector&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~PodVector() {
    if (data_) pool_->Free(reinterpret_cast<uint8_t*>(data_), allocated());
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](size_t i) const { return data_[i]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t allocated() const { return data_ ? capacity_ * sizeof(T) + kPadding : 0; }

  void Clear() { size_ = 0; }
  T* Resize(size_t size) {
    if (size > capacity_ || !data_) Reallocate(std::max(size, 2 * capacity_));
    size_ = size;
    return data_;
  }
  // Returns the first new element.
  T* Extend(size_t count) { return Resize(size_ + count) + size_ - count; }
  void Append(const T* values, size_t count) { std::copy_n(values, count, Extend(count)); }
  void Push(T value) { *Extend(1) = value; }
  void DropFront(size_t count) {
    std::copy(begin() + count, end(), begin());
    size_ -= count;
  }

 private:
  [[gnu::noinline]] void Reallocate(size_t capacity) {
    uint8_t* memory = nullptr;
    PodVector grown;
    grown.pool_ = BufferPool();
    Check(grown.pool_->Allocate(capacity * sizeof(T) + kPadding, &memory));
    grown.data_ = reinterpret_cast<T*>(memory);
    grown.capacity_ = capacity;
    std::copy_n(data_, size_, grown.data_);
    Swap(grown);
  }

  void Swap(PodVector& other) {
    std::swap(pool_, other.pool_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  arrow::MemoryPool* pool_ = nullptr;
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

using Bytes = PodVector<uint8_t>;

template <typename T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void StoreAt(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace silt
