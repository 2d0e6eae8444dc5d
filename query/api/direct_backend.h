#pragma once

#include <mutex>
#include <vector>

#include "engine/base/fork.h"
#include "engine/base/interrupt.h"
#include "query/api/backend.h"

namespace sheaf::detail {

// A backend that hands its commands to one Sheaf store with no driver in between: the embedded store, or that of the
// process it is attached to. It keeps the sessions itself, and no write is retryable.
class DirectBackend : public Backend {
 public:
  // A session as the store knows it. They are reused, so that the store keeps one record for each thread, not for each
  // transaction.
  struct StoreSession {
    Document id;
    std::int64_t number = 0;  // The number of the session's latest transaction.
  };

  explicit DirectBackend(bool syncs) : syncs_(syncs) {}

  Document run(BackendCommand& command) final { return send(command, command.kind == BackendCommand::Kind::Write); }
  std::unique_ptr<BackendSession> start_session() final;
  bool cursors_need_sessions() const final { return false; }

  Document send(BackendCommand& command, bool commits);
  StoreSession take_session();
  void give_back(StoreSession session) noexcept;

 protected:
  // A number for the calling thread, which no thread of another process is likely to have.
  static Caller this_thread();

  // Finishes the command, which may still be added to, and returns its reply.
  virtual Document exchange(bson::Builder& command) = 0;

  void check_process() const;  // Throws in a child of fork().
  bool is_inherited() const { return owner_.is_inherited(); }

  // Without this command each run of a short program would leave its sessions' records behind.
  bson::Builder command_to_end_sessions();

 private:
  const ProcessIdentity owner_;
  const bool syncs_;
  std::mutex mutex_;
  std::vector<StoreSession> idle_;  // Guarded by mutex_.
};

}  // namespace sheaf::detail
