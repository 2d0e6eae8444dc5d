#pragma once

#include <set>

#include "query/catalog/collection.h"
#include "query/lang/common/sort_pattern.h"
#include "query/lang/datetime/calendar.h"
#include "query/lang/expr/accumulated_fields.h"
#include "query/lang/expr/bindings.h"
#include "query/lang/expr/granularity.h"
#include "query/lang/match/conditions.h"
#include "query/lang/project/projection.h"
#include "query/lang/window/functions.h"

namespace sheaf::query {

class Update;

// The nodes that the stages of a pipeline lower to. `find` and the other commands use some of them too.
namespace node {

struct Documents {
  ExpressionPtr list;
};

// Rows that are known beforehand, such as those of a listing.
struct Values {
  std::shared_ptr<const std::vector<bson::Document>> documents;
};

struct CollectionStatistics {
  std::string name;
  CollectionPtr collection;
  std::optional<std::int64_t> scale;  // Set if storageStats is wanted.
  bool counts = false;
  std::optional<bool> histograms;  // Set if latencyStats is wanted.
  bool counts_scans = false;
};

struct Match {
  Conditions conditions;
};

struct Project {
  ProjectionPtr projection;
};

// What returnKey and showRecordId make of each row.
struct Present {
  CollectionPtr collection;
  ProjectionPtr projection;  // May be null.
  bool shows_key = false;
  bool shows_record_id = false;
};

// Adds to the metadata of each row what $meta asks for and no search gives.
struct Annotate {
  CollectionPtr collection;  // If set, the rows come from it, and get their record ids and index keys.
  SortPattern order;         // If not empty, they get their sort keys.
  bool is_sampled = false;   // If so, they get random values.
};

// Makes MongoDB's buckets of the measurements of a time series, which come by source and time.
struct PackBuckets {
  CollectionPtr collection;
};

// Adds the images of documents to change events. The function reads the event that the plan's input gave last.
struct AddImages {
  std::function<bson::DocumentView()> latest_event;
};

struct Redact {
  static constexpr std::string_view keep = "keep", prune = "prune", descend = "descend";

  // The expression sees each level as $$CURRENT, and so through its field paths. $$ROOT stays the whole document.
  std::size_t current_slot = 0;
  ExpressionPtr verdict;
};

struct Unwind {
  std::string path;
  std::string position_path;  // Empty without includeArrayIndex.
  bool preserves_empty = false;
};

struct Sort {
  SortPattern order;
  std::optional<std::size_t> limit;  // No more rows than this will be read.
  bool breaks_ties_by_id = false;    // So that they come in insertion order whatever index found them.

  // Drops the fields that nothing later needs, before the sort. That can show: an array on the way to a dotted path
  // loses its scalars, which would have sorted as null.
  ProjectionPtr narrowing;
  bool narrowing_may_show = true;  // As it does in MongoDB, unless the projection of a `find` computes.
  bool narrowing_shows = false;
};

struct Skip {
  std::size_t count = 0;
};

struct Limit {
  std::size_t count = 0;
};

struct Sample {
  std::size_t count = 0;
};

// One row, of `fields` and then the number of inputs. None if there are no inputs.
struct Count {
  bson::Document fields;
  std::string name;
};

// A Count of a whole collection, which the tally answers.
struct TallyCount {
  CollectionPtr collection;
  Count count;
  std::size_t skip = 0;
  std::size_t end = SIZE_MAX;  // No row from this position on is counted.
};

// A part of the key of a group or a partition.
struct KeyPart {
  std::string name;  // Empty if the key is no document.
  std::string path;  // Empty unless it is just a field of the input.
};

struct Group {
  ExpressionPtr key;
  std::vector<KeyPart> key_parts;
  AccumulatedFields fields;
};

struct BucketAuto {
  ExpressionPtr value;
  AccumulatedFields fields;
  std::int64_t count = 0;
  std::optional<Granularity> granularity;
};

struct Window {
  ExpressionPtr partition;  // Null if all rows are in one.
  std::vector<KeyPart> partition_parts;
  SortPattern order;
  bool is_input_sorted = false;  // By partition, and within each by `order`.
  std::vector<window::Function> functions;
  Dependencies dependencies;  // Of all the above.
  ProjectionPtr amendment;    // Sets each output from its variable.
  std::size_t first_slot = 0;
};

struct Densify {
  enum class Span { Full, Partition, Given };

  std::string path;
  std::vector<std::string> partition_paths;
  bson::Value step;
  std::optional<TimeUnit> unit;
  Span span = Span::Given;
  bson::Value lower;  // The two bounds of a given span.
  bson::Value upper;
};

// $lookup and $graphLookup. The only branch is the inner side, which is opened for each row.
struct Join {
  // Makes the join a breadth-first search, which opens the inner side for each level.
  struct Graph {
    ExpressionPtr start;
    std::string from_path;
    std::string depth_path;  // Empty if there is none.
    std::int64_t max_depth = 0;
  };

  std::string as;
  Bindings variables;
  std::string local_path;       // Empty if there is none.
  std::size_t values_slot = 0;  // The variable for the values that the inner side looks for.
  std::optional<Graph> graph;
  std::optional<Unwind> unwind;  // Of `as`, with no array in between.
};

// Its input, and then the rows of its only branch.
struct UnionWith {};

// One row, with an array for each branch. Each branch starts with an Input.
struct Facet {
  std::vector<std::string> names;
};

// These two write all their input, in transactions of their own that the query's snapshot does not see.
struct Out {
  Namespace target;
  bool bypass_validation = false;
  std::optional<Series> series;  // What the target must be, if the stage says so.
};

struct MergeInto {
  enum class WhenMatched { Replace, KeepExisting, Merge, Fail, Pipeline };
  enum class WhenNotMatched { Insert, Discard, Fail };

  Namespace target;
  bool bypass_validation = false;
  std::set<std::string> on;
  WhenMatched when_matched = WhenMatched::Merge;
  WhenNotMatched when_not_matched = WhenNotMatched::Insert;
  bson::Value pipeline;  // It outlives `update`, which may borrow from it.
  std::shared_ptr<const Update> update;
  Bindings variables;
};

}  // namespace node

}  // namespace sheaf::query
