#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "sheaf/error_code.h"

namespace sheaf {

class ContentionListener;

// Names a thread of the program that embeds Sheaf. Requests from the network have none: a driver may send the next
// statement of a transaction on any connection.
enum class Caller : std::uint64_t { None };

// Tells whether the client of a request has closed its connection. Asking may cost a system call.
class DisconnectProbe {
 public:
  virtual bool is_disconnected() const = 0;

 protected:
  ~DisconnectProbe() = default;
};

// Stops an operation at its time limit, when its client has gone, or when another thread asks.
// trigger() may be called by any thread; everything else belongs to the thread that runs the operation.
class Interrupt {
 public:
  // `parent` and `listener`, if given, outlive this object. Triggering the parent stops this operation too.
  explicit Interrupt(const Interrupt* parent = nullptr, Caller caller = Caller::None,
                     ContentionListener* listener = nullptr)
      : parent_(parent), caller_(caller), listener_(listener) {}

  ContentionListener* listener() const { return listener_; }  // Null for background work.

  // Throws WouldDeadlock if the operation is about to wait for a transaction that only its own caller would end.
  void check_may_wait_for(Caller holder) const;

  void set_time_limit(std::int64_t milliseconds);
  std::optional<std::int64_t> time_left_ms() const;  // Nothing without a limit.
  void trigger(ErrorCode reason) { reason_.store(reason, std::memory_order_relaxed); }

  // For an operation whose only effect is its reply. The probe outlives this object, and may be null. It is asked only
  // at intervals, so never by a short operation.
  void stop_on_disconnect(const DisconnectProbe* probe) { probe_ = probe; }

  // Throws MaxTimeMSExpired, ClientDisconnect, or the reason given to trigger().
  void check() const;

  // A check() that is cheap enough for the innermost loop. `work` weighs a step that costs many ordinary ones.
  void poll(std::uint64_t work = 1) {
    work_since_check_ += work;
    if (work_since_check_ < work_between_checks) return;
    work_since_check_ = 0;
    check();
  }

 private:
  static constexpr std::uint64_t work_between_checks = 128;

  void check_client() const;

  const Interrupt* parent_;
  Caller caller_;
  ContentionListener* listener_;
  std::atomic<ErrorCode> reason_{};
  std::int64_t deadline_ns_ = 0;  // On the steady clock. 0 is no limit.
  std::uint64_t work_since_check_ = 0;
  const DisconnectProbe* probe_ = nullptr;
  mutable std::int64_t next_probe_ns_ = 0;  // On the steady clock. 0 until the first check.
};

}  // namespace sheaf
