#include "tools/shell/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>

#include "sheaf/error.h"
#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

sigset_t interrupt_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

void InterruptSignal::block_signal() {
  const sigset_t signals = interrupt_signal();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

InterruptSignal::InterruptSignal() : event_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (event_ < 0) fail_to("create", "an event descriptor");
}

InterruptSignal::~InterruptSignal() {
  stop_listening();
  close(event_);
}

void InterruptSignal::stop_listening() {
  if (!listener_.joinable()) return;
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
}

void InterruptSignal::listen(std::function<void()> on_raised) {
  listener_ = std::jthread([this, on_raised = std::move(on_raised)](const std::stop_token& stop) {
    const sigset_t signals = interrupt_signal();
    for (int received = 0; sigwait(&signals, &received) == 0 && !stop.stop_requested();) {
      raised_ = true;
      eventfd_write(event_, 1);
      on_raised();
    }
  });
}

void InterruptSignal::clear() {
  raised_ = false;
  eventfd_t count = 0;
  eventfd_read(event_, &count);
}

void InterruptSignal::throw_if_raised() const {
  if (raised_) throw Error(ErrorCode::Interrupted, "stopped by Ctrl-C");
}

bool InterruptSignal::wait(int descriptor, int milliseconds) const {
  pollfd watched[] = {{.fd = descriptor, .events = POLLIN}, {.fd = event_, .events = POLLIN}};
  while (poll(watched, 2, milliseconds) < 0 && errno == EINTR) {
  }
  return watched[0].revents != 0 && watched[1].revents == 0;
}

}  // namespace sheaf::shell
