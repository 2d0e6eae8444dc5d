#include "engine/storage/iterator.h"

#include <rocksdb/db.h>

#include <tuple>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/storage/status.h"
#include "engine/storage/sweeper.h"

namespace sheaf::storage {

struct Iterator::State {
  struct Closer {
    void operator()(rocksdb::Iterator* closed) const {
      const InsideRocksDB inside;
      delete closed;
    }
  };

  // RocksDB keeps pointers to the bounds. Without bounds a seek would run over all the tombstones beyond the range.
  rocksdb::Iterator& unparked() {
    if (position) return *position;
    rocksdb::ReadOptions options;
    options.snapshot = snapshot->moment;
    options.ignore_range_deletions = true;
    options.iterate_lower_bound = &lower;
    options.iterate_upper_bound = &upper;
    position.reset(snapshot->db->NewIterator(options));
    return *position;
  }

  // RocksDB's iterator may allocate as it is destroyed, so one that has run out of memory is left behind.
  template <class Move>
  void move(Move move) {
    snapshot->read([&] {
      try {
        move();
      } catch (const std::bad_alloc&) {
        std::ignore = position.release();
        throw;
      }
    });
  }

  Sweeper* sweeper;
  Snapshot snapshot;
  KeyRange range;
  Direction direction;
  rocksdb::Slice lower{range.lower};
  rocksdb::Slice upper{range.upper};
  std::unique_ptr<rocksdb::Iterator, Closer> position;  // Null while it is parked.
  std::vector<char> copy;                               // The key, and then the value.
};

void Iterator::Handle::park() const {
  if (const std::shared_ptr<State> state = state_.lock()) state->position.reset();
}

Iterator::Iterator(Snapshot snapshot, KeyRange range, Direction direction, Sweeper* sweeper,
                   std::optional<std::string_view> start)
    : state_(std::make_shared<State>(sweeper, std::move(snapshot), std::move(range), direction)) {
  seek(start.value_or(direction == Direction::Forward ? state_->range.lower : state_->range.upper));
}

void Iterator::advance() {
  const bool is_forward = state_->direction == Direction::Forward;
  if (!state_->position) return seek(is_forward ? std::string(key_) + '\0' : key_);
  const std::uint64_t passed = Sweeper::passed_by_this_thread();
  state_->move([&] { is_forward ? state_->position->Next() : state_->position->Prev(); });
  read_position(passed);
}

void Iterator::seek(std::string_view boundary) {
  const std::uint64_t passed = Sweeper::passed_by_this_thread();
  state_->move([&] {
    rocksdb::Iterator& position = state_->unparked();
    if (state_->direction == Direction::Forward) {
      position.Seek(boundary);
    } else {
      position.SeekForPrev(boundary);
      if (position.Valid() && position.key() == boundary) position.Prev();
    }
  });
  read_position(passed);
}

void Iterator::read_position(std::uint64_t passed_before) {
  State& state = *state_;
  const std::uint64_t passed = Sweeper::passed_by_this_thread() - passed_before;
  if (passed > 0 && state.sweeper != nullptr) state.sweeper->note_passed(passed, state.range);
  valid_ = state.position->Valid();
  if (!valid_) return check(state.position->status(), "read");

  const std::string_view key = state.position->key().ToStringView();
  const std::string_view value = state.position->value().ToStringView();
  if (state.copy.size() < key.size() + value.size()) state.copy.resize(key.size() + value.size());
  char* at = state.copy.data();
  key_ = {at, key.copy(at, key.size())};
  value_ = {at + key.size(), value.copy(at + key.size(), value.size())};
}

}  // namespace sheaf::storage
