#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tools/shell/interrupt.h"
#include "tools/shell/target.h"

namespace sheaf::shell {

// The clients and sessions that JavaScript knows by number. Every command runs in a session, so that Ctrl-C can cancel
// it. Only cancel_running() may be called from another thread.
class Connections {
 public:
  explicit Connections(const InterruptSignal& interrupt) : interrupt_(interrupt) {}

  // A target that is open already gives the same client, because a directory cannot be opened twice.
  int open(const Target& target);
  // Always makes a new client, which logs in afresh. For a directory, it attaches to the owner.
  int reopen(const std::string& location, LoginOptions login);
  void close_all();

  int start_session(int client);
  void end_session(int session) { sessions_.erase(session); }

  // From begin() to abort(), which must also follow a commit(), the session's commands are a transaction.
  Document run(int session, const std::string& database, const Document& command);
  void begin(int session, const TransactionOptions& options);
  void commit(int session);
  void abort(int session) { sessions_.at(session).transaction.reset(); }

  // Stops the command that is running, if one is. Its transaction and its session's cursors end with it.
  void cancel_running();

 private:
  struct OpenTarget {
    std::string name;
    Client client;
  };

  struct OpenSession {
    Client client;
    Session session;
    std::optional<Transaction> transaction{};
    bool cancelled = false;  // Guarded by mutex_ while this session is running_.
  };

  class Running;

  OpenSession& usable(int session);

  const InterruptSignal& interrupt_;
  std::vector<OpenTarget> targets_;
  std::map<int, OpenSession> sessions_;
  int last_session_ = 0;
  bool is_read_only_ = false;  // Whether the first target was.

  std::mutex mutex_;
  OpenSession* running_ = nullptr;  // Guarded by mutex_.
};

}  // namespace sheaf::shell
