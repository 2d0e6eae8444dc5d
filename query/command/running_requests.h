#pragma once

#include <mutex>
#include <vector>

#include "txn/session.h"

namespace sheaf::query {

// The running requests that name a session without checking it out, so that killSessions reaches them too.
// Thread-safe. Drivers name a session in every request, so it is sharded, and a shard's mutex is a leaf.
class RunningRequests {
  struct Shard;

 public:
  // Lists a request for as long as it lives.
  class Entry {
   public:
    Entry(RunningRequests& requests, const txn::SessionId& session, Interrupt& interrupt);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    friend class RunningRequests;

    Shard& shard_;
    txn::SessionId session_;
    Interrupt& interrupt_;
  };

  void interrupt(const txn::SessionId& session);

 private:
  struct Shard {
    std::mutex mutex;
    std::vector<const Entry*> entries;
  };

  static constexpr std::size_t shard_count = 32;

  // Session ids are random.
  Shard& shard_of(const txn::SessionId& id) { return shards_[static_cast<unsigned char>(id.back()) % shard_count]; }

  Shard shards_[shard_count];
};

}  // namespace sheaf::query
