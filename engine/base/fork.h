#pragma once

#include <cstdint>

// A child of fork() has a copy of every open store, but none of its threads, and must leave its files to the parent.
namespace sheaf {

// Remembers the process in which it was made.
class ProcessIdentity {
 public:
  ProcessIdentity();

  bool is_inherited() const;  // Whether this is a child of that process.

 private:
  std::uint64_t forks_;
};

// While one lives, fork() waits. It covers changes to process-wide state, which a child must not find half made.
class ForkBarrier {
 public:
  ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

// A child shares the flock of a descriptor that it inherits. It closes those that are named here as it starts.
void close_in_children(int descriptor);
void stop_closing_in_children(int descriptor) noexcept;

}  // namespace sheaf
