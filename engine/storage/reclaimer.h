#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>

#include "engine/base/interrupt.h"
#include "engine/base/thread.h"
#include "engine/storage/backoff.h"
#include "engine/storage/garbage.h"

namespace rocksdb {
class DB;
}

namespace sheaf::storage {

class RocksInstance;

// Gives space back, by running the compactions that RocksDB would not start by itself. It works in rounds, on a thread
// of its own. Thread-safe.
//
// Garbage is worth a compaction once it has stopped growing, makes up a quarter of its range, and adds up to a
// sixteenth of the store, or at least 4 and at most 64 MiB. So the work is in proportion to the writes that caused it.
class Reclaimer {
 public:
  // Each level asks for less before it compacts.
  enum class Need {
    None,
    Closing,     // It does not wait for the garbage to stop growing.
    Room,        // A writer waits. The garbage need not add up, and 1/256 of a range will do.
    Everything,  // Any garbage will do.
  };

  explicit Reclaimer(RocksInstance& database);
  ~Reclaimer() { stop(); }

  // Starts a round at once. Returns a ticket for has_finished().
  std::uint64_t ask(Need need);
  bool has_finished(std::uint64_t ticket);

  // Compacts the ranges, whatever they hold. Throws the failure, or what `interrupt` does.
  void compact(std::vector<KeyRange> ranges, const Interrupt& interrupt);

  // Cancels the compaction under way, and ends the thread.
  void stop();

 private:
  struct Request {
    std::vector<KeyRange> ranges;
    std::exception_ptr failure;
    std::atomic<bool> is_done = false;
    std::atomic<bool> is_abandoned = false;
  };

  // A stretch of keys to compact, and the piles that lie in it.
  struct Task {
    KeyRange range;
    std::vector<GarbageLedger::Key> piles;
  };

  void run();
  bool is_resting() const;
  bool is_waiting_for_time() const;
  void serve(Request& request);
  void run_round(Need need);
  void survey();
  void ripen();
  void add_doubtful_garbage();
  std::vector<Task> choose_tasks(Need need);
  std::int64_t size_of(const KeyRange& range) const;
  void compact_range(const KeyRange& range);
  void compact_slice(const KeyRange& range);

  RocksInstance& database_;
  rocksdb::DB& db_;
  std::atomic<bool> is_cancelled_ = false;  // RocksDB watches it during a compaction, and may set it.

  // Only the thread uses these.
  GarbageLedger::Piles ripe_;
  std::int64_t survey_due_ms_;
  std::int64_t inherited_bytes_;  // Of the tables above the last level at opening, until a writer needs room.
  std::uint64_t latest_sequence_ = 0;
  std::int64_t written_ms_ = 0;  // When a round last found that sequence number changed.
  std::int64_t rest_until_ms_ = 0;
  Backoff backoff_;
  std::int64_t garbage_at_failure_ = 0;

  Mutex mutex_;  // A leaf.
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Request>> requests_ SHEAF_GUARDED_BY(mutex_);  // The first may be under way.
  Need need_ SHEAF_GUARDED_BY(mutex_) = Need::None;
  std::uint64_t rounds_begun_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::uint64_t rounds_finished_ SHEAF_GUARDED_BY(mutex_) = 0;
  bool is_serving_ SHEAF_GUARDED_BY(mutex_) = false;
  bool is_stopping_ SHEAF_GUARDED_BY(mutex_) = false;
  Thread thread_;
};

}  // namespace sheaf::storage
