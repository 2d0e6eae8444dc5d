#include "txn/scan.h"

namespace sheaf::txn {
namespace {

// A jump over a vacant range costs a seek.
constexpr std::size_t least_keys_of_vacant_range = 16;

}  // namespace

Scan::Scan(SnapshotIterator stored, WriteSet& own, ReadSet::Range* read)
    : stored_(std::move(stored)),
      own_(own),
      read_(read),
      boundary_(stored_.is_forward() ? stored_.range().lower : stored_.range().upper) {}

// The next own write is looked up afresh at each step, because the transaction may have written since the last.
const WriteSet::Writes::value_type* Scan::following_write() const {
  const WriteSet::Writes& writes = own_.writes;
  if (writes.empty()) return nullptr;
  const std::string_view position = on_stored_ ? stored_.key() : boundary_;
  if (stored_.is_forward()) {
    const auto found = started_ ? writes.upper_bound(position) : writes.lower_bound(position);
    return found != writes.end() && found->first < stored_.range().upper ? &*found : nullptr;
  }
  auto found = writes.lower_bound(position);
  return found != writes.begin() && (--found)->first >= stored_.range().lower ? &*found : nullptr;
}

bool Scan::advance() {
  if (!finished_) step();
  if (is_on_erased_key()) pass_erased_keys();
  return !finished_;
}

// Moves to the next key that is stored or that the transaction has written, even if it has erased it.
void Scan::step() {
  const auto* own = following_write();
  if (on_stored_) stored_.advance();
  started_ = true;
  on_own_ = own != nullptr && !(stored_.valid() && stored_.precedes(stored_.key(), own->first));
  on_stored_ = stored_.valid() && (!on_own_ || stored_.key() == own->first);
  finished_ = !on_own_ && !on_stored_;
  own_value_ = on_own_ ? own->second.value : nullptr;
  if (on_own_) boundary_ = own->first;
}

void Scan::pass_erased_keys() {
  const std::string first = boundary_;
  std::string last;
  std::size_t passed = 0;
  for (; is_on_erased_key(); step()) {
    last = boundary_;
    ++passed;
    if (const VacantRanges::Range* vacant = own_.vacant.find(last)) {
      skip_to(stored_.is_forward() ? vacant->first : vacant->second);
      passed += least_keys_of_vacant_range;
    }
  }
  if (passed < least_keys_of_vacant_range) return;
  const auto [lowest, highest] = std::minmax<std::string_view>({first, last});
  own_.vacant.add({.lower = std::string(lowest), .upper = std::string(highest) + '\0'});
}

void Scan::widen_read(bool is_on_key) {
  storage::KeyRange& covered = read_->covered;
  if (!is_on_key) {
    covered = stored_.range();
  } else if (stored_.is_forward() && key() >= covered.upper) {
    covered.upper.assign(key()).push_back('\0');
  } else if (!stored_.is_forward() && key() < covered.lower) {
    covered.lower = key();
  }
}

void Scan::skip_to(std::string_view boundary) {
  boundary_ = boundary;
  stored_.seek(boundary_);
  on_stored_ = on_own_ = started_ = finished_ = false;
}

}  // namespace sheaf::txn
