#include "engine/storage/iterator.h"

#include <rocksdb/db.h>

#include <vector>

#include "engine/bytes.h"
#include "engine/storage/status.h"
#include "engine/storage/sweeper.h"

namespace sheaf::storage {

KeyRange KeyRange::with_prefix(const std::string& prefix) { return {.lower = prefix, .upper = prefix_end(prefix)}; }

struct Iterator::State {
  // RocksDB keeps pointers to the bounds. Without bounds a seek would run over all the tombstones beyond the range.
  rocksdb::Iterator& unparked() {
    if (position) return *position;
    rocksdb::ReadOptions options;
    options.snapshot = snapshot.get();
    options.iterate_lower_bound = &lower;
    options.iterate_upper_bound = &upper;
    position.reset(db.NewIterator(options));
    return *position;
  }

  rocksdb::DB& db;
  Sweeper* sweeper;
  Snapshot snapshot;
  KeyRange range;
  Direction direction;
  rocksdb::Slice lower{range.lower};
  rocksdb::Slice upper{range.upper};
  std::unique_ptr<rocksdb::Iterator> position;  // Null while it is parked.
  std::vector<char> copy;                       // The key, and then the value.
};

void Iterator::Handle::park() const {
  if (const std::shared_ptr<State> state = state_.lock()) state->position.reset();
}

Iterator::Iterator(rocksdb::DB& db, Sweeper* sweeper, Snapshot snapshot, KeyRange range, Direction direction)
    : state_(std::make_shared<State>(db, sweeper, std::move(snapshot), std::move(range), direction)) {
  seek(direction == Direction::Forward ? state_->range.lower : state_->range.upper);
}

void Iterator::advance() {
  const bool is_forward = state_->direction == Direction::Forward;
  if (!state_->position) return seek(is_forward ? std::string(key_) + '\0' : key_);
  const std::uint64_t passed = Sweeper::passed_by_this_thread();
  is_forward ? state_->position->Next() : state_->position->Prev();
  read_position(passed);
}

void Iterator::seek(std::string_view boundary) {
  const std::uint64_t passed = Sweeper::passed_by_this_thread();
  rocksdb::Iterator& position = state_->unparked();
  if (state_->direction == Direction::Forward) {
    position.Seek(boundary);
  } else {
    position.SeekForPrev(boundary);
    if (position.Valid() && position.key() == boundary) position.Prev();
  }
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
