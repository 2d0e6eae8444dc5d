#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "engine/base/file.h"
#include "engine/base/mutex.h"
#include "engine/storage/batch.h"
#include "engine/storage/obsolete_tables.h"

namespace sheaf::storage {

// The bytes of a store's files.
struct Usage {
  std::int64_t tables = 0;
  std::int64_t largest_table = 0;
  std::int64_t level_0 = 0;  // The tables that flushes have written, which are compacted all at once.
  std::int64_t logs = 0;     // The write-ahead logs. A flush needs as much again before it can remove them.
};

// The room on a store's disk, and the file RESERVE, which holds some of it back from every other program. Thread-safe.
//
// Removing data takes room: first for the log, and then for a compaction, which writes its output before it removes its
// input. So the store's files are sized in units of 1/256 of what the store could grow to, no compaction needs more
// than 20 units, and the reserve holds that much. Whatever meets a full disk borrows from the reserve, and measure()
// fills it again. Ordinary writes are refused before they could need it.
class Space {
 public:
  static constexpr std::string_view reserve_name = "RESERVE";

  struct Reading {
    bool admits(std::int64_t bytes, WriteKind kind) const;

    Usage usage;
    std::int64_t unit = 0;      // The size for a memtable and for a table.
    std::int64_t room = 0;      // The disk's free space together with the reserve.
    std::int64_t spare = 0;     // What is left of `room` once the reserve is whole. It may be negative.
    std::int64_t borrowed = 0;  // How much the store has grown, by tombstones, since the reserve was last whole.
  };

  // A write's place among those that wait for room. They get it in order, because each holds a snapshot: if later
  // ones could pass it, all that they overwrite would stay on the disk, and leave no room for it.
  class Waiter {
   public:
    Waiter(Space& space, std::int64_t bytes);
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter();

    std::int64_t bytes_ahead() const;  // Of the writes that came earlier.

   private:
    Space& space_;
    std::list<std::int64_t>::iterator place_;
  };

  // The unit never exceeds `largest_unit`. This changes no file.
  Space(std::string directory, std::int64_t largest_unit);

  // Asks the disk, and brings the reserve to the size that a store of `usage` calls for, as far as there is room.
  Reading measure(const Usage& usage);

  // True if the latest reading leaves no doubt that a write of that size fits. Otherwise it takes a new one.
  bool try_spend(std::int64_t bytes) { return allowance_.fetch_sub(bytes) >= bytes; }

  // Gives part of the reserve back to the disk, for a write that found none. False if it is empty.
  bool lend(std::int64_t bytes);

  // A compaction must leave what the logs need for their flush. This waits for obsolete tables to be deleted.
  bool lets_compaction_write(std::int64_t bytes);

  const std::shared_ptr<ObsoleteTables>& obsolete_tables() const { return obsolete_tables_; }  // RocksDB's listener.

 private:
  bool has_room_for_compaction(std::int64_t bytes);
  std::int64_t free_bytes() const;
  std::int64_t compaction_room(const Usage& usage, std::int64_t unit, std::int64_t room) SHEAF_REQUIRES(mutex_);
  void resize_reserve(std::int64_t size) SHEAF_REQUIRES(mutex_);

  const std::string directory_;
  const std::int64_t largest_unit_;
  const std::shared_ptr<ObsoleteTables> obsolete_tables_ = std::make_shared<ObsoleteTables>();
  std::atomic<std::int64_t> allowance_ = 0;
  Mutex mutex_;                                           // A leaf.
  std::optional<File> reserve_ SHEAF_GUARDED_BY(mutex_);  // Nothing until the file exists.
  std::int64_t held_ SHEAF_GUARDED_BY(mutex_) = 0;        // Its size.
  std::int64_t logs_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::int64_t size_before_borrowing_ SHEAF_GUARDED_BY(mutex_) = INT64_MAX;  // Of tables and logs.
  std::int64_t promised_to_compactions_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::list<std::int64_t> waiting_bytes_ SHEAF_GUARDED_BY(mutex_);  // One entry for each Waiter, oldest first.
};

}  // namespace sheaf::storage
