#include "tools/shell/connections.h"

#include <algorithm>

#include "tools/shell/target.h"
#include "tools/shell/text.h"

namespace sheaf::shell {

// Offers a session to cancel_running() for as long as this object lives.
class Connections::Running {
 public:
  Running(Connections& owner, OpenSession& session) : owner_(owner) {
    const std::lock_guard lock(owner_.mutex_);
    owner_.interrupt_.throw_if_raised();  // Under the lock, so that no Ctrl-C falls between the check and the offer.
    owner_.running_ = &session;
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    const std::lock_guard lock(owner_.mutex_);
    owner_.running_ = nullptr;
  }

 private:
  Connections& owner_;
};

int Connections::open(const Target& target) {
  is_read_only_ = is_read_only_ || target.is_read_only;
  const auto found = std::ranges::find(targets_, target.location, &OpenTarget::name);
  if (found != targets_.end()) return static_cast<int>(found - targets_.begin());
  targets_.push_back({target.location, target.open(Target::Use::Create)});
  return static_cast<int>(targets_.size()) - 1;
}

int Connections::reopen(const std::string& location, LoginOptions login) {
  if (location == ":memory:") throw std::runtime_error("a store in memory takes no login");
  if (!is_uri(location)) login.applied_to(location);
  const Target target{location, std::move(login), is_read_only_};
  targets_.push_back({location, target.open(Target::Use::Attach)});
  return static_cast<int>(targets_.size()) - 1;
}

void Connections::close_all() {
  sessions_.clear();
  targets_.clear();
}

int Connections::start_session(int client) {
  const Client& owner = targets_.at(client).client;
  sessions_.emplace(++last_session_, OpenSession{owner, owner.start_session()});
  return last_session_;
}

// A cancelled session is of no more use, so it gets a successor. Its transaction stays behind, and fails every command
// until the user ends it: none may quietly run outside it.
Connections::OpenSession& Connections::usable(int session) {
  OpenSession& open = sessions_.at(session);
  if (open.cancelled) open.session = open.client.start_session();
  open.cancelled = false;
  return open;
}

Document Connections::run(int session, const std::string& database, const Document& command) {
  OpenSession& open = usable(session);
  const Running running(*this, open);
  return open.client[database].run_command(open.transaction ? Scope(*open.transaction) : Scope(open.session), command);
}

void Connections::begin(int session, const TransactionOptions& options) {
  OpenSession& open = usable(session);
  open.transaction = open.session.begin_transaction(options);
}

void Connections::commit(int session) { sessions_.at(session).transaction.value().commit(); }

void Connections::cancel_running() try {
  const std::lock_guard lock(mutex_);
  if (running_ == nullptr) return;
  running_->cancelled = true;
  running_->session.cancel();
} catch (const Error& error) {
  report(std::string("cannot stop the query: ") + error.what());
}

}  // namespace sheaf::shell
