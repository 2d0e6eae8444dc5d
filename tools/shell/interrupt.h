#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace sheaf::shell {

// Ctrl-C, as a state that stays raised until it is cleared. Thread-safe.
class InterruptSignal {
 public:
  // Keeps SIGINT from ending the process. Call it before any thread starts, so that only the thread of listen()
  // receives it.
  static void block_signal();

  InterruptSignal();
  InterruptSignal(const InterruptSignal&) = delete;
  InterruptSignal& operator=(const InterruptSignal&) = delete;
  ~InterruptSignal();

  // From now on SIGINT raises the state, and then calls `on_raised` on a thread of its own.
  void listen(std::function<void()> on_raised);
  void stop_listening();

  bool raised() const { return raised_; }
  void clear();
  void throw_if_raised() const;

  // Waits until the descriptor can be read, the time has passed or the state is raised, and returns whether it can be
  // read. A descriptor or time of -1 means none.
  bool wait(int descriptor, int milliseconds) const;

 private:
  int event_;  // A descriptor that is readable while the state is raised.
  std::atomic<bool> raised_ = false;
  std::jthread listener_;
};

}  // namespace sheaf::shell
