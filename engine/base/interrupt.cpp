#include "engine/base/interrupt.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"

namespace sheaf {

void Interrupt::set_time_limit(std::int64_t milliseconds) { deadline_ns_ = steady_ns() + milliseconds * 1'000'000; }

std::optional<std::int64_t> Interrupt::time_left_ms() const {
  return deadline_ns_ == 0 ? std::nullopt : std::optional((deadline_ns_ - steady_ns()) / 1'000'000);
}

void Interrupt::check_may_wait_for(Caller holder) const {
  if (holder == Caller::None || holder != caller_) return;
  fail(ErrorCode::WouldDeadlock,
       "this call would wait for a transaction that its own thread has open: pass it the transaction, or end that "
       "first");
}

void Interrupt::check() const {
  if (const ErrorCode reason = reason_.load(std::memory_order_relaxed); reason != ErrorCode{}) {
    fail(reason, "the operation was stopped: {}", code_name(reason));
  }
  if (deadline_ns_ != 0 && steady_ns() >= deadline_ns_) {
    fail(ErrorCode::MaxTimeMSExpired, "the operation ran past its maxTimeMS");
  }
  if (parent_ != nullptr) parent_->check();
  if (probe_ != nullptr) check_client();
}

void Interrupt::check_client() const {
  constexpr std::int64_t probe_interval_ns = 20'000'000;
  const std::int64_t now_ns = steady_ns();
  if (now_ns < next_probe_ns_) return;
  if (next_probe_ns_ != 0 && probe_->is_disconnected()) {
    fail(ErrorCode::ClientDisconnect, "the operation was stopped, because its client has closed the connection");
  }
  next_probe_ns_ = now_ns + probe_interval_ns;
}

}  // namespace sheaf
