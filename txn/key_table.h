#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/base/bytes.h"
#include "txn/key_queue.h"
#include "txn/timestamp.h"
#include "txn/write_set.h"

namespace sheaf::txn {

class Snapshots;

// For the keys in recent use: who has claimed each and who waits, when it last changed, and its newest value. It
// detects write conflicts and is the read cache. Thread-safe: it is sharded, and a shard's mutex is a leaf.
//
// Invariants:
// (1) No commit to a key is later than its `changed_at`, apart from one that is announced. For a key that is not here,
// the shard's `forgotten` takes that
//     role: the latest `changed_at` that the shard has evicted.
// (2) `forgotten` is at most Snapshots::horizon(), so a pinned snapshot never meets a conflict that is not real.
//     The one exception is a commit that finds no memory for its entry.
// (3) A cached value is the key's value in every snapshot from `changed_at` on.
//
// A BulkJob seldom comes back to its keys. Their entries get no value, and are forgotten soon, so that they neither
// push out the keys in use nor outgrow the processor's caches.
//
// The invariants hold for keys whose commits are all recorded here. A key that is written without a record, such as a
// new document, must be out of reach of every snapshot from before that write.
class KeyTable {
 public:
  KeyTable(const Snapshots& snapshots, std::size_t budget_bytes);
  ~KeyTable();

  // Returns the key's value at `snapshot`, which is null if the key does not exist, or nothing if the table cannot
  // tell.
  std::optional<SharedBytes> find(std::string_view key, Timestamp snapshot);
  // Offers the cache the value that the store had at `snapshot`. It is kept only if it is known to be the newest, and
  // for one of very many reads only if there is room to spare.
  enum class Reads { Few, Many };
  void fill(std::string_view key, Timestamp snapshot, const SharedBytes& value, Reads reads);

  // Records a write. A commit calls this for each of its keys, before it is published.
  void record(std::string_view key, Timestamp committed, const WriteSet::Write& write, BulkJob job = nullptr) noexcept;

  // Announces a commit to a key that `owner` has claimed, which lets it call record() after it is published. Until
  // then, or until the claim ends, the key has no cached value and counts as changed. Returns false if `owner` has no
  // claim.
  bool announce_change(std::string_view key, const Transaction* owner);

  // Returns the newest value of a key that the caller has claimed, if it is cached and the next value may be stored as
  // a patch. A read from the store applies every patch since the last whole value, so patches are rationed.
  SharedBytes base_for_patch(std::string_view key);

  // May be true for a key that has not changed. What `job` has written to other keys does not make it so.
  bool changed_after(std::string_view key, Timestamp snapshot, BulkJob job = nullptr);

  enum class Claim { Taken, AlreadyOwn, Conflict };

  // Tries to claim a key. It is a conflict if another transaction holds the key, or if it changed after `snapshot`. For
  // a caller that `would_queue`, it is also a conflict if others are queueing for the key.
  Claim claim(std::string_view key, const Transaction* owner, Timestamp snapshot, bool would_queue, BulkJob job);

  // try_grant() and wait() work as those of KeyQueue do. They serve a transaction that takes its snapshot afterwards.
  bool try_grant(std::string_view key, const KeyRequest& request);
  bool wait(std::string_view key, const KeyRequest& request, const Interrupt& interrupt);
  void release(std::string_view key, const Transaction* transaction);

  struct Demand {
    std::uint64_t holder = 0;  // The id of the transaction that has claimed the key, if it has one.
    std::size_t waiting = 0;
    Caller caller = Caller::None;  // Of that transaction.
  };

  Demand demand_for(std::string_view key) const;

  std::size_t memory_used() const;

 private:
  struct Key;  // A key together with its hash.
  class Shard;
  static constexpr std::size_t shard_count = 64;

  Shard& shard_of(const Key& key) const;

  std::unique_ptr<Shard> shards_[shard_count];
};

}  // namespace sheaf::txn
