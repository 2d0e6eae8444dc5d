#include "query/access/ordered/key_bounds.h"

#include <algorithm>

#include "engine/bson/sort_key.h"

namespace sheaf::query {
namespace {

using storage::Direction;
using storage::KeyRange;

std::string key_of(const KeyField& field, bson::ValueView value) {
  std::string key;
  bson::append_sort_key(key, value, field.collator, field.is_descending);
  return key;
}

KeyRange range_of(const Interval& interval, const KeyField& field) {
  if (interval.is_point) return KeyRange::with_prefix(key_of(field, interval.low));
  std::pair first(key_of(field, interval.low), interval.includes_low);
  std::pair last(key_of(field, interval.high), interval.includes_high);
  if (field.is_descending) first.swap(last);
  return {.lower = first.second ? std::move(first.first) : prefix_end(first.first),
          .upper = last.second ? prefix_end(last.first) : std::move(last.first)};
}

}  // namespace

KeyBounds::KeyBounds(const AccessPath& path) : prefix_(path.index->prefix()), limits_(path.range) {
  std::size_t bounded = path.fields.size();
  while (bounded > 0 && are_everything(path.fields[bounded - 1].intervals)) --bounded;
  for (const KeyField& field : std::span(path.fields).first(bounded)) add_field(field);
  has_whole_keys_ = path.index->is_unique() && parts_.size() <= 1 && are_points(path.fields.back().intervals) &&
                    bounded == path.fields.size();
}

void KeyBounds::add_field(const KeyField& field) {
  if (parts_.empty() && is_single_point(field.intervals)) {
    return bson::append_sort_key(prefix_, field.intervals[0].low, field.collator, field.is_descending);
  }
  Part& part = parts_.emplace_back(Part{.descending = field.is_descending});
  part.ranges.reserve(field.intervals.size());
  for (const Interval& interval : field.intervals) part.ranges.push_back(range_of(interval, field));
  if (field.is_descending) std::ranges::reverse(part.ranges);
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

}  // namespace sheaf::query
