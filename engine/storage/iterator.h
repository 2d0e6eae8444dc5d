#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/storage/key_range.h"
#include "engine/storage/snapshot.h"

namespace sheaf::storage {

class Sweeper;

enum class Direction { Forward, Backward };

// Walks one range in one direction, and starts on its first key. key() and value() last until it moves.
//
// It does not know of erased prefixes, and may show their keys until a compaction has removed them. Before RocksDB 8.7,
// an iterator that heeds range tombstones takes a block that it cannot read for the end of a level, and reports no
// error.
class Iterator {
 public:
  struct State;

  // Reaches an iterator wherever it has been moved, and does nothing once that is gone.
  class Handle {
   public:
    explicit Handle(const Iterator& iterator) : state_(iterator.state_) {}

    bool has_expired() const { return state_.expired(); }
    // An iterator keeps alive the memtables and files of the moment when it was made. This lets go of them until its
    // next move, which then costs a seek.
    void park() const;

   private:
    std::weak_ptr<State> state_;
  };

  // With a `start`, it begins as after seek(start).
  Iterator(Snapshot snapshot, KeyRange range, Direction direction, Sweeper* sweeper = nullptr,
           std::optional<std::string_view> start = {});
  Iterator(Iterator&&) noexcept = default;

  bool valid() const { return valid_; }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

  void advance();
  // Going forward, to the first key at or above `boundary`. Going backward, to the last key below it.
  void seek(std::string_view boundary);

 private:
  void read_position(std::uint64_t passed_before);

  std::shared_ptr<State> state_;
  std::string_view key_;  // These are in the state's own copy, which outlasts a parking.
  std::string_view value_;
  bool valid_ = false;
};

}  // namespace sheaf::storage
