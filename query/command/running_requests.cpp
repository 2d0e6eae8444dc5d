#include "query/command/running_requests.h"

namespace sheaf::query {

RunningRequests::Entry::Entry(RunningRequests& requests, const txn::SessionId& session, Interrupt& interrupt)
    : shard_(requests.shard_of(session)), session_(session), interrupt_(interrupt) {
  const std::lock_guard lock(shard_.mutex);
  shard_.entries.push_back(this);
}

RunningRequests::Entry::~Entry() {
  const std::lock_guard lock(shard_.mutex);
  std::erase(shard_.entries, this);
}

void RunningRequests::interrupt(const txn::SessionId& session) {
  Shard& shard = shard_of(session);
  const std::lock_guard lock(shard.mutex);
  for (const Entry* entry : shard.entries) {
    if (entry->session_ == session) entry->interrupt_.trigger(ErrorCode::Interrupted);
  }
}

}  // namespace sheaf::query
