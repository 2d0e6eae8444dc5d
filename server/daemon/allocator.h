#pragma once

#include "engine/base/periodic_task.h"

// How sheafd sets up malloc. It uses jemalloc where the build has it, and otherwise glibc's.
namespace sheaf::server {

// Says whether to keep freed memory for reuse, since getting it from the kernel again costs a page fault for every
// 4 KiB. Call it before any thread starts.
void set_up_allocator(bool keeps_freed_memory);

void release_freed_memory();  // Hands it all back to the kernel now.

// Hands freed memory back to the kernel: what has lain unused for some seconds, and all of it once the store is idle.
class MemoryTrimmer {
 public:
  explicit MemoryTrimmer(Wakefulness& wakefulness);

 private:
  int idle_runs_ = 0;
  PeriodicTask task_;
};

}  // namespace sheaf::server
