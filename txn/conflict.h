#pragma once

#include <string>

#include "sheaf/error.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

// The error thrown when another transaction got to a key first.
struct Conflict : Error {
  enum class Cause {
    Write,  // The key is claimed, or changed after the snapshot.
    Read,   // A serializable transaction read the key, or a range that now holds it, and it changed after the snapshot.
    // So much was committed during a serializable transaction that it cannot be validated. There is no key.
    LogOverrun,
  };

  Conflict(Cause cause, std::string_view key, SnapshotPtr snapshot, std::string subject = {})
      : Error(ErrorCode::WriteConflict, "another write got to the same data first; run the transaction again"),
        cause(cause),
        key(key),
        snapshot(std::move(snapshot)),
        subject(std::move(subject)) {}

  Cause cause;
  std::string key;
  SnapshotPtr snapshot;  // The snapshot of the transaction that lost.
  std::string subject;   // What the key stands for, if its writer has said: see ContentionListener.
};

}  // namespace sheaf::txn
