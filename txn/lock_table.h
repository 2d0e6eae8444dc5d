#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/base/interrupt.h"

namespace sheaf::txn {

class Transaction;

// Named locks that keep changes to a collection's definition apart from the transactions that use it. Thread-safe.
// Whoever wants a name exclusively waits for those who share it, and new sharers wait behind.
class LockTable {
 public:
  LockTable();
  ~LockTable();

  bool try_share(const std::string& name, const Transaction* sharer);
  void share(const std::string& name, const Transaction* sharer, const Interrupt& interrupt);
  void release_shared(const std::string& name, const Transaction* sharer);

  // Takes all the names at once, so that two callers cannot each hold half. They must be distinct.
  void take_exclusively(std::span<const std::string> names, const Interrupt& interrupt);
  void release_exclusive(const std::string& name);

  // Returns once every lock that is held now has been released. The wait blocks no other caller.
  void wait_for_present_holders(const Interrupt& interrupt);

  std::vector<std::uint64_t> sharer_ids(const std::string& name) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace sheaf::txn
