#pragma once

#include <atomic>
#include <optional>

#include "engine/bson/view.h"
#include "sheaf/error.h"

namespace sheaf::query {

struct ReadConcern {
  // Every read sees one snapshot of all commits so far. The stronger levels also wait until those are on disk.
  enum class Level { Local, Available, Majority, Linearizable, Snapshot, Serializable };

  // `latest` is the latest cluster time that the server or the client knows of. A later one is refused.
  static ReadConcern parse(bson::DocumentView given, bson::Timestamp latest);

  bool needs_durable_data() const { return level >= Level::Majority; }

  Level level = Level::Local;
  std::optional<bson::Timestamp> at_time;
};

struct WriteConcern {
  static WriteConcern parse(bson::DocumentView given);

  bool is_acknowledged = true;
  bool is_durable = true;  // Whether the reply waits for the sync.
  // The error for a concern that only a replica set could meet. The write is still made, and the reply carries the
  // error.
  std::optional<Error> unsatisfiable;
};

// The concerns of the requests that give none. Thread-safe.
struct DefaultConcerns {
  void take_from(bson::DocumentView setting);  // It may have defaultReadConcern and defaultWriteConcern.

  std::atomic<ReadConcern::Level> read_level = ReadConcern::Level::Local;
  std::atomic<bool> is_durable = true;
};

}  // namespace sheaf::query
