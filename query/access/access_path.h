#pragma once

#include "engine/storage/iterator.h"
#include "query/access/bounds/intervals.h"
#include "query/catalog/index.h"
#include "query/lang/common/sort_pattern.h"

namespace sheaf::query {

// One of the sort keys that the keys of an index are made of, with the values of it that a scan is after.
struct KeyField {
  // What the field's key tells about the document's value at `path`.
  enum class Content {
    Opaque,   // Nothing that a query could use, as with a hash.
    Ordered,  // Its place in the order of values.
    Value,    // Together with the entry's payload, the value itself.
  };

  std::string path;
  Content content = Content::Ordered;
  bool is_descending = false;
  std::uint32_t array_parts = 0;  // See ArrayParts.
  const bson::Collator* collator = nullptr;
  Intervals intervals;
  bool is_present = false;  // Every document that is wanted has a value here.
};

// A bit for each field of a key, or for each of the first 64 conditions of a query.
using FieldSet = std::uint64_t;
using ConditionSet = std::uint64_t;
constexpr std::uint64_t bit_for(std::size_t position) { return position < 64 ? std::uint64_t{1} << position : 0; }

// One way to search an index: for the entries whose every field lies within its intervals. It points into a Collection.
struct AccessPath {
  bool finds_at_most_one() const;
  std::size_t count_intervals() const;
  std::optional<std::size_t> find_field(std::string_view path) const;

  // The fields that hold the values at these paths. Nothing unless the entries hold them all.
  std::optional<FieldSet> fields_holding(std::span<const std::string> paths) const;

  // The direction in which a scan gives the order of `sort`, if the fields before `first` each have one value.
  std::optional<storage::Direction> direction_for(const SortPattern& sort, std::size_t first = 0) const;

  // Paths that find what this one does, each in the order of `sort`: this one, perhaps reversed, or one for each
  // combination of the values that $in lists for its leading fields. None if the index cannot give that order.
  std::vector<AccessPath> in_order_of(const SortPattern& sort) const;

  const Index* index = nullptr;
  std::vector<KeyField> fields;
  storage::Direction direction = storage::Direction::Forward;
  std::optional<storage::KeyRange> range;         // From `min` and `max`.
  std::shared_ptr<const Predicate::Test> search;  // The words or the region that the cursor of its type looks for.

  ConditionSet used = 0;         // The conditions that narrow the scan.
  ConditionSet settled = 0;      // Those that every document that it finds passes.
  std::size_t point_fields = 0;  // The leading fields that are bounded by points.
  bool is_bounded = false;       // The first field is narrowed, so the scan is not one of the whole index.
  bool is_complete = false;      // The index has every document that passes: it is not too sparse or partial.
  bool may_repeat = false;       // A document may have several entries within the bounds.
};

inline constexpr std::size_t max_merged_scans = 200;

// A plan of several scans repeats in each the bounds that they share. Past this it is not worth its memory.
inline constexpr std::size_t max_copied_intervals = 100'000;

}  // namespace sheaf::query
