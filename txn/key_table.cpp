#include "txn/key_table.h"

#include "engine/base/assert.h"
#include "engine/base/mutex.h"
#include "txn/key_index.h"
#include "txn/snapshots.h"
#include "txn/transaction.h"

namespace sheaf::txn {
namespace {

struct Entry {
  KeyQueue queue;
  Timestamp changed_at = 0;
  std::optional<SharedBytes> value;
  BulkJob job = nullptr;  // That made the latest change.
  bool recently_used = false;
  bool is_changing = false;  // See KeyTable::announce_change().
  std::uint8_t patches_left = 0;
};

using Node = KeyIndex<Entry>::Node;

constexpr std::uint8_t max_successive_patches = 32;
constexpr std::size_t max_bulk_entries_of_shard = 256;

// What the allocator and the hash table add to the bytes themselves.
constexpr std::size_t entry_overhead = sizeof(Node) + 48;
constexpr std::size_t value_overhead = 80;

std::size_t cost_of(const std::optional<SharedBytes>& value) {
  return value && *value ? (*value)->capacity() + value_overhead : 0;
}

}  // namespace

struct KeyTable::Key {
  explicit Key(std::string_view bytes) : bytes(bytes), hash(std::hash<std::string_view>()(bytes)) {}

  std::string_view bytes;
  std::size_t hash;
};

class KeyTable::Shard {
 public:
  Shard(const Snapshots& snapshots, std::size_t budget) : snapshots_(snapshots), budget_(budget) {}

  Entry* find(const Key& key) SHEAF_REQUIRES(mutex) {
    Node* node = bulk_entries_.find(key.bytes, key.hash);
    if (node == nullptr) node = entries_.find(key.bytes, key.hash);
    return node != nullptr ? &node->value : nullptr;
  }

  Entry& find_or_add(const Key& key, BulkJob job = nullptr) SHEAF_REQUIRES(mutex) {
    if (Entry* found = find(key)) return *found;
    if (job != nullptr && bulk_queue_.size() >= max_bulk_entries_of_shard) evict_bulk_entry();
    evict();
    Node& node = (job != nullptr ? bulk_entries_ : entries_).add(key.bytes, key.hash);
    (job != nullptr ? bulk_queue_ : queue_).push(node);
    node.value.changed_at = forgotten_;
    used_ += key.bytes.size() + entry_overhead;
    return node.value;
  }

  Timestamp changed_at(const Key& key, BulkJob job) SHEAF_REQUIRES(mutex) {
    if (const Entry* entry = find(key)) return entry->is_changing ? UINT64_MAX : entry->changed_at;
    return job != nullptr && job == last_forgotten_job_ ? forgotten_apart_from_job_ : forgotten_;
  }

  // Caches a value in its entry. Making room may evict `entry` itself.
  void cache(Entry& entry, std::optional<SharedBytes> value) SHEAF_REQUIRES(mutex) {
    set_value(entry, std::move(value));
    evict();
  }

  // Notes a commit to a key that has no entry, and can get none.
  void forget(Timestamp committed) SHEAF_REQUIRES(mutex) { forgotten_ = forgotten_apart_from_job_ = committed; }

  std::size_t used() const SHEAF_REQUIRES(mutex) { return used_; }
  bool has_room_to_spare() const SHEAF_REQUIRES(mutex) { return used_ < budget_ / 4 * 3; }

  Mutex mutex;

 private:
  // The work for one call is bounded, because an old transaction can make every entry one that must stay.
  static constexpr int max_spared = 8;

  void set_value(Entry& entry, std::optional<SharedBytes> value) SHEAF_REQUIRES(mutex) {
    used_ += cost_of(value) - cost_of(entry.value);
    entry.value = std::move(value);
  }

  // Evicts the oldest entries first, with a second chance for one that was used since its last turn.
  void evict() SHEAF_REQUIRES(mutex) {
    for (int spared = 0; used_ > budget_ && spared < max_spared && queue_.size() > 0;) {
      Node& node = queue_.pop();
      const bool second_chance = std::exchange(node.value.recently_used, false) && spared + 1 < max_spared;
      if (!second_chance) set_value(node.value, std::nullopt);
      if (second_chance || !try_erase(node, entries_)) {
        queue_.push(node);
        ++spared;
      }
    }
  }

  // An entry that has found a use, or cannot go yet, becomes an ordinary one.
  void evict_bulk_entry() SHEAF_REQUIRES(mutex) {
    entries_.make_room();
    Node& node = bulk_queue_.pop();
    if (!node.value.value && try_erase(node, bulk_entries_)) return;
    entries_.adopt(node, bulk_entries_);
    queue_.push(node);
  }

  bool try_erase(Node& node, KeyIndex<Entry>& owner) SHEAF_REQUIRES(mutex) {
    const Entry& entry = node.value;
    SHEAF_ASSERT(!entry.value);
    if (!entry.queue.is_unused() || entry.changed_at > snapshots_.horizon()) return false;
    if (entry.job == nullptr) {
      forgotten_apart_from_job_ = std::max(forgotten_apart_from_job_, entry.changed_at);
    } else if (std::exchange(last_forgotten_job_, entry.job) != entry.job) {
      forgotten_apart_from_job_ = forgotten_;
    }
    forgotten_ = std::max(forgotten_, entry.changed_at);
    used_ -= node.key().size() + entry_overhead;
    owner.erase(node);
    return true;
  }

