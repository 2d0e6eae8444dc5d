#pragma once

#include <string>

#include "sheaf/error.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

// Another transaction got to a key first.
struct Conflict : Error {
  enum class Cause {
    Write,       // The key is claimed, or changed after the snapshot.
    Read,        // A serializable transaction read the key, or where it now is, and it changed after the snapshot.
    LogOverrun,  // Too much was committed during a serializable transaction to tell. There is no key.
  };

  Conflict(Cause cause, std::string_view key, SnapshotPtr snapshot, std::string subject = {})
      : Error(ErrorCode::WriteConflict, "another write got to the same data first; run the transaction again"),
        cause(cause),
        key(key),
        snapshot(std::move(snapshot)),
        subject(std::move(subject)) {}

  Cause cause;
  std::string key;
  SnapshotPtr snapshot;  // The loser's.
  std::string subject;   // What the key stands for, if its writer has said: see ContentionListener.
};

}  // namespace sheaf::txn
