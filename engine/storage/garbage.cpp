#include "engine/storage/garbage.h"

#include <utility>

#include "engine/base/clock.h"

namespace sheaf::storage {
namespace {

void widen(KeyRange& range, std::string_view first, std::string_view last) {
  if (range.upper.empty() || first < range.lower) range.lower = first;
  if (last >= range.upper) range.upper.assign(last).push_back('\0');
}

void merge(GarbageLedger::Piles& from, GarbageLedger::Piles& into) {
  into.merge(from);
  for (const auto& [key, added] : std::exchange(from, {})) {
    GarbageLedger::Pile& pile = into[key];
    pile.range = {std::min(pile.range.lower, added.range.lower), std::max(pile.range.upper, added.range.upper)};
    pile.bytes += added.bytes;
    pile.changed_ms = added.changed_ms;
  }
}

}  // namespace

void GarbageLedger::add(std::span<const Garbage> garbage) noexcept try {
  if (garbage.empty()) return;
  const std::int64_t now_ms = steady_ms();
  const Lock lock(mutex_);
  last_added_ms_ = now_ms;
  for (const auto& [cause, group, first_key, last_key, bytes] : garbage) {
    Pile& pile = recent_[{std::string(group), cause}];
    if (cause == Garbage::Cause::PrefixErased) pile.range = KeyRange::with_prefix(std::string(group));
    widen(pile.range, first_key, last_key);
    pile.bytes += bytes;
    pile.changed_ms = now_ms;
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
}

// A write may have been added since `latest_sequence` was read, which only makes a little of a pile ripen early.
void GarbageLedger::ripen(std::uint64_t latest_sequence, std::uint64_t oldest_snapshot, Piles& ripe) {
  if (sealed_at_ > oldest_snapshot) return;
  merge(sealed_, ripe);
  {
    const Lock lock(mutex_);
    sealed_.swap(recent_);
  }
  sealed_at_ = sealed_.empty() ? 0 : latest_sequence;
  has_offered_sealed_ = false;
  if (sealed_at_ <= oldest_snapshot) merge(sealed_, ripe);
}

void GarbageLedger::offer_sealed(Piles& ripe) {
  if (std::exchange(has_offered_sealed_, true)) return;
  Piles copy = sealed_;
  merge(copy, ripe);
}

}  // namespace sheaf::storage
