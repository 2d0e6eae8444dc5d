#include "tests/support/paused_thread.h"

#include <future>
#include <optional>
#include <utility>

namespace sheaf::test {

struct PausedThread::State {
  std::promise<bool> arrived;  // False if the work ended without reaching the point.
  std::future<void> done;
  std::optional<std::promise<void>> release{std::in_place};  // Destroying it releases the thread too.
};

PausedThread::PausedThread(PausePoint point, std::function<void()> work) : state_(std::make_unique<State>()) {
  std::future<bool> arrived = state_->arrived.get_future();
  state_->done = std::async(std::launch::async, [&signal = state_->arrived, point, work = std::move(work),
                                                 released = state_->release->get_future()] {
    bool reached = false;
    std::function<void(PausePoint)> handler = [&](PausePoint here) {
      if (here != point || std::exchange(reached, true)) return;
      signal.set_value(true);
      released.wait();
    };
    pause_handler = &handler;
    const std::shared_ptr<void> on_exit(nullptr, [&](void* /*nothing*/) {
      pause_handler = nullptr;
      if (!reached) signal.set_value(false);
    });
    work();
  });
  if (arrived.get()) return;
  state_->done.get();
  throw std::logic_error("the thread ended without reaching its pause point");
}

PausedThread::~PausedThread() = default;

void PausedThread::finish() {
  state_->release.reset();
  state_->done.get();
}

}  // namespace sheaf::test
