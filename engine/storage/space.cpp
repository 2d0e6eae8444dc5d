#include "engine/storage/space.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <numeric>
#include <thread>

#include "engine/base/clock.h"
#include "sheaf/error.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t units_per_disk = 256;
constexpr std::int64_t smallest_unit = 64 << 10;
constexpr std::int64_t units_for_compaction = 20;

// For the small files that opening the store writes, and for one drop.
constexpr std::int64_t least_reserve = 128 << 10;

// With this much room the disk is unlikely to fill up between two readings, so most of the reserve can wait.
constexpr std::int64_t plenty = std::int64_t{4} << 30;
constexpr std::int64_t share_held_in_plenty = 8;

constexpr std::int64_t most_between_readings = 4 << 20;

// A write takes its size in the log, in the table that it is flushed to, and in that table's compaction.
constexpr std::int64_t copies_of_a_write = 3;

// A flush or another compaction that is under way holds room twice for a moment, so a compaction that lacks room waits
// this long before it fails.
constexpr std::int64_t compaction_grace_ms = 400;

// The reserve grows and shrinks in steps, so that it does not change with every write.
std::int64_t step_for(std::int64_t size) { return std::bit_floor<std::uint64_t>(size) / 16; }

}  // namespace

bool Space::Reading::admits(std::int64_t bytes, WriteKind kind) const {
  if (spare >= copies_of_a_write * bytes) return true;
  const std::int64_t unclaimed = room - usage.logs - 2 * bytes - least_reserve / 4;
  return kind != WriteKind::Adds && unclaimed >= (kind == WriteKind::Erases ? borrowed : 0);
}

Space::Waiter::Waiter(Space& space, std::int64_t bytes) : space_(space) {
  const Lock lock(space_.mutex_);
  place_ = space_.waiting_bytes_.insert(space_.waiting_bytes_.end(), bytes);
}

Space::Waiter::~Waiter() {
  const Lock lock(space_.mutex_);
  space_.waiting_bytes_.erase(place_);
}

std::int64_t Space::Waiter::bytes_ahead() const {
  const Lock lock(space_.mutex_);
  return std::accumulate(space_.waiting_bytes_.begin(), place_, std::int64_t{0});
}

Space::Space(std::string directory, std::int64_t largest_unit)
    : directory_(std::move(directory)), largest_unit_(largest_unit) {
  const std::filesystem::path path = std::filesystem::path(directory_) / reserve_name;
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return;
  reserve_.emplace(path, O_RDWR);
  // A copy of the directory may have left it sparse.
  promised_to_compactions_ = held_ = reserve_->has_holes() ? 0 : reserve_->size();
}

std::int64_t Space::free_bytes() const { return free_disk_space(directory_).value_or(INT64_MAX / 4); }

// When another program fills the disk, the unit shrinks, but the tables that exist do not. So the promise stays.
std::int64_t Space::compaction_room(const Usage& usage, std::int64_t unit, std::int64_t room) {
  const std::int64_t wanted = std::min(usage.tables, units_for_compaction * unit);
  if (room >= plenty) return promised_to_compactions_ = wanted / share_held_in_plenty;
  promised_to_compactions_ = std::clamp(promised_to_compactions_, wanted, usage.tables);
  // One large document makes a table of many units, and level 0 grows while compactions fail. A store from a release
  // with no reserve may have more there than can ever fit, which is no reason to refuse its writes.
  const std::int64_t backlog = usage.level_0 < room ? usage.level_0 : 0;
  return std::clamp(std::max(usage.largest_table, backlog) + wanted / 3, promised_to_compactions_, usage.tables);
}

Space::Reading Space::measure(const Usage& usage) {
  const Lock lock(mutex_);
  const std::int64_t room = free_bytes() + held_;
  const std::int64_t capacity = room + usage.tables + usage.logs;
  const std::int64_t unit = std::min(largest_unit_, std::max(smallest_unit, capacity / units_per_disk));
  const std::int64_t target = least_reserve + usage.logs + compaction_room(usage, unit, room);
  if (held_ < target || held_ > target + 2 * step_for(target))
    resize_reserve(std::min(room, target + step_for(target)));

  const std::int64_t spare = room - target;
  logs_ = usage.logs;
  const std::int64_t awaited = std::accumulate(waiting_bytes_.begin(), waiting_bytes_.end(), std::int64_t{0});
  allowance_ = std::min({(spare / copies_of_a_write - awaited) / 2, unit, most_between_readings});

  // Only the files can tell what has been paid back: a compaction frees nothing that a snapshot still shows.
  const std::int64_t size = usage.tables + usage.logs;
  size_before_borrowing_ = spare >= 0 ? size : std::min(size_before_borrowing_, size);
  return {.usage = usage, .unit = unit, .room = room, .spare = spare, .borrowed = size - size_before_borrowing_};
}

// A reserve that cannot grow is no error: the next reading tries again.
void Space::resize_reserve(std::int64_t size) {
  try {
    if (!reserve_) reserve_.emplace(std::filesystem::path(directory_) / reserve_name, O_RDWR | O_CREAT);
    reserve_->truncate(held_ = std::min(size, held_));
    if (size > held_) reserve_->allocate(held_, size - held_);
    held_ = size;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

bool Space::lend(std::int64_t bytes) {
  const Lock lock(mutex_);
  allowance_ = 0;
  if (held_ == 0) return false;
  resize_reserve(std::max<std::int64_t>(0, held_ - bytes - least_reserve / 4));
  return true;
}

bool Space::lets_compaction_write(std::int64_t bytes) {
  for (const std::int64_t until_ms = steady_ms() + compaction_grace_ms; !has_room_for_compaction(bytes);) {
    const bool may_get_room = steady_ms() < until_ms || obsolete_tables_->expects_deletion();
    if (!may_get_room) return has_room_for_compaction(bytes);  // The last table may have just gone.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

bool Space::has_room_for_compaction(std::int64_t bytes) {
  const Lock lock(mutex_);
  return free_bytes() + held_ - bytes >= logs_ + least_reserve / 2;
}

}  // namespace sheaf::storage
