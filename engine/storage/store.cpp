#include "engine/storage/store.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>

#include "engine/bytes.h"
#include "engine/fail.h"

namespace sheaf::storage {
namespace {

void check(const rocksdb::Status& status, std::string_view action) {
  if (status.ok()) return;
  const ErrorCode code = status.IsIOError() ? ErrorCode::FileStreamFailed : ErrorCode::InternalError;
  fail(code, "the store could not {}: {}", action, status.ToString());
}

rocksdb::Options make_options(std::size_t block_cache_bytes) {
  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(block_cache_bytes);
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  tables.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;

  // Writes arrive one at a time, so RocksDB's own ways of sharing the work only cost.
  options.allow_concurrent_memtable_write = false;
  options.enable_write_thread_adaptive_yield = false;
  options.memtable_insert_with_hint_prefix_extractor.reset(
      rocksdb::NewFixedPrefixTransform(Store::locality_prefix_size));

  // Every insert looks for unique keys that are not there.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;

  // Reserving space ahead would make an empty store take 70 MB.
  options.allow_fallocate = false;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace

KeyRange KeyRange::with_prefix(const std::string& prefix) { return {.lower = prefix, .upper = prefix_end(prefix)}; }

Batch::Batch(std::size_t expected_bytes) : changes_(std::make_unique<rocksdb::WriteBatch>(expected_bytes)) {}
Batch::~Batch() = default;

void Batch::put(std::string_view key, std::string_view value) { check(changes_->Put(key, value), "stage a write"); }
void Batch::erase(std::string_view key) { check(changes_->Delete(key), "stage a write"); }

// RocksDB 7.8 keeps range tombstones in a skip list of their own, yet would insert one at the hint for its prefix,
// which points into the list of keys, and corrupt both. A start that is too short to have a prefix gets no hint.
void Batch::erase_prefix(const std::string& prefix) {
  if (prefix.size() >= Store::locality_prefix_size) fail(ErrorCode::InternalError, "a prefix to erase is too long");
  check(changes_->DeleteRange(prefix, prefix_end(prefix)), "stage a write");
}

// RocksDB keeps pointers to the bounds. Without bounds a seek would run over all the tombstones beyond the range.
struct Iterator::State {
  KeyRange range;
  Direction direction;
  rocksdb::Slice lower{range.lower};
  rocksdb::Slice upper{range.upper};
  std::unique_ptr<rocksdb::Iterator> position;
};

Iterator::Iterator(std::unique_ptr<State> state) : state_(std::move(state)) {
  seek(state_->direction == Direction::Forward ? state_->range.lower : state_->range.upper);
}

Iterator::Iterator(Iterator&&) noexcept = default;
Iterator::~Iterator() = default;

std::string_view Iterator::value() const { return state_->position->value().ToStringView(); }

void Iterator::advance() {
  state_->direction == Direction::Forward ? state_->position->Next() : state_->position->Prev();
  read_position();
}

void Iterator::seek(std::string_view boundary) {
  rocksdb::Iterator& position = *state_->position;
  if (state_->direction == Direction::Forward) {
    position.Seek(boundary);
  } else {
    position.SeekForPrev(boundary);
    if (position.Valid() && position.key() == boundary) position.Prev();
  }
  read_position();
}

void Iterator::read_position() {
  valid_ = state_->position->Valid();
  if (valid_) {
    key_ = state_->position->key().ToStringView();
  } else {
    check(state_->position->status(), "read");
  }
}

Store::Store(const std::string& path, std::size_t block_cache_bytes, Medium medium) : path_(path) {
  rocksdb::Options options = make_options(block_cache_bytes);
  if (medium == Medium::Disk) {
    options.create_if_missing = !directory_.emplace(path).has_tables();
  } else {
    memory_.reset(rocksdb::NewMemEnv(rocksdb::Env::Default()));
    options.env = memory_.get();
    options.create_if_missing = true;
    options.avoid_flush_during_shutdown = true;
  }
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, path, &opened), "open");
  db_.reset(opened);
}

Store::~Store() = default;

Snapshot Store::snapshot() {
  return {db_->GetSnapshot(), [db = db_.get()](const rocksdb::Snapshot* taken) { db->ReleaseSnapshot(taken); }};
}

std::optional<std::string> Store::get(const Snapshot& snapshot, std::string_view key) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  std::string value;
  const rocksdb::Status status = db_->Get(options, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status, "read");
  return value;
}

Iterator Store::iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction) const {
  auto state = std::make_unique<Iterator::State>(range, direction);
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  options.iterate_lower_bound = &state->lower;
  options.iterate_upper_bound = &state->upper;
  state->position.reset(db_->NewIterator(options));
  return Iterator(std::move(state));
}

std::uint64_t Store::approximate_size(const KeyRange& range) const {
  const rocksdb::Range keys(range.lower, range.upper);
  std::uint64_t size = 0;
  check(db_->GetApproximateSizes({.include_memtables = true}, db_->DefaultColumnFamily(), &keys, 1, &size), "measure");
  return size;
}

void Store::write(Batch& batch) {
  rocksdb::WriteOptions options;
  options.disableWAL = memory_ != nullptr;
  check(db_->Write(options, batch.changes_.get()), "write");
}

void Store::sync() {
  if (!memory_) check(db_->SyncWAL(), "sync its log");
}

}  // namespace sheaf::storage
