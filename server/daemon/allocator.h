#pragma once

// How sheafd sets up malloc. It uses jemalloc where the build has it, and otherwise glibc's.
namespace sheaf::server {

// Says whether to keep freed memory for reuse, since getting it from the kernel again costs a page fault for every
// 4 KiB. Call it before any thread starts.
void set_up_allocator(bool keeps_freed_memory);

// Hands freed memory back to the kernel. A busy server may keep what was freed in the last few seconds.
void release_freed_memory(bool is_busy);

}  // namespace sheaf::server
