#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/bson/value.h"

namespace sheaf::test {

// A seeded generator that gives the same sequence on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next();
  std::size_t below(std::size_t limit) { return next() % limit; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  template <class Element, std::size_t count>
  const Element& pick(const Element (&elements)[count]) {
    return elements[below(count)];
  }

 private:
  std::uint64_t state_;
};

// Of any type. The values crowd around the edges of each type, so that near and equal pairs are common.
bson::Value random_value(Random& random, int depth = 2);
bson::Value random_number(Random& random);

}  // namespace sheaf::test
