#include "engine/base/thread.h"

#include <memory>
#include <system_error>
#include <utility>

#include "engine/base/fail.h"

namespace sheaf {
namespace {

struct Launch {
  const char* name;
  std::function<void()> work;
};

void* run(void* argument) noexcept {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
  pthread_setname_np(pthread_self(), launch->name);
  launch->work();
  return nullptr;
}

}  // namespace

// A fault's signal stays open, so that the host's crash handler also runs for a fault on one of our threads.
SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

Thread::Thread(const char* name, std::function<void()> work) {
  auto launch = std::make_unique<Launch>(name, std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const SignalsBlocked inherited;
  pthread_t handle{};
  const int error = pthread_create(&handle, &attributes, run, launch.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) fail(ErrorCode::OperationFailed, "cannot start a thread: {}", std::generic_category().message(error));
  std::ignore = launch.release();  // The thread owns it.
  handle_ = handle;
}

Thread::Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}

Thread& Thread::operator=(Thread&& other) noexcept {
  join();
  handle_ = std::exchange(other.handle_, std::nullopt);
  return *this;
}

void Thread::join() {
  if (handle_) pthread_join(*std::exchange(handle_, std::nullopt), nullptr);
}

}  // namespace sheaf
