#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "query/catalog/index.h"
#include "query/catalog/running_builds.h"
#include "query/catalog/seen_keys.h"
#include "query/catalog/source_runs.h"
#include "query/catalog/usage.h"
#include "txn/timestamp.h"

namespace sheaf::query {

// The records that commits have changed, noted for an index build to catch up on. Thread-safe.
class ChangeCapture {
 public:
  void add(txn::Timestamp committed, RecordId record);

  // Removes and returns the records changed up to `time`, sorted and distinct.
  std::vector<RecordId> take_until(txn::Timestamp time);

 private:
  std::mutex mutex_;
  std::vector<std::pair<txn::Timestamp, RecordId>> changes_;  // Guarded by mutex_. In commit order.
};

// What all versions of a collection's definition share while the store is open. Thread-safe.
class CollectionState {
 public:
  // The last record id that has been given out. No snapshot or write set has a later one. The RecordStore loads it
  // before it first inserts or erases, and until then it is `unknown_record`.
  static constexpr RecordId unknown_record = UINT64_MAX;
  std::atomic<RecordId>& last_record() { return last_record_; }

  // No record below this exists any more. It spares a capped collection a walk over those that it has dropped.
  RecordId oldest_record() const { return oldest_record_; }
  void set_oldest_record(RecordId record) { oldest_record_ = record; }

  // The caller has the collection locked exclusively, so no writer is under way. It captures until it lets go.
  std::shared_ptr<ChangeCapture> start_capture();
  // The caller shares the collection's lock.
  void note_change(txn::Transaction& writer, RecordId record) const;

  SeenKeys& seen_keys() { return seen_keys_; }
  SourceRuns& source_runs() { return source_runs_; }
  CollectionUsage& usage() { return usage_; }
  RunningBuilds& running_builds() { return running_builds_; }

 private:
  std::atomic<RecordId> last_record_ = unknown_record;
  std::atomic<RecordId> oldest_record_ = 0;
  std::vector<std::weak_ptr<ChangeCapture>> captures_;  // Guarded by the collection's lock.
  SeenKeys seen_keys_;
  SourceRuns source_runs_;
  RunningBuilds running_builds_;
  CollectionUsage usage_;
};

}  // namespace sheaf::query
