#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace sheaf::query {

// What the result of an expression, a condition or a stage depends on. The planner moves work only where these allow.
struct Dependencies {
  static constexpr std::size_t no_slot = SIZE_MAX;

  // Whether it reads a variable that is bound outside it, such as one of a join's `let`.
  bool reads_variables() const { return lowest_slot != no_slot; }

  // Adds what a part depends on, apart from the variables from `first_own_slot` on, which are bound around that part.
  void add(const Dependencies& part, std::size_t first_own_slot = no_slot) {
    paths.insert(paths.end(), part.paths.begin(), part.paths.end());
    if (part.lowest_slot < first_own_slot) lowest_slot = std::min(lowest_slot, part.lowest_slot);
    is_random = is_random || part.is_random;
    can_fail = can_fail || part.can_fail;
  }

  std::vector<std::string> paths;     // The paths read in the input document. The empty path stands for all of it.
  std::size_t lowest_slot = no_slot;  // The lowest slot among the variables that are read.
  bool is_random = false;
  bool can_fail = false;  // Whether some input makes the evaluation throw.
};

}  // namespace sheaf::query
