#include "engine/base/parallel.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#include "engine/base/thread.h"

namespace sheaf {

std::size_t count_parts_for(std::size_t items, std::size_t least_items) {
  constexpr std::size_t max_parts = 4;
  return std::clamp<std::size_t>(std::min<std::size_t>(items / least_items, std::thread::hardware_concurrency()), 1,
                                 max_parts);
}

void run_in_parallel(std::size_t parts, const std::function<void(std::size_t part)>& work) {
  std::vector<std::exception_ptr> failures(parts);
  const auto run = [&](std::size_t part) noexcept {
    try {
      work(part);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  };

  std::vector<Thread> helpers(parts);
  std::size_t started = 1;
  try {
    for (; started < parts; ++started) helpers[started] = Thread("sheaf helper", [&run, part = started] { run(part); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): this thread does the parts that got none.
  }
  run(0);
  for (std::size_t part = started; part < parts; ++part) run(part);
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace sheaf
