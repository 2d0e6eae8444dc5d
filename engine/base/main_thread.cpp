#include "engine/base/main_thread.h"

#include <exception>

#include "engine/base/thread.h"

namespace sheaf {
namespace {

void set_default_stack_size() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, Thread::stack_bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace

int run_as_main_thread(const char* name, const std::function<int()>& work) {
  set_default_stack_size();
  sigset_t callers_mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &callers_mask);
  // The waiting thread must not take a signal that `work` has blocked in order to wait for it.
  const SignalsBlocked while_waiting;
  int status = 0;
  std::exception_ptr failure;
  Thread(name, [&] {
    pthread_sigmask(SIG_SETMASK, &callers_mask, nullptr);
    try {
      status = work();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
  return status;
}

}  // namespace sheaf
