#pragma once

#include <optional>
#include <vector>

#include "query/access/bounds/intervals.h"
#include "query/catalog/collection.h"
#include "query/lang/common/sort_pattern.h"
#include "query/lang/project/projection.h"

namespace sheaf::query {

// Which documents of a collection are wanted, and in what order.
struct Query {
  // Reads `sort` and `hint` as commands give them, either of which may be {$natural: 1} or {$natural: -1}.
  void set_order(bson::DocumentView sort_specification, bson::ValueView hint_specification);

  Filter filter;
  SortPattern sort;
  ProjectionPtr sort_projection;                    // If set, the sort is by what this leaves of each document.
  std::optional<storage::Direction> natural_order;  // Rules out indexes.
  bson::Value hint;                                 // The name or key of an index, or missing.
  bson::Document min;                               // Keys of the hinted index, or empty.
  bson::Document max;
  std::optional<std::size_t> limit;  // No more than this many will be read.
};

// Throws unless the value is missing or could be a hint.
void check_hint(bson::ValueView hint);

// The entries of one index whose every field lies within its intervals.
struct IndexScan {
  const Index* index = nullptr;
  std::vector<Intervals> fields;
  std::string wildcard_path;
  storage::Direction direction = storage::Direction::Forward;
  std::optional<storage::KeyRange> range;  // From `min` and `max`.
};

// One way to find a query's documents. It points into the Collection.
struct Plan {
  // None is a scan of the collection. Several are joined, each document once: merged in order if the plan is sorted.
  std::vector<IndexScan> scans;
  storage::Direction direction = storage::Direction::Forward;  // Of a scan of the collection.
  bool is_sorted = false;                                      // No sort needs to follow.
  bool is_exact = false;                                       // Everything found passes the filter.
};

// The plans worth trying, at least one. Each gives the same documents, unless a hint names a sparse or partial index.
std::vector<Plan> candidate_plans(const Collection& collection, const Query& query, const bson::Collator* collator);

}  // namespace sheaf::query