  const Snapshots& snapshots_;
  const std::size_t budget_;
  KeyIndex<Entry> entries_ SHEAF_GUARDED_BY(mutex);
  KeyIndex<Entry>::Queue queue_ SHEAF_GUARDED_BY(mutex);
  KeyIndex<Entry> bulk_entries_ SHEAF_GUARDED_BY(mutex);
  KeyIndex<Entry>::Queue bulk_queue_ SHEAF_GUARDED_BY(mutex);
  std::size_t used_ SHEAF_GUARDED_BY(mutex) = 0;
  Timestamp forgotten_ SHEAF_GUARDED_BY(mutex) = 0;
  BulkJob last_forgotten_job_ SHEAF_GUARDED_BY(mutex) = nullptr;
  Timestamp forgotten_apart_from_job_ SHEAF_GUARDED_BY(mutex) = 0;
};

KeyTable::KeyTable(const Snapshots& snapshots, std::size_t budget_bytes) {
  for (auto& shard : shards_) shard = std::make_unique<Shard>(snapshots, budget_bytes / shard_count);
}

KeyTable::~KeyTable() = default;

// The hash's high bits choose the shard, since a shard's slots go by the low ones.
KeyTable::Shard& KeyTable::shard_of(const Key& key) const { return *shards_[(key.hash >> 48) % shard_count]; }

std::optional<SharedBytes> KeyTable::find(std::string_view key, Timestamp snapshot) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  Entry* entry = shard.find(hashed);
  if (entry == nullptr || entry->changed_at > snapshot) return std::nullopt;
  entry->recently_used = true;
  return entry->value;
}

void KeyTable::fill(std::string_view key, Timestamp snapshot, const SharedBytes& value, Reads reads) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  if (reads == Reads::Many && !shard.has_room_to_spare()) return;
  Entry& entry = shard.find_or_add(hashed);
  if (entry.changed_at <= snapshot && !entry.is_changing) shard.cache(entry, value);
}

void KeyTable::record(std::string_view key, Timestamp committed, const WriteSet::Write& write, BulkJob job) noexcept {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  try {
    Entry& entry = shard.find_or_add(hashed);
    SHEAF_ASSERT(committed >= entry.changed_at);
    SHEAF_ASSERT(!write.is_patched || entry.patches_left > 0);  // Its writer's claim has kept the entry.
    entry.changed_at = committed;
    entry.is_changing = false;
    entry.patches_left = write.is_patched ? entry.patches_left - 1 : max_successive_patches;
    entry.job = job;
    const bool is_cached = (job == nullptr || entry.recently_used) && !write.is_released;
    shard.cache(entry, is_cached ? std::optional(write.value) : std::nullopt);
  } catch (const std::bad_alloc&) {
    shard.forget(committed);
  }
}

bool KeyTable::announce_change(std::string_view key, const Transaction* owner) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  Entry* entry = shard.find(hashed);
  if (entry == nullptr || entry->queue.owner() != owner) return false;
  entry->is_changing = true;
  if (entry->value) shard.cache(*entry, std::nullopt);
  return true;
}

SharedBytes KeyTable::base_for_patch(std::string_view key) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  const Entry* entry = shard.find(hashed);
  return entry != nullptr && entry->patches_left > 0 ? entry->value.value_or(nullptr) : nullptr;
}

bool KeyTable::changed_after(std::string_view key, Timestamp snapshot, BulkJob job) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  return shard.changed_at(hashed, job) > snapshot;
}

KeyTable::Claim KeyTable::claim(std::string_view key, const Transaction* owner, Timestamp snapshot, bool would_queue,
                                BulkJob job) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  Entry& entry = shard.find_or_add(hashed, job);
  if (entry.queue.owner() == owner) return Claim::AlreadyOwn;
  if (entry.queue.owner() != nullptr || entry.changed_at > snapshot) return Claim::Conflict;
  if (would_queue && entry.queue.is_reserved_for_others(owner)) return Claim::Conflict;
  entry.queue.claim(owner);
  return Claim::Taken;
}

bool KeyTable::try_grant(std::string_view key, const KeyRequest& request) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  return shard.find_or_add(hashed).queue.try_grant(request);
}

bool KeyTable::wait(std::string_view key, const KeyRequest& request, const Interrupt& interrupt) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  Lock lock(shard.mutex);
  return shard.find_or_add(hashed).queue.wait(request, lock, interrupt);
}

void KeyTable::release(std::string_view key, const Transaction* transaction) {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  Entry* entry = shard.find(hashed);
  if (entry == nullptr) return;
  if (entry->queue.owner() == transaction) entry->is_changing = false;
  entry->queue.release(transaction);
}

KeyTable::Demand KeyTable::demand_for(std::string_view key) const {
  const Key hashed(key);
  Shard& shard = shard_of(hashed);
  const Lock lock(shard.mutex);
  const Entry* entry = shard.find(hashed);
  if (entry == nullptr) return {};
  const Transaction* owner = entry->queue.owner();
  return {.holder = owner != nullptr ? owner->id() : 0,
          .waiting = entry->queue.waiting(),
          .caller = owner != nullptr ? owner->caller() : Caller::None};
}

std::size_t KeyTable::memory_used() const {
  std::size_t total = 0;
  for (const auto& owned : shards_) {
    Shard& shard = *owned;
    const Lock lock(shard.mutex);
    total += shard.used();
  }
  return total;
}

}  // namespace sheaf::txn
