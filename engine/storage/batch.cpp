#include "engine/storage/batch.h"

#include <rocksdb/write_batch.h>

#include <algorithm>

#include "engine/base/assert.h"
#include "engine/base/bytes.h"
#include "engine/storage/status.h"

namespace sheaf::storage {

// RocksDB 7.8 keeps range tombstones in a skip list of their own, yet would insert one at the hint for its prefix,
// which points into the list of keys, and corrupt both. A start that is too short to have a prefix gets no hint.
static_assert(erased_prefix_size < locality_prefix_size);

Batch::Batch(std::size_t expected_bytes) : changes_(std::make_unique<rocksdb::WriteBatch>(expected_bytes)) {}
Batch::~Batch() = default;

// RocksDB asserts that no exception leaves a change half written, so the memory for one is taken beforehand.
rocksdb::WriteBatch& Batch::with_room_for(std::size_t bytes) {
  constexpr std::size_t most_framing = 11;
  auto& encoded = const_cast<std::string&>(changes_->Data());
  const std::size_t size = encoded.size() + bytes + most_framing;
  if (size > encoded.capacity()) encoded.reserve(std::max(size, 2 * encoded.size()));
  return *changes_;
}

void Batch::put(std::string_view key, std::string_view value) {
  check(with_room_for(key.size() + value.size()).Put(key, value), "stage a write");
}
void Batch::patch(std::string_view key, std::string_view patch) {
  check(with_room_for(key.size() + patch.size()).Merge(key, patch), "stage a write");
}
void Batch::erase(std::string_view key) { check(with_room_for(key.size()).Delete(key), "stage a write"); }

void Batch::erase_prefix(const std::string& prefix) {
  SHEAF_ASSERT(prefix.size() == erased_prefix_size);
  check(with_room_for(2 * prefix.size()).DeleteRange(prefix, prefix_end(prefix)), "stage a write");
  note_garbage(Garbage::Cause::PrefixErased, prefix, prefix, 0);
}

void Batch::note_garbage(Garbage::Cause cause, std::string_view group, std::string_view key, std::size_t bytes) {
  SHEAF_ASSERT(key.starts_with(group));
  if (garbage_.empty() || garbage_.back().cause != cause || garbage_.back().group != group) {
    garbage_.push_back({.cause = cause, .group = group, .first_key = key, .bytes = 0});
  }
  garbage_.back().last_key = key;
  garbage_.back().bytes += static_cast<std::int64_t>(bytes);
}

std::size_t Batch::size() const { return changes_->GetDataSize(); }

}  // namespace sheaf::storage
