#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rocksdb {
class DB;
class Snapshot;
}  // namespace rocksdb

namespace sheaf::storage {

class Sweeper;

// Keys from `lower` up to, and not including, `upper`.
struct KeyRange {
  static KeyRange with_prefix(const std::string& prefix);

  std::string lower;
  std::string upper;
};

enum class Direction { Forward, Backward };

// Keeps the store's content at one moment readable.
using Snapshot = std::shared_ptr<const rocksdb::Snapshot>;

// Walks one range in one direction, and starts on its first key. key() and value() last until it moves.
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

  Iterator(rocksdb::DB& db, Sweeper* sweeper, Snapshot snapshot, KeyRange range, Direction direction);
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
