#include "query/exec/index_reader.h"

#include <algorithm>

#include "engine/bson/sort_key.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using storage::Direction;
using storage::KeyRange;
using FieldKind = IndexSpec::FieldKind;

std::string key_of(const Index& index, std::size_t field, bson::ValueView value) {
  std::string key;
  index.append_field(key, field, value);
  return key;
}

KeyRange range_of(const Interval& interval, const Index& index, std::size_t field) {
  if (interval.is_point) return KeyRange::with_prefix(key_of(index, field, interval.low));
  // The only other interval of a hashed field is everything.
  if (index.spec().kinds[field] == FieldKind::Hashed) return {.lower = "\x01", .upper = "\xFF"};
  std::pair first(key_of(index, field, interval.low), interval.includes_low);
  std::pair last(key_of(index, field, interval.high), interval.includes_high);
  if (index.spec().kinds[field] == FieldKind::Descending) first.swap(last);
  return {.lower = first.second ? std::move(first.first) : prefix_end(first.first),
          .upper = last.second ? prefix_end(last.first) : std::move(last.first)};
}

}  // namespace

KeyBounds::KeyBounds(const IndexScan& scan) : prefix_(scan.index->prefix()), limits_(scan.range) {
  std::size_t bounded = scan.fields.size();
  while (bounded > 0 && are_everything(scan.fields[bounded - 1])) --bounded;
  for (std::size_t field = 0; field < bounded; ++field) add_field(scan, field);
  has_whole_keys_ = scan.index->spec().is_unique() && parts_.size() <= 1 && are_points(scan.fields.back()) &&
                    bounded == scan.fields.size();
}

void KeyBounds::add_point(std::string_view key) {
  if (parts_.empty()) {
    prefix_ += key;
  } else {
    parts_.push_back({.ranges = {KeyRange::with_prefix(std::string(key))}});
  }
}

void KeyBounds::add_field(const IndexScan& scan, std::size_t field) {
  const Index& index = *scan.index;
  const FieldKind kind = index.spec().kinds[field];
  if (kind == FieldKind::Wildcard) add_point(bson::sort_key(bson::Value(scan.wildcard_path)));
  const Intervals& intervals = scan.fields[field];
  if (parts_.empty() && is_single_point(intervals)) {
    return index.append_field(prefix_, field, intervals[0].low);
  }
  Part& part = parts_.emplace_back(Part{.descending = kind == FieldKind::Descending});
  for (const Interval& interval : intervals) part.ranges.push_back(range_of(interval, index, field));
  if (kind != FieldKind::Ascending) std::ranges::sort(part.ranges, {}, &KeyRange::lower);
}

bool KeyBounds::is_empty() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.ranges.empty(); });
}

KeyRange KeyBounds::outer_range() const {
  if (limits_) return *limits_;
  if (parts_.empty()) return KeyRange::with_prefix(prefix_);
  return {.lower = prefix_ + parts_[0].ranges.front().lower, .upper = prefix_ + parts_[0].ranges.back().upper};
}

std::optional<std::size_t> KeyBounds::whole_key_count() const {
  if (is_empty()) return 0;
  if (!has_whole_keys_) return std::nullopt;
  return parts_.empty() ? 1 : parts_[0].ranges.size();
}

std::string KeyBounds::whole_key(std::size_t position) const {
  return parts_.empty() ? prefix_ : prefix_ + parts_[0].ranges[position].lower;
}

std::optional<std::string> KeyBounds::skip_from(std::string_view key, Direction direction) const {
  if (!has_gaps()) return std::nullopt;
  std::size_t offset = prefix_.size();
  for (const auto& [ranges, descending] : parts_) {
    const std::string_view field = key.substr(offset, bson::sort_key_size(key.substr(offset), descending));
    const auto above =
        std::ranges::partition_point(ranges, [&](const KeyRange& range) { return range.upper <= field; });
    if (above == ranges.end() || field < above->lower) {
      // To the next range of this field or, past its last, to the next value of the fields before it.
      const std::string head(key.substr(0, offset));
      if (direction == Direction::Forward) return above == ranges.end() ? prefix_end(head) : head + above->lower;
      return above == ranges.begin() ? head : head + std::prev(above)->upper;
    }
    offset += field.size();
  }
  return std::nullopt;
}

IndexReader::IndexReader(Context& context, const IndexScan& scan)
    : context_(context), bounds_(scan), direction_(scan.direction), whole_keys_(bounds_.whole_key_count()) {
  scan.index->multikey().note_read_by(context.transaction);
}

txn::Scan IndexReader::open_entries() const {
  txn::ReadSet::KeyTest is_within_bounds;
  if (context_.transaction.is_serializable() && bounds_.has_gaps()) {
    is_within_bounds = [bounds = bounds_](std::string_view key) { return !bounds.skip_from(key, Direction::Forward); };
  }
  return context_.transaction.scan(bounds_.outer_range(), direction_, std::move(is_within_bounds));
}

std::optional<RecordId> IndexReader::next() {
  if (whole_keys_) return look_up_next();
  if (!entries_) entries_.emplace(open_entries());
  while (entries_->next()) {
    context_.interrupt().poll();
    ++context_.keys_examined;
    const std::optional<std::string> boundary = bounds_.skip_from(entries_->key(), direction_);
    if (!boundary) return Index::record_of(entries_->key(), entries_->value());
    entries_->skip_to(*boundary);
  }
  return std::nullopt;
}

std::optional<RecordId> IndexReader::look_up_next() {
  while (looked_up_ < *whole_keys_) {
    context_.interrupt().poll();
    const std::size_t position = direction_ == Direction::Forward ? looked_up_ : *whole_keys_ - 1 - looked_up_;
    ++looked_up_;
    if (const SharedBytes entry = context_.transaction.get(bounds_.whole_key(position))) {
      ++context_.keys_examined;
      return Index::record_of({}, *entry);
    }
  }
  return std::nullopt;
}

}  // namespace sheaf::query
