#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

// Finding an element of a BSON array means walking to it. This remembers where the elements of a few large arrays lie,
// so that taking one after another by position is linear and not quadratic.
//
// An array is known by its address, so it is remembered only while that is sure to hold the same bytes: during a loop
// of an expression, or for as long as an operator has pinned the bytes around it. A copy remembers nothing.
class ArrayOffsets {
 public:
  // Marks a loop such as $map, for as long as it lives. Loops may nest.
  class Loop {
   public:
    explicit Loop(ArrayOffsets& offsets) : offsets_(offsets) { ++offsets_.loops_; }
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() {
      if (--offsets_.loops_ == 0 && !(offsets_.known_.empty() && offsets_.derived_.empty())) offsets_.forget_unpinned();
    }

   private:
    ArrayOffsets& offsets_;
  };

  ArrayOffsets() = default;
  ArrayOffsets(const ArrayOffsets& /*other*/) {}
  ArrayOffsets& operator=(const ArrayOffsets&) = delete;

  // Promises that the arrays within `bytes` stay as they are until the next call, which ends any earlier promise.
  void pin(std::string_view bytes);

  std::size_t size_of(const bson::Value& array);
  bson::ArrayView::Iterator at(const bson::Value& array, std::size_t position);  // The end if it is past that.

  // Returns compute(), which makes a new array of `source`, as the path "$items.price" does. Within a loop, one
  // `expression` does that only once for the same source.
  template <class Compute>
  bson::Value derive(const void* expression, const bson::Value& source, Compute compute) {
    if (loops_ == 0 || source.bytes().size() < least_known_bytes) return compute();
    Derived& latest = derived_[expression];
    if (latest.source.bytes().data() != source.bytes().data()) latest = {.source = source, .result = compute()};
    return latest.result;
  }

 private:
  static constexpr std::size_t least_known_bytes = 512;  // It is quicker to walk through fewer than to remember.

  struct Derived {
    bson::Value source;
    bson::Value result;
  };

  struct Known {
    bson::Value array;                   // If the array was computed, this keeps its address from being used again.
    std::vector<std::uint32_t> offsets;  // They are found only once the array is asked for a second time.
  };

  const std::vector<std::uint32_t>* offsets_of(const bson::Value& array);
  bool is_pinned(bson::ValueView array) const;
  void forget_unpinned();

  std::vector<Known> known_;  // From the most recently used.
  std::map<const void*, Derived> derived_;
  std::string_view pinned_;
  int loops_ = 0;
};

}  // namespace sheaf::query
