#include "query/lang/common/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

// Sanitizers and unoptimised code make frames several times as large.
#ifdef NDEBUG
constexpr std::size_t reserve_unit = 1024;
#else
constexpr std::size_t reserve_unit = 4096;
#endif
constexpr std::size_t parsing_reserve = 48 * reserve_unit;
constexpr std::size_t stages_reserve = 256 * reserve_unit;

// The stack grows down towards `lowest`. Both members are 0 if the system does not tell.
struct Stack {
  std::uintptr_t lowest = 0;
  std::size_t size = 0;
};

Stack find_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {.lowest = reinterpret_cast<std::uintptr_t>(lowest), .size = size};
}

const Stack& this_stack() {
  thread_local const Stack stack = find_stack();
  return stack;
}

// A stack that is too small for the whole reserve keeps half, so that ordinary commands still run on it.
bool has_room(std::size_t reserve) {
  const Stack& stack = this_stack();
  // On another stack the difference is huge, since it wraps around.
  const std::uintptr_t room = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.lowest;
  return room >= std::min(reserve, stack.size / 2);
}

void check_room(std::size_t reserve) {
  if (has_room(reserve)) return;
  fail(ErrorCode::Overflow, "the command has too many stages or levels for its thread's stack of {} KiB",
       this_stack().size >> 10);
}

}  // namespace

void check_stack_for_parsing() { check_room(parsing_reserve); }

bool has_stack_for_parsing() { return has_room(parsing_reserve); }

void check_stack_for_stages() { check_room(stages_reserve); }

bool has_stack_for_stages() { return has_room(stages_reserve); }

}  // namespace sheaf::query
