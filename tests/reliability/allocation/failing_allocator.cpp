#include "tests/reliability/allocation/failing_allocator.h"

#include <cstdlib>
#include <new>

namespace sheaf::test {
namespace {

constexpr std::int64_t never = INT64_MAX;

thread_local std::int64_t successes_left = never;
thread_local bool fails_once = false;
thread_local bool any_has_failed = false;

void* allocate(std::size_t size) {
  if (successes_left > 0) {
    if (successes_left != never) --successes_left;
    return std::malloc(size);
  }
  any_has_failed = true;
  if (fails_once) successes_left = never;
  return nullptr;
}

}  // namespace

FailingAllocations::FailingAllocations(std::int64_t successes, Span span) {
  successes_left = successes;
  fails_once = span == Span::Once;
  any_has_failed = false;
}

FailingAllocations::~FailingAllocations() { successes_left = never; }

bool FailingAllocations::has_failed() { return any_has_failed; }

}  // namespace sheaf::test

void* operator new(std::size_t size) {
  void* memory = sheaf::test::allocate(size);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void* operator new[](std::size_t size) { return operator new(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return sheaf::test::allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return sheaf::test::allocate(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

// RocksDB, once an exception has passed through it, is left behind on purpose.
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }
