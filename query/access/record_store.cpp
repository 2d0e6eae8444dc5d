#include "query/access/record_store.h"

#include <absl/container/flat_hash_set.h>
#include <random>

#include "engine/base/random.h"
#include "query/catalog/collection_state.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

// A guess at an id costs about as much as scanning this many documents, and sorting them by a random key.
constexpr double documents_per_guess = 8;

std::int64_t size_of(bson::DocumentView document) { return std::ssize(document.bytes()); }

}  // namespace

storage::KeyRange RecordStore::key_range(const Collection& collection) {
  return storage::KeyRange::with_prefix(txn::make_key(txn::KeySpace::Data, collection.id));
}

RecordStore::Key RecordStore::key_of(RecordId record) const {
  Key key{{static_cast<char>(txn::KeySpace::Data)}};
  store(&key.data[1], __builtin_bswap64(collection_.id));
  store(&key.data[txn::id_prefix_size], __builtin_bswap64(record));
  return key;
}

std::string RecordStore::size_key() const { return txn::make_key(txn::KeySpace::Size, collection_.id); }

// No record has come or gone since the store opened, or this would be loaded. So any snapshot gives the same answer.
std::atomic<RecordId>& RecordStore::last_record() const {
  std::atomic<RecordId>& last = collection_.state->last_record();
  if (RecordId unknown = CollectionState::unknown_record; last == unknown) {
    const txn::Transaction::Unrecorded unrecorded(transaction_);
    last.compare_exchange_strong(unknown, outermost_id(storage::Direction::Backward));
  }
  return last;
}

RecordId RecordStore::last_id() const { return last_record(); }

RecordStore::Walk RecordStore::walk(storage::Direction direction, RecordId first, RecordId end) const {
  return Walk(transaction_.scan(
      {.lower = std::string(key_of(first).bytes()), .upper = std::string(key_of(end).bytes())}, direction));
}

RecordId RecordStore::outermost_id(storage::Direction from) const {
  Walk records = walk(from);
  return records.next() ? records.id() : 0;
}

void RecordStore::cache_range(RecordId first, RecordId end) const {
  for (Walk records = walk(storage::Direction::Forward, first, end); records.next() && records.is_being_cached();) {
  }
}

std::vector<RecordId> RecordStore::split(std::size_t parts) const {
  const RecordId first = parts > 1 ? outermost_id(storage::Direction::Forward) : 0;
  std::vector<RecordId> bounds{first};
  for (std::size_t part = 1; part < parts; ++part) bounds.push_back(first + (last_id() - first) / parts * part);
  bounds.push_back(UINT64_MAX);
  return bounds;
}

bool RecordStore::can_sample(std::size_t count) const {
  const auto documents = static_cast<double>(size().count);
  const auto ids =
      static_cast<double>(outermost_id(storage::Direction::Backward) - outermost_id(storage::Direction::Forward) + 1);
  return documents > 0 && static_cast<double>(count) * ids / documents * documents_per_guess <= documents;
}

// A guess that misses is dropped. Taking the next record instead would favour those that follow a gap.
std::vector<RecordId> RecordStore::sample(std::size_t count, Interrupt& interrupt) const {
  count = std::min<std::size_t>(count, size().count);
  std::mt19937_64 generator(random_bits());
  std::uniform_int_distribution<RecordId> any_id(outermost_id(storage::Direction::Forward),
                                                 outermost_id(storage::Direction::Backward));
  absl::flat_hash_set<RecordId> drawn;
  std::vector<RecordId> records;
  while (records.size() < count) {
    interrupt.poll();
    const RecordId record = any_id(generator);
    if (fetch_untracked(record) && drawn.insert(record).second) records.push_back(record);
  }
  return records;
}

RecordId RecordStore::insert(const bson::Document& document) const {
  const std::optional<Series>& series = collection_.options.series;
  const RecordId record = series && series->has_sources() ? collection_.state->source_runs().next_id(
                                                                document[series->meta_field].bytes(), last_record())
                                                          : ++last_record();
  std::string key(key_of(record).bytes());
  if (record <= last_tracked_record) {
    transaction_.write_claimed(std::move(key), document.shared_bytes());  // No one else has the id.
  } else {
    transaction_.write_untracked(std::move(key), document.shared_bytes());
  }
  transaction_.add_to_tally(size_key(), {.count = 1, .bytes = size_of(document)});
  return record;
}

void RecordStore::replace(RecordId record, bson::DocumentView before, const bson::Document& after) const {
  const std::int64_t growth = size_of(after) - size_of(before);
  transaction_.write_claimed(std::string(key_of(record).bytes()), after.shared_bytes(), before.bytes().size());
  if (growth != 0) transaction_.add_to_tally(size_key(), {.bytes = growth});
}

void RecordStore::erase(RecordId record, bson::DocumentView document) const {
  last_record();  // While the record is still there, so that its id is not given out again.
  transaction_.add_to_tally(size_key(), {.count = -1, .bytes = -size_of(document)});
  transaction_.write_claimed(std::string(key_of(record).bytes()), nullptr, document.bytes().size());
}

}  // namespace sheaf::query
