#include "server/daemon/allocator.h"

#include <algorithm>

#ifdef SHEAF_HAS_JEMALLOC

#include <jemalloc/jemalloc.h>
#include <sys/types.h>

#include <initializer_list>

// jemalloc reads this as it starts. By default it would neither keep a large piece of freed memory nor cut it up for
// smaller uses, and each connection's thread would cache over 100 KB.
const char* malloc_conf =
    "oversize_threshold:0,lg_extent_max_active_fit:64,tcache_nslots_small_min:4,tcache_nslots_small_max:32";

#else

#include <malloc.h>

#endif

namespace sheaf::server {
namespace {

constexpr std::int64_t trim_interval_ms = 2000;

// A client that pauses between two large requests should find the memory still there.
constexpr int idle_runs_before_release = 2;

#ifdef SHEAF_HAS_JEMALLOC

static_assert(MALLCTL_ARENAS_ALL == 4096);

void release_long_unused_memory() { mallctl("arena.4096.decay", nullptr, nullptr, nullptr, 0); }

}  // namespace

void release_freed_memory() { mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0); }

void set_up_allocator(bool keeps_freed_memory) {
  if (keeps_freed_memory) return;
  ssize_t at_once = 0;
  for (const char* setting : {"arena.0.dirty_decay_ms", "arenas.dirty_decay_ms"}) {
    mallctl(setting, nullptr, nullptr, &at_once, sizeof at_once);
  }
}

#else

void release_long_unused_memory() { release_freed_memory(); }

}  // namespace

void release_freed_memory() { malloc_trim(0); }

void set_up_allocator(bool keeps_freed_memory) {
  if (!keeps_freed_memory) return;
  mallopt(M_MMAP_THRESHOLD, 4 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 8 << 20);  // NOLINT(concurrency-mt-unsafe)
}

#endif

MemoryTrimmer::MemoryTrimmer(Wakefulness& wakefulness)
    : task_(
          "sheaf trim", trim_interval_ms, wakefulness,
          [this, &wakefulness] {
            idle_runs_ = wakefulness.is_awake() ? 0 : std::min(idle_runs_ + 1, idle_runs_before_release);
            idle_runs_ == idle_runs_before_release ? release_freed_memory() : release_long_unused_memory();
          },
          [this] { return idle_runs_ < idle_runs_before_release ? 0 : INT64_MAX; }) {}

}  // namespace sheaf::server
