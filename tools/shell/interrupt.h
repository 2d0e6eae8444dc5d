#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace sheaf::shell {

// Ctrl-C, as a state that stays raised until it is cleared. Thread-safe.
class Interrupt {
 public:
  // Keeps SIGINT from ending the process. Call it before any thread starts, so that only listen()'s receives it.
  static void block_signal();

  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  // From now on SIGINT raises the state, and then calls `on_raised` on a thread of its own.
  void listen(std::function<void()> on_raised);
  void stop_listening();

  bool raised() const { return raised_; }
  void clear();
  void throw_if_raised() const;

  // Waits until the descriptor can be read, and says so, or until the time has passed or the state is raised. A
  // descriptor or time of -1 is none.
  bool wait(int descriptor, int milliseconds) const;

 private:
  int event_;  // Readable while raised.
  std::atomic<bool> raised_ = false;
  std::jthread listener_;
};

}  // namespace sheaf::shell
