#include "txn/scan.h"

namespace sheaf::txn {

Scan::Scan(storage::Iterator stored, const WriteSet::Writes& own, storage::KeyRange range, storage::Direction direction,
           ReadSet::Range* read)
    : stored_(std::move(stored)),
      own_(own),
      range_(std::move(range)),
      forward_(direction == storage::Direction::Forward),
      read_(read),
      boundary_(forward_ ? range_.lower : range_.upper) {}

// The next own write is looked up afresh at each step, because the transaction may have written since the last.
const WriteSet::Writes::value_type* Scan::following_write() const {
  if (own_.empty()) return nullptr;
  const std::string_view position = on_stored_ ? stored_.key() : boundary_;
  if (forward_) {
    const auto found = started_ ? own_.upper_bound(position) : own_.lower_bound(position);
    return found != own_.end() && found->first < range_.upper ? &*found : nullptr;
  }
  auto found = own_.lower_bound(position);
  return found != own_.begin() && (--found)->first >= range_.lower ? &*found : nullptr;
}

bool Scan::advance() {
  own_value_.reset();
  while (!finished_) {
    const auto* own = following_write();
    if (on_stored_) stored_.advance();
    started_ = true;
    if (own == nullptr || (stored_.valid() && precedes(stored_.key(), own->first))) {
      on_stored_ = stored_.valid();
      finished_ = !on_stored_;
      return on_stored_;
    }
    on_stored_ = stored_.valid() && stored_.key() == own->first;
    boundary_ = own->first;
    own_value_ = own->second.value;
    if (own_value_) return true;
  }
  return false;
}

void Scan::widen_read(bool is_on_key) {
  storage::KeyRange& covered = read_->covered;
  if (!is_on_key) {
    covered = range_;
  } else if (forward_ && key() >= covered.upper) {
    covered.upper.assign(key()).push_back('\0');
  } else if (!forward_ && key() < covered.lower) {
    covered.lower = key();
  }
}

void Scan::skip_to(std::string_view boundary) {
  boundary_ = boundary;
  stored_.seek(boundary_);
  on_stored_ = started_ = finished_ = false;
}

}  // namespace sheaf::txn
