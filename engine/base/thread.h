#pragma once

#include <pthread.h>

#include <csignal>
#include <cstddef>
#include <functional>
#include <optional>

namespace sheaf {

// Blocks every signal that can be sent from outside, on this thread and on the threads that it starts meanwhile.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

// One of Sheaf's own threads. It takes none of the host's signals, and its stack does not depend on `ulimit -s`.
// The destructor joins it.
class Thread {
 public:
  static constexpr std::size_t stack_bytes = std::size_t{8} << 20;

  Thread() = default;
  // `name` is what debuggers and `top` show, in at most 15 bytes. `work` must not throw.
  Thread(const char* name, std::function<void()> work);
  Thread(Thread&& other) noexcept;
  Thread& operator=(Thread&& other) noexcept;
  ~Thread() { join(); }

  void join();  // Does nothing unless it is started.

 private:
  std::optional<pthread_t> handle_;
};

}  // namespace sheaf
