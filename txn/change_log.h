#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string>

#include "engine/base/interrupt.h"
#include "txn/timestamp.h"

namespace sheaf::txn {

class Engine;
class Transaction;

// What each commit did, in commit order, as entries that only the layer above can read. A transaction adds them with
// Transaction::log_change(), and they are stored in its own batch. Thread-safe.
//
// Invariant: every snapshot has all the entries between its beginning() and its own time.
class ChangeLog {
 public:
  // An entry has the time of its commit, and an ordinal from 1. The other ordinals name the gaps between commits.
  struct Position {
    static Position before(Timestamp time) { return {time, 0}; }
    static Position after(Timestamp time) { return {time, UINT32_MAX}; }
    static Position of_key(std::string_view key);

    std::string key() const;
    auto operator<=>(const Position&) const = default;

    Timestamp time = 0;
    std::uint32_t ordinal = 0;
  };

  explicit ChangeLog(Engine& engine) : engine_(engine) {}

  void recover();  // Loads the log's state. It is called once, when the engine is ready for transactions.

  // Whether changes are to be logged. A writer asks while it holds a lock on what it changes.
  bool is_on() const { return is_on_; }

  // Turns the log on, which lasts across restarts. The first call waits for the open transactions, which may have
  // unlogged writes.
  void turn_on(const Interrupt& interrupt);

  // Where the log begins: entries up to this position may be missing. The log must be on.
  static Position beginning(Transaction& reader);

  static std::string size_key();  // The key of the tally that counts the entries and their bytes.

  // Erases the oldest entries until the rest fit into `max_bytes`.
  void trim(std::int64_t max_bytes, const Interrupt& interrupt);

 private:
  Engine& engine_;
  std::atomic<bool> is_on_ = false;
};

}  // namespace sheaf::txn
