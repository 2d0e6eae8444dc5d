#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/bytes.h"

namespace sheaf::txn {

// A run of neighbouring keys with their values, in key order. Immutable, so threads may share it.
class Page {
 public:
  class Builder;

  std::size_t size() const { return slots_.size(); }
  std::string_view key(std::size_t position) const { return key_in(slots_[position]); }
  std::string_view value(std::size_t position) const {
    return {values_.data() + slots_[position].value_offset, slots_[position].value_size};
  }

  // A share of the page, as the owner of the bytes that every value lies in.
  static SharedBytes share_values(std::shared_ptr<const Page> page) {
    const std::string* const values = &page->values_;
    return {std::move(page), values};
  }

  // The position of the first key that is not below `key`, or size().
  std::size_t lower_bound(std::string_view key) const;

  std::size_t memory_used() const;

 private:
  struct Slot {
    std::uint32_t key_offset;
    std::uint32_t key_size;
    std::uint32_t value_offset;
    std::uint32_t value_size;
  };

  std::string_view key_in(const Slot& slot) const { return {keys_.data() + slot.key_offset, slot.key_size}; }

  std::vector<Slot> slots_;
  std::string keys_;  // The keys lie apart from the values, so that a search touches little memory.
  std::string values_;
  std::uint64_t first_number_ = 0;  // What the first key ends with.
};

using PagePtr = std::shared_ptr<const Page>;

// Collects the entries of one page after another.
class Page::Builder {
 public:
  // One write costs the cache a whole page, and each page costs a scan a lookup in the cache.
  static constexpr std::size_t max_entries = 128;
  static constexpr std::size_t max_bytes = std::size_t{64} << 10;

  std::size_t size() const { return slots_.size(); }
  bool is_full() const { return slots_.size() >= max_entries || keys_.size() + values_.size() >= max_bytes; }

  // Keys come in ascending order or in descending order, which finish() is told.
  void add(std::string_view key, std::string_view value);
  PagePtr finish(bool is_descending) const;
  void clear();

 private:
  std::vector<Slot> slots_;
  std::string keys_;
  std::string values_;
};

}  // namespace sheaf::txn
