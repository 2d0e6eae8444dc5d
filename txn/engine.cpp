#include "txn/engine.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include "engine/base/assert.h"
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/storage/patch.h"
#include "txn/key_space.h"
#include "txn/wait.h"

namespace sheaf::txn {
namespace {

// Room for the lengths around each write in a batch, and for the records that a commit adds.
constexpr std::size_t framing_per_write = 8;
constexpr std::size_t framing_per_batch = 96;
constexpr std::size_t typical_key_size = 40;

constexpr std::size_t least_patched_size = 4096;

// A commit of more bytes than this lets go of each value once the batch has it. Otherwise the memtable would make a
// third copy.
constexpr std::size_t most_bytes_kept = std::size_t{32} << 20;

static_assert(id_prefix_size == storage::erased_prefix_size);

thread_local std::uint64_t thread_commits = 0;
thread_local std::array<Timestamp, 8> thread_commit_times{};  // The latest.

// A commit that erases and stores no document or index entry makes room, even with the records that go with it.
storage::WriteKind kind_of(const WriteSet& changes) {
  bool erases = !changes.erased_prefixes.empty();
  bool changes_definition = erases;
  for (const auto& [key, write] : changes.writes) {
    if (write.value && space_of(key) == KeySpace::Data) return storage::WriteKind::Adds;
    erases = erases || !write.value;
    changes_definition = changes_definition || space_of(key) == KeySpace::Catalog;
  }
  if (!erases) return storage::WriteKind::Adds;
  return changes_definition ? storage::WriteKind::Drops : storage::WriteKind::Erases;
}

std::size_t staged_size_of(const WriteSet& changes) {
  return changes.bytes + changes.writes.size() * framing_per_write + framing_per_batch;
}

Timestamp at_second(std::uint64_t seconds) { return seconds << 32; }
Timestamp wall_time() { return at_second(wall_ms() / 1000); }

}  // namespace

EngineOptions EngineOptions::with_cache(std::size_t bytes) {
  constexpr std::size_t least_memtable_bytes = std::size_t{4} << 20;
  return {.block_cache_bytes = bytes / 4,
          .key_table_bytes = bytes / 8 * 3,
          .page_cache_bytes = bytes / 8 * 3,
          .working_memory_bytes = bytes / 2,
          .tuning = {.memtable_bytes = std::clamp(bytes / 4, least_memtable_bytes, storage::Tuning().memtable_bytes)}};
}

Engine::Engine(const std::string& path, const EngineOptions& options)
    : options_(options),
      store_(path, options.block_cache_bytes, options.medium, options.tuning),
      stored_clock_(load_clock()),
      next_id_(stored_clock_.next_id),
      last_drawn_(std::max(wall_time(), at_second(stored_clock_.seconds + 1))),
      snapshots_(take_snapshot(last_drawn_)),
      keys_(snapshots_, options.key_table_bytes),
      pages_(options.page_cache_bytes),
      working_memory_(options.working_memory_bytes),
      commit_log_(options.commit_log_bytes),
      sync_(store_, snapshots_),
      change_log_(*this) {
  if (read(*snapshots_.latest(), make_key(KeySpace::UnfinishedBackup))) {
    fail(ErrorCode::UnsupportedFormat, "{} is a copy that was not finished: remove it, and take another", path);
  }
  change_log_.recover();
}

std::string Engine::temporary_directory() const {
  if (!options_.temporary_directory.empty() || options_.medium == storage::Medium::Memory)
    return options_.temporary_directory;
  return is_read_only() ? std::filesystem::temp_directory_path().string() : store_.path();
}

bool Engine::was_changed_by_this_thread(std::string_view key) {
  return std::ranges::any_of(thread_commit_times, [&](Timestamp time) {
    return time > 0 && keys_.changed_after(key, time - 1) && !keys_.changed_after(key, time);
  });
}

Engine::ClockRecord Engine::load_clock() {
  const std::optional<std::string> stored = store_.get(store_.snapshot(), make_key(KeySpace::Clock));
  return stored ? load<ClockRecord>(stored->data()) : ClockRecord();
}

SnapshotPtr Engine::take_snapshot(Timestamp time) {
  return std::make_shared<const Snapshot>(Snapshot{.time = time, .stored = store_.snapshot()});
}

void Engine::skip_doubtful_ids() {
  next_id_ += std::uint64_t{1} << 40;
  WriteSet only_the_clock;
  commit(only_the_clock, nullptr, nullptr);
}

Timestamp Engine::draw_timestamp() {
  const Timestamp now = wall_time();
  Timestamp last = last_drawn_;
  while (!last_drawn_.compare_exchange_weak(last, std::max(last, now) + 1)) {
  }
  return std::max(last, now) + 1;
}

SharedBytes Engine::read(const Snapshot& snapshot, std::string_view key) {
  if (std::optional<SharedBytes> cached = keys_.find(key, snapshot.time)) return *std::move(cached);
  const std::optional<SharedSlice> paged = read_page(snapshot, key);
  if (!paged) return read_stored(snapshot, key, KeyTable::Reads::Few);
  SharedBytes value = *paged ? share(std::string(paged->bytes)) : nullptr;
  keys_.fill(key, snapshot.time, value, KeyTable::Reads::Few);
  return value;
}

SharedSlice Engine::read_in_bulk(const Snapshot& snapshot, std::string_view key) {
  if (std::optional<SharedSlice> paged = read_page(snapshot, key)) return *std::move(paged);
  if (std::optional<SharedBytes> cached = keys_.find(key, snapshot.time)) return SharedSlice(*std::move(cached));
  return SharedSlice(read_stored(snapshot, key, KeyTable::Reads::Many));
}

SharedBytes Engine::read_stored(const Snapshot& snapshot, std::string_view key, KeyTable::Reads reads) {
  std::optional<std::string> stored = store_.get(snapshot.stored, key);
  SharedBytes value = stored ? share(*std::move(stored)) : nullptr;
  keys_.fill(key, snapshot.time, value, reads);
  return value;
}

// Returns nothing if no page can tell.
std::optional<SharedSlice> Engine::read_page(const Snapshot& snapshot, std::string_view key) {
  PagePtr page = pages_.find(key, snapshot.time);
  if (!page) return std::nullopt;
  const std::size_t position = page->lower_bound(key);
  if (position == page->size() || page->key(position) != key) return SharedSlice();
  const std::string_view value = page->value(position);
  return SharedSlice(Page::share_values(std::move(page)), value);
}

SnapshotPtr Engine::pin_latest(bool is_serializable) {
  if (!is_serializable) return snapshots_.pin_latest();
  const Lock lock(commit_mutex_);
  SnapshotPtr snapshot = snapshots_.pin_latest();
  try {
    commit_log_.open(snapshot->time);
  } catch (const std::bad_alloc&) {
    snapshots_.unpin(snapshot->time);
    throw;
  }
  return snapshot;
}

void Engine::unpin(Timestamp time, bool is_serializable) {
  snapshots_.unpin(time);
  if (is_serializable) commit_log_.close(time);
}

void Engine::stage(std::string_view key, WriteSet::Write& write, storage::Batch& batch) {
  using Cause = storage::Garbage::Cause;
  if (!write.value) {
    batch.note_garbage(Cause::Erased, group_of(key), key, key.size() + write.replaced_bytes);
    return batch.erase(key);
  }
  const bool is_large = write.tracked && write.value->size() >= least_patched_size;
  const SharedBytes base = is_large ? keys_.base_for_patch(key) : nullptr;
  const std::optional<std::string> patch = base ? storage::make_patch(*base, *write.value) : std::nullopt;
  write.is_patched = patch.has_value();
  if (write.replaced_bytes > 0) {
    batch.note_garbage(Cause::Overwritten, group_of(key), key, patch ? patch->size() : write.replaced_bytes);
  }
  patch ? batch.patch(key, *patch) : batch.put(key, *write.value);
}

void Engine::stage(WriteSet& changes, StagedCommit& staged) {
  storage::Batch& batch = staged.batch;
  batch.kind = kind_of(changes);
  for (const std::string& prefix : changes.erased_prefixes) batch.erase_prefix(prefix);
  staged.keys.reserve((changes.writes.size() + changes.additions.size()) * typical_key_size);
  for (auto& [key, write] : changes.writes) {
    stage(key, write, batch);
    staged.keys.add(key);
    if (changes.bytes > most_bytes_kept) write.is_released = std::exchange(write.value, nullptr) != nullptr;
  }
  for (const auto& [key, addition] : changes.additions) staged.keys.add(key);
  for (const SharedBytes& entry : changes.log_entries) batch.bytes_to_come += entry->size();
  if (changes.bytes > most_bytes_kept && options_.release_freed_memory != nullptr) options_.release_freed_memory();
}

std::unique_ptr<StagedCommit> Engine::stage(WriteSet& changes) {
  auto staged = std::make_unique<StagedCommit>(staged_size_of(changes));
  stage(changes, *staged);
  return staged;
}

void Engine::commit(WriteSet& changes, const ReadSet* reads, const SnapshotPtr& snapshot) {
  // Most of the validation can be done without holding up other commits.
  const Timestamp validated = reads != nullptr ? commit_log_.validate(*reads, snapshot, snapshot->time) : 0;
  const auto validate = [&] {
    if (reads != nullptr) commit_log_.validate(*reads, snapshot, validated);
  };
  StagedCommit staged(staged_size_of(changes));
  stage(changes, staged);
  apply(staged, changes, std::ref(validate), /*is_announced=*/false);
}

Timestamp Engine::commit_announced(StagedCommit& staged, const WriteSet& changes) {
  return apply(staged, changes, [] {}, /*is_announced=*/true);
}

void Engine::commit_unreachable(StagedCommit& staged) { commit_announced(staged, {}); }

void Engine::take_commit_mutex() {
  for (;;) {
    if (!try_between_yields([&] { return commit_mutex_.try_lock(); })) commit_mutex_.lock();
    if (!write_gate_.is_closed()) return;
    commit_mutex_.unlock();
    write_gate_.pass(Interrupt());
  }
}

std::int64_t Engine::lock_writes(const Interrupt& interrupt) {
  const Lock locking(write_lock_mutex_);
  const std::int64_t before = write_gate_.closings();
  {
    const Lock between_commits(commit_mutex_);
    write_gate_.set_closings(before + 1);
  }
  try {
    sync_.wait_for(snapshots_.latest_time());
    store_.freeze_files(interrupt);
  } catch (...) {
    if (before == 0) store_.thaw_files();
    write_gate_.set_closings(before);
    throw;
  }
  return before + 1;
}

std::optional<std::int64_t> Engine::unlock_writes() {
  const Lock unlocking(write_lock_mutex_);
  const std::int64_t left = write_gate_.closings() - 1;
  if (left < 0) return std::nullopt;
  if (left == 0) store_.thaw_files();
  write_gate_.set_closings(left);
  return left;
}

// Takes the four steps of a commit.
Timestamp Engine::apply(StagedCommit& staged, const WriteSet& changes, const std::function<void()>& validate,
                        bool is_announced) {
  storage::Batch& batch = staged.batch;
  store_.admit(batch);

  SnapshotPtr previous;  // This is declared first, so that RocksDB releases the snapshot after the mutex is free.
  take_commit_mutex();
  const Lock lock(commit_mutex_, std::adopt_lock);
  validate();
  previous = snapshots_.latest();
  const Timestamp time = draw_timestamp();
  SHEAF_ASSERT(time > previous->time);

  Totals totals;
  for (const auto& [key, addition] : changes.additions) {
    totals.emplace_back(key, (Tally::decode(read(*previous, key)) + addition).encode());
    batch.put(key, *totals.back().second);
  }
  ChangeLog::Position position = ChangeLog::Position::before(time);
  for (const SharedBytes& entry : changes.log_entries) {
    ++position.ordinal;
    batch.put(position.key(), *entry);
  }
  const ClockRecord clock{.seconds = time >> 32, .next_id = next_id_};
  if (clock != stored_clock_) {
    batch.put(make_key(KeySpace::Clock), {reinterpret_cast<const char*>(&clock), sizeof clock});
  }

  store_.raise_format(changes.format);

  try {
    store_.write(batch);
  } catch (const std::bad_alloc&) {
    if (store_.is_abandoned()) ++thread_commits;
    throw;
  }
  thread_commit_times[++thread_commits % thread_commit_times.size()] = time;
  stored_clock_ = clock;
  try {
    if (!is_announced) record_in_key_table(time, changes);
    publish(time, staged.keys, changes, totals);
  } catch (const std::bad_alloc&) {
    store_.abandon();
    throw;
  }
  return time;
}

void Engine::renew_snapshot() {
  if (!commit_mutex_.try_lock()) return;  // The commit in progress renews the snapshot.
  const Lock lock(commit_mutex_, std::adopt_lock);
  const SnapshotPtr latest = snapshots_.latest();
  if (!store_.is_abandoned() && !store_.is_latest(latest->stored)) snapshots_.publish(take_snapshot(latest->time));
}

std::uint64_t Engine::commits_by_this_thread() { return thread_commits; }

void Engine::count_commits_for_this_thread(std::uint64_t count) { thread_commits += count; }

void Engine::record_in_key_table(Timestamp time, const WriteSet& changes) noexcept {
  for (const auto& [key, write] : changes.writes) {
    if (write.tracked) keys_.record(key, time, write, changes.job);
  }
}

void Engine::publish(Timestamp time, const KeyList& keys, const WriteSet& changes, const Totals& totals) {
  for (const auto& [key, total] : totals) keys_.record(key, time, {.value = total});
  pages_.record(time, keys, changes.erased_prefixes);
  commit_log_.append(time, keys);
  for (const auto& observer : changes.observers) observer(time);
  snapshots_.publish(take_snapshot(time));
  store_.wakefulness().note_activity();
}

}  // namespace sheaf::txn
