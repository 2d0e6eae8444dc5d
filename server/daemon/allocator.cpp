#include "server/daemon/allocator.h"

#ifdef SHEAF_HAS_JEMALLOC

#include <jemalloc/jemalloc.h>
#include <sys/types.h>

#include <initializer_list>

// jemalloc reads this as it starts. By default it would not keep the buffer of a large reply for the next, and each
// connection's thread would cache over 100 KB.
const char* malloc_conf =
    "dirty_decay_ms:5000,muzzy_decay_ms:0,oversize_threshold:0,tcache_nslots_small_min:4,tcache_nslots_small_max:32";

namespace sheaf::server {

void set_up_allocator(bool keeps_freed_memory) {
  if (keeps_freed_memory) return;
  ssize_t at_once = 0;
  for (const char* setting : {"arena.0.dirty_decay_ms", "arenas.dirty_decay_ms"})
    mallctl(setting, nullptr, nullptr, &at_once, sizeof at_once);
}

void release_freed_memory(bool is_busy) {
  static_assert(MALLCTL_ARENAS_ALL == 4096);
  mallctl(is_busy ? "arena.4096.decay" : "arena.4096.purge", nullptr, nullptr, nullptr, 0);
}

}  // namespace sheaf::server

#else

#include <malloc.h>

namespace sheaf::server {

void set_up_allocator(bool keeps_freed_memory) {
  if (!keeps_freed_memory) return;
  mallopt(M_MMAP_THRESHOLD, 4 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 8 << 20);  // NOLINT(concurrency-mt-unsafe)
}

void release_freed_memory(bool /*is_busy*/) { malloc_trim(0); }

}  // namespace sheaf::server

#endif
