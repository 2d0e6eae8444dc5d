#include "query/access/ordered/key_range_cursor.h"

#include "query/access/ordered/key_bounds.h"
#include "query/access/ordered/typed_key.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using storage::Direction;

// A seek costs more than this many steps, and the key that is sought is often near.
constexpr int steps_before_seeking = 4;

// Looks up keys that are known in full, which needs no iterator.
class LookupCursor final : public IndexCursor {
 public:
  LookupCursor(const AccessPath& path, KeyBounds bounds, txn::Transaction& transaction)
      : path_(path), bounds_(std::move(bounds)), transaction_(transaction), count_(*bounds_.whole_key_count()) {}

  Step next() override {
    while (looked_up_ < count_) {
      key_ = bounds_.whole_key(path_.direction == Direction::Forward ? looked_up_ : count_ - 1 - looked_up_);
      ++looked_up_;
      value_ = transaction_.get(key_);
      if (!value_) continue;
      entry_ = StoredEntry::parse(*path_.index, key_, *value_);
      return Step::Entry;
    }
    return Step::End;
  }

  // Its keys differ only in their last field.
  void skip_past(std::size_t count) override {
    if (count < path_.fields.size()) looked_up_ = count_;
  }

  bool is_exhausted() const override { return count_ == 1 && looked_up_ == 1; }

 private:
  const AccessPath& path_;
  KeyBounds bounds_;
  txn::Transaction& transaction_;
  std::size_t count_;
  std::size_t looked_up_ = 0;
  std::string key_;
  SharedBytes value_;
};

class ScanCursor final : public IndexCursor {
 public:
  ScanCursor(const AccessPath& path, KeyBounds bounds, txn::Transaction& transaction)
      : path_(path), bounds_(std::move(bounds)), entries_(open_entries(transaction)) {}

  Step next() override {
    if (!(boundary_ ? reach_boundary() : entries_.next())) return Step::End;
    boundary_ = bounds_.skip_from(entries_.key(), path_.direction);
    if (boundary_) return Step::Miss;
    entry_ = StoredEntry::parse(*path_.index, entries_.key(), entries_.value());
    return Step::Entry;
  }

  void skip_past(std::size_t count) override {
    FieldKeys keys;
    split_key(path_, entry_.key, count, keys);
    std::string prefix(entry_.key.data(), keys[count - 1].end());
    boundary_ = path_.direction == Direction::Forward ? prefix_end(std::move(prefix)) : std::move(prefix);
  }

  bool is_exhausted() const override { return false; }

 private:
  // What skip_past() passes over stays in a serializable transaction's read set, which is on the safe side.
  txn::Scan open_entries(txn::Transaction& transaction) const {
    txn::ReadSet::KeyTest is_within_bounds;
    if (transaction.is_serializable() && bounds_.has_gaps()) {
      is_within_bounds = [bounds = bounds_](std::string_view key) {
        return !bounds.skip_from(key, Direction::Forward);
      };
    }
    return transaction.scan(bounds_.outer_range(), path_.direction, std::move(is_within_bounds));
  }

  bool reach_boundary() {
    const std::string boundary = *std::exchange(boundary_, std::nullopt);
    for (int step = 0; step < steps_before_seeking; ++step) {
      if (!entries_.next()) return false;
      if ((entries_.key() >= boundary) == (path_.direction == Direction::Forward)) return true;
    }
    entries_.skip_to(boundary);
    return entries_.next();
  }

  const AccessPath& path_;
  KeyBounds bounds_;
  txn::Scan entries_;
  std::optional<std::string> boundary_;  // Where the next step goes on from, if not from the current entry.
};

}  // namespace

std::unique_ptr<IndexCursor> open_key_ranges(const AccessPath& path, txn::Transaction& transaction) {
  path.index->multikey().note_read_by(transaction);
  KeyBounds bounds(path);
  if (bounds.whole_key_count()) return std::make_unique<LookupCursor>(path, std::move(bounds), transaction);
  return std::make_unique<ScanCursor>(path, std::move(bounds), transaction);
}

}  // namespace sheaf::query
