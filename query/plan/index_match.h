#pragma once

#include <span>

#include "query/plan/plan.h"

namespace sheaf::query {

// The tests that a document must all pass.
using Conjuncts = std::span<const Predicate* const>;

// How one index can serve a conjunction.
struct IndexMatch {
  IndexScan scan;
  std::uint64_t used = 0;        // A bit for each of the first 64 conjuncts that narrows the scan.
  std::size_t point_fields = 0;  // The leading fields that are bounded by points.
  bool is_bounded = false;       // The first field is narrowed, so the scan is not one of the whole index.
  bool is_complete = false;      // The index has every document that passes: it is not too sparse or partial.
  bool is_exact = false;

  bool finds_at_most_one() const;
};

// `wildcard_path` is the path to look for in a wildcard index.
IndexMatch match_index(const Index& index, Conjuncts conjuncts, const bson::Collator* collator,
                       std::string_view wildcard_path = {});

// Scans that find what `scan` does, each in the order of `sort`: the scan itself, perhaps reversed, or one for each
// combination of the values that $in lists for its leading fields. None if the index cannot give that order.
std::vector<IndexScan> scans_in_order(const IndexScan& scan, const SortPattern& sort, const bson::Collator* collator);

std::size_t count_intervals(const IndexScan& scan);

inline constexpr std::size_t max_merged_scans = 200;
// A plan of several scans repeats in each the bounds that they share. Past this it is not worth its memory.
inline constexpr std::size_t max_copied_intervals = 100'000;

}  // namespace sheaf::query
