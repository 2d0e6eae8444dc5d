#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/base/bytes.h"

namespace sheaf::txn {

// Keys one after another in one piece of memory, which is cheap to fill, to keep and to hand to another thread.
class KeyList {
 public:
  class Iterator {
   public:
    explicit Iterator(const char* at) : at_(at) {}

    std::string_view operator*() const { return {at_ + sizeof(std::uint32_t), load<std::uint32_t>(at_)}; }
    void operator++() { at_ = (**this).end(); }
    bool operator==(const Iterator&) const = default;

   private:
    const char* at_;
  };

  void reserve(std::size_t bytes) { bytes_.reserve(bytes); }

  // If this throws, the list is of no more use.
  void add(std::string_view key) {
    append_little_endian(bytes_, static_cast<std::uint32_t>(key.size()));
    bytes_.append(key);
  }

  Iterator begin() const { return Iterator(bytes_.data()); }
  Iterator end() const { return Iterator(bytes_.data() + bytes_.size()); }
  std::size_t memory_used() const { return bytes_.capacity(); }

 private:
  std::string bytes_;
};

}  // namespace sheaf::txn
