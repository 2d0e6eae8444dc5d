#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace sheaf::test {

// Each fuzzer defines it. It may throw a sheaf::Error, but not InternalError.
void fuzz(std::string_view input);

inline void require(bool holds, std::string_view problem) {
  if (holds) return;
  std::fprintf(stderr, "%.*s\n", static_cast<int>(problem.size()), problem.data());
  std::abort();
}

}  // namespace sheaf::test
