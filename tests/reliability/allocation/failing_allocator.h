#pragma once

#include <cstdint>

namespace sheaf::test {

// While it lives, operator new fails on this thread after `successes` more calls: once, or from then on.
class FailingAllocations {
 public:
  enum class Span { Once, Lasting };

  FailingAllocations(std::int64_t successes, Span span);
  FailingAllocations(const FailingAllocations&) = delete;
  FailingAllocations& operator=(const FailingAllocations&) = delete;
  ~FailingAllocations();

  static bool has_failed();  // Since the latest one was made.
};

}  // namespace sheaf::test
