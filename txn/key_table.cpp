#include "txn/key_table.h"

#include <absl/container/fixed_array.h>
#include <absl/container/node_hash_map.h>

#include <deque>

#include "txn/snapshots.h"
#include "txn/transaction.h"

namespace sheaf::txn {
namespace {

struct Entry {
  KeyQueue queue;
  Timestamp changed_at = 0;
  std::optional<SharedBytes> value;
  bool recently_used = false;
  std::uint8_t patches_left = 0;
};

constexpr std::uint8_t max_successive_patches = 32;

// What the allocator, the hash table and the eviction queue add to the bytes themselves.
constexpr std::size_t entry_overhead = 152;
constexpr std::size_t value_overhead = 80;

std::size_t cost_of(const std::optional<SharedBytes>& value) {
  return value && *value ? (*value)->capacity() + value_overhead : 0;
}

// Most keys are just too long for a std::string to hold in place, which would cost each lookup another cache miss.
class StoredKey {
 public:
  explicit StoredKey(std::string_view key) : bytes_(key.begin(), key.end()) {}
  operator std::string_view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  absl::FixedArray<char, 32> bytes_;
};

struct KeyHash : absl::Hash<std::string_view> {
  using is_transparent = void;
};

struct KeyEqual : std::equal_to<std::string_view> {
  using is_transparent = void;
};

}  // namespace

// The caller of every function holds `mutex`.
class KeyTable::Shard {
 public:
  Shard(const Snapshots& snapshots, std::size_t budget) : snapshots_(snapshots), budget_(budget) {}

  Entry* find(std::string_view key) {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  Entry& find_or_add(std::string_view key) {
    if (Entry* found = find(key)) return *found;
    evict();
    Node& node = *entries_.try_emplace(key, Entry{.changed_at = forgotten_}).first;
    queue_.push_back(&node);
    used_ += key.size() + entry_overhead;
    return node.second;
  }

  Timestamp changed_at(std::string_view key) {
    const Entry* entry = find(key);
    return entry != nullptr ? entry->changed_at : forgotten_;
  }

  // May evict `entry` itself.
  void cache(Entry& entry, const SharedBytes& value) {
    set_value(entry, value);
    evict();
  }

  std::size_t used() const { return used_; }

  std::mutex mutex;

 private:
  using Map = absl::node_hash_map<StoredKey, Entry, KeyHash, KeyEqual>;
  using Node = Map::value_type;

  // The work for one call is bounded, because an old transaction can make every entry one that must stay.
  static constexpr int max_spared = 8;

  void set_value(Entry& entry, std::optional<SharedBytes> value) {
    used_ += cost_of(value) - cost_of(entry.value);
    entry.value = std::move(value);
  }

  // Oldest first, with a second chance for an entry that was used since its last turn.
  void evict() {
    for (int spared = 0; used_ > budget_ && spared < max_spared && !queue_.empty();) {
      Node* node = queue_.front();
      queue_.pop_front();
      Entry& entry = node->second;
      const bool second_chance = std::exchange(entry.recently_used, false) && spared + 1 < max_spared;
      if (!second_chance) set_value(entry, std::nullopt);
      if (second_chance || !entry.queue.is_unused() || entry.changed_at > snapshots_.horizon()) {
        queue_.push_back(node);
        ++spared;
        continue;
      }
      forgotten_ = std::max(forgotten_, entry.changed_at);
      const std::string_view key = node->first;
      used_ -= key.size() + entry_overhead;
      entries_.erase(entries_.find(key));
    }
  }

  const Snapshots& snapshots_;
  const std::size_t budget_;
  Map entries_;
  std::deque<Node*> queue_;  // Every entry, once.
  std::size_t used_ = 0;
  Timestamp forgotten_ = 0;
};

KeyTable::KeyTable(const Snapshots& snapshots, std::size_t budget_bytes) {
  for (auto& shard : shards_) shard = std::make_unique<Shard>(snapshots, budget_bytes / shard_count);
}

KeyTable::~KeyTable() = default;

// By another hash than the shards' own, which would otherwise see only keys that agree in some of its bits.
KeyTable::Shard& KeyTable::shard_of(std::string_view key) const {
  return *shards_[std::hash<std::string_view>()(key) % shard_count];
}

std::optional<SharedBytes> KeyTable::find(std::string_view key, Timestamp snapshot) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  Entry* entry = shard.find(key);
  if (entry == nullptr || entry->changed_at > snapshot) return std::nullopt;
  entry->recently_used = true;
  return entry->value;
}

void KeyTable::fill(std::string_view key, Timestamp snapshot, const SharedBytes& value) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  Entry& entry = shard.find_or_add(key);
  if (entry.changed_at <= snapshot) shard.cache(entry, value);
}

void KeyTable::record(std::string_view key, Timestamp committed, const SharedBytes& value, bool is_patched) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  Entry& entry = shard.find_or_add(key);
  entry.changed_at = committed;
  entry.patches_left = is_patched ? entry.patches_left - 1 : max_successive_patches;
  shard.cache(entry, value);
}

SharedBytes KeyTable::base_for_patch(std::string_view key) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  const Entry* entry = shard.find(key);
  return entry != nullptr && entry->patches_left > 0 ? entry->value.value_or(nullptr) : nullptr;
}

bool KeyTable::changed_after(std::string_view key, Timestamp snapshot) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  return shard.changed_at(key) > snapshot;
}

KeyTable::Claim KeyTable::claim(std::string_view key, const Transaction* owner, Timestamp snapshot, bool would_queue) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  Entry& entry = shard.find_or_add(key);
  if (entry.queue.owner() == owner) return Claim::AlreadyOwn;
  if (entry.queue.owner() != nullptr || entry.changed_at > snapshot) return Claim::Conflict;
  if (would_queue && entry.queue.is_reserved_for_others(owner)) return Claim::Conflict;
  entry.queue.claim(owner);
  return Claim::Taken;
}

bool KeyTable::try_grant(std::string_view key, const KeyRequest& request) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  return shard.find_or_add(key).queue.try_grant(request);
}

bool KeyTable::wait(std::string_view key, const KeyRequest& request, const Interrupt& interrupt) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex);
  return shard.find_or_add(key).queue.wait(request, lock, interrupt);
}

void KeyTable::release(std::string_view key, const Transaction* transaction) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  if (Entry* entry = shard.find(key)) entry->queue.release(transaction);
}

KeyTable::Demand KeyTable::demand_for(std::string_view key) const {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);
  const Entry* entry = shard.find(key);
  if (entry == nullptr) return {};
  const Transaction* owner = entry->queue.owner();
  return {.holder = owner != nullptr ? owner->id() : 0, .waiting = entry->queue.waiting()};
}

std::size_t KeyTable::memory_used() const {
  std::size_t total = 0;
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
    total += shard->used();
  }
  return total;
}

}  // namespace sheaf::txn
