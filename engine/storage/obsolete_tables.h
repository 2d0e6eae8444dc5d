#pragma once

#include <rocksdb/listener.h>

#include <map>
#include <string>

#include "engine/base/mutex.h"

namespace sheaf::storage {

// How long whoever needs room waits for another thread to finish with a snapshot or a table. That is enough for a
// thread that has lost its core. An open cursor or a long scan may take any time, so they are not waited for.
inline constexpr std::int64_t release_timeout_ms = 2000;

// The tables that compactions have replaced and that still take room. RocksDB deletes one only after every read and
// flush that began before its compaction has ended. Thread-safe.
class ObsoleteTables final : public rocksdb::EventListener {
 public:
  bool expects_deletion() const;  // Whether one has been obsolete for less than release_timeout_ms.

  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;
  void OnTableFileDeleted(const rocksdb::TableFileDeletionInfo& table) override;

 private:
  mutable Mutex mutex_;                                                       // A leaf.
  std::map<std::string, std::int64_t> expiries_ms_ SHEAF_GUARDED_BY(mutex_);  // By file name, on the steady clock.
};

}  // namespace sheaf::storage
