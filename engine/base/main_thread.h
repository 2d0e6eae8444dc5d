#pragma once

#include <functional>

namespace sheaf {

// For Sheaf's own programs, never for the library: makes the process independent of `ulimit -s`. Runs `work` on a
// Thread that takes the caller's place, signals included, and gives other libraries' threads stacks of the same size.
// Returns what `work` returns, or throws what it throws.
int run_as_main_thread(const char* name, const std::function<int()>& work);

}  // namespace sheaf
