#include "engine/base/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <shared_mutex>
#include <vector>

#include "engine/base/mutex.h"

namespace sheaf {
namespace {

struct ForkState {
  std::shared_mutex barrier;  // fork() takes it exclusively.
  Mutex mutex;                // Only taken behind the barrier, so a child finds it free.
  std::vector<int> descriptors SHEAF_GUARDED_BY(mutex);
};

std::uint64_t forks = 0;  // Among this process's ancestors. It changes only in a child that has one thread.

ForkState& fork_state();

void start_child() {
  ForkState& state = fork_state();
  ++forks;
  std::construct_at(&state.barrier);  // Its holder had another thread id, so it cannot be unlocked.
  const Lock lock(state.mutex);
  for (const int descriptor : state.descriptors) ::close(descriptor);
  state.descriptors.clear();
}

// Never destroyed, since a static store may close after any other static has been.
ForkState& fork_state() {
  static ForkState& state = *[] {
    auto* made = new ForkState();
    pthread_atfork([] { fork_state().barrier.lock(); }, [] { fork_state().barrier.unlock(); }, start_child);
    return made;
  }();
  return state;
}

}  // namespace

ProcessIdentity::ProcessIdentity() : forks_(forks) { fork_state(); }
bool ProcessIdentity::is_inherited() const { return forks_ != forks; }

ForkBarrier::ForkBarrier() { fork_state().barrier.lock_shared(); }
ForkBarrier::~ForkBarrier() { fork_state().barrier.unlock_shared(); }

void close_in_children(int descriptor) {
  const ForkBarrier barrier;
  ForkState& state = fork_state();
  const Lock lock(state.mutex);
  state.descriptors.push_back(descriptor);
}

void stop_closing_in_children(int descriptor) noexcept {
  const ForkBarrier barrier;
  ForkState& state = fork_state();
  const Lock lock(state.mutex);
  std::erase(state.descriptors, descriptor);
}

}  // namespace sheaf
