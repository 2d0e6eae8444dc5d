#pragma once

#include <atomic>
#include <cstddef>

namespace sheaf {

// Counts the bytes that several users hold against one capacity. It allocates nothing itself. Thread-safe.
class MemoryPool {
 public:
  explicit MemoryPool(std::size_t capacity) : capacity_(capacity) {}

  std::size_t capacity() const { return capacity_; }
  std::size_t used() const { return used_; }

  // Counts the bytes, unless they would not fit.
  bool try_take(std::size_t bytes) {
    for (std::size_t used = used_; used + bytes <= capacity_;) {
      if (used_.compare_exchange_weak(used, used + bytes)) return true;
    }
    return false;
  }

  void take(std::size_t bytes) { used_ += bytes; }  // Counts them even if they do not fit.
  void give_back(std::size_t bytes) { used_ -= bytes; }

 private:
  const std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace sheaf
