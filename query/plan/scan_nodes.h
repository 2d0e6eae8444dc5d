#pragma once

#include "query/access/access_path.h"
#include "query/catalog/collection.h"
#include "query/lang/match/conditions.h"
#include "query/plan/needs.h"

namespace sheaf::query {

// The nodes that find rows. Lowering writes only a Search, and the rules put the others in its place.

class NearTest;

// How a command wants a collection to be searched.
struct SearchHints {
  bool has_bounds() const { return !min.empty() || !max.empty(); }
  bool is_empty() const { return !natural_order && index.is_missing() && !has_bounds(); }

  std::optional<storage::Direction> natural_order;  // Rules out indexes.
  bson::Value index;                                // The name or key of an index, or missing.
  bson::Document min;                               // Keys of that index, or empty.
  bson::Document max;
};

namespace node {

// All documents of a collection, which is null if it does not exist. While it is being planned, its branches are the
// candidates for it and for the nodes that it absorbs: see SearchHead.
struct Search {
  CollectionPtr collection;
  SearchHints hints;
  bool needs_index = false;  // The Match after it has $text or $near: see required_index.h.
};

struct NoRows {};

struct CollectionScan {
  CollectionPtr collection;
  storage::Direction direction = storage::Direction::Forward;
  Conditions filter;
  bool reads_by_id = false;  // Through the key table, with no iterator.
};

// Follows a capped collection. When it finds nothing, a later call may still find more, in a new snapshot: the
// context's transaction must be a plain one of its own.
struct TailScan {
  CollectionPtr collection;
  Conditions filter;
};

// Some documents, drawn at random by their record ids.
struct RandomScan {
  CollectionPtr collection;
  std::size_t count = 0;
};

// The document that has one key of a unique index.
struct KeyLookup {
  CollectionPtr collection;
  const Index* index = nullptr;
  std::string key;
  Conditions filter;
};

// The entries within the bounds of an index. The document of each row has only the decoded fields.
struct IndexScan {
  // After the first row for each value of the leading fields, the scan skips to the next value.
  struct Skipping {
    std::size_t fields = 0;           // How many lead. With none it skips nothing.
    FieldSet read_if_nullish = 0;     // One key stands for several values of these fields, so it does not skip a null.
    bool one_value_suffices = false;  // It does skip a null once a row has shown that the field is there.
  };

  CollectionPtr collection;
  AccessPath path;
  FieldSet decoded = 0;
  Conditions filter;  // It reads only decoded fields.
  bool keeps_keys = false;
  Skipping skipping;

  // For a time series: conditions on the source alone. One measurement shows whether to pass over all of its source.
  Conditions source_filter;
};

// The documents in the order of their distance from a point, with that distance as metadata.
struct NearestScan {
  CollectionPtr collection;
  AccessPath path;
  std::shared_ptr<const NearTest> near;
  Conditions filter;
};

// The rows of its branches, each of which is one IndexScan, with each document once. With an order it merges them.
struct IndexUnion {
  SortPattern order;
};

// Reads the document of each row.
struct Fetch {
  CollectionPtr collection;
  Conditions filter;
  bool is_unique = false;  // Its input names one document by a unique key.
};

// The rows of whichever branch proves cheapest. All give the same rows.
struct Trial {
  bool reads_all = false;  // How soon a branch has its first rows then says nothing.
};

// The rows that whoever opens the plan supplies.
struct Input {};

// Stands for a correlated Match on the inner side of a join, and for all that comes before it. For each outer row it
// searches the collection with that row's values, or else a hash table that it builds once.
struct Probe {
  enum Branch : std::size_t {
    TableSource,  // The rows of the table.
    AfterTable,   // Takes the rows that the table gives.
    ByIndex,      // A Search that does the work of both. Empty if other nodes lie between the collection and the Match.
  };

  // From {$expr: {$eq: [inner, outer]}}, or from $in if `outer` is a list.
  struct Equality {
    ExpressionPtr inner;  // Reads no variable.
    ExpressionPtr outer;  // Reads no document.
    bool is_list = false;
  };

  Filter foreign_field;              // The InVariable that the table is hashed by, if there is one.
  std::vector<Equality> equalities;  // Otherwise these. Only the last may be a list.
  std::vector<std::string> correlated_paths;
  Needs needs;
};

}  // namespace node

}  // namespace sheaf::query
