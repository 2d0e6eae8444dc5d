#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/bson/collator.h"
#include "sheaf/error_code.h"

namespace sheaf::query {

namespace text {
struct IndexedText;
}
struct CollectionOptions;

// An index as its creator describes it.
struct IndexSpec {
  enum class FieldKind { Ascending, Descending, Hashed, Wildcard, Text, Sphere, Plane };

  // Checks an entry of createIndexes. One without a collation gets `default_collator`.
  static IndexSpec parse(bson::DocumentView given, const bson::CollatorPtr& default_collator,
                         bool ignore_unknown_options = false);

  // The index that a collection has from the start: that on _id, or on the source and the time of a time series.
  static IndexSpec first_of(const CollectionOptions& options);

  // As listIndexes shows it, and as it is stored.
  bson::Document to_bson() const;

  void unlist();

  bool is_id() const { return name == "_id_" || is_clustered; }
  bool is_unique() const { return unique.value_or(false) || is_id(); }
  bool is_sparse() const { return sparse.value_or(false); }
  bool is_geospatial() const { return find_field(FieldKind::Sphere) || find_field(FieldKind::Plane); }
  bool is_for_search() const { return text || is_geospatial(); }  // Its keys are not the values at its paths.
  bool is_usable() const { return !hidden && !is_outdated; }      // By a query.
  bool is_identified_by(bson::ValueView name_or_key) const;
  std::optional<std::size_t> find_field(FieldKind kind) const;

  // Whether the two would hold the same entries, and so may not both exist.
  bool indexes_the_same_as(const IndexSpec& other) const;

  std::string name;
  bson::Document key;
  std::vector<std::string> paths;  // A wildcard's is what precedes ".$**", which is nothing for "$**".
  std::vector<FieldKind> kinds;

  // It can matter whether these were left out or given as false.
  std::optional<bool> background;
  std::optional<bool> unique;
  std::optional<bool> sparse;
  bool hidden = false;
  bool prepares_unique = false;   // It takes no new duplicate, though it may hold some.
  bson::Document engine_options;  // `storageEngine`, as it was given.
  std::optional<bson::Document> partial_filter;
  std::optional<std::int64_t> expire_after_seconds;
  bson::CollatorPtr collator;
  std::optional<bson::Document> wildcard_projection;
  int version = 2;

  bson::Document type_options;  // Those of a text or a geospatial index, as they are listed.
  std::shared_ptr<const text::IndexedText> text;
  std::string term_version;  // The text::term_version() that a text index was built with.
  // Its keys come from another ICU or other stemmers, and the store is read-only, so it could not be built again.
  bool is_outdated = false;

  std::uint32_t measured_fields = 0;  // A bit for each field that is a measurement of a time series.
  bool is_clustered = false;
  bool is_unlisted = false;  // A time series needs its first index even if no user sees it.
};

[[noreturn]] void fail_as_outdated(const IndexSpec& spec);

void check_key_path(std::string_view path);  // Throws CannotCreateIndex unless it is a valid field path.

// Throws `code` unless the value is a number of seconds that a TTL index takes.
std::int64_t parse_expiry(bson::ValueView seconds, ErrorCode code);

}  // namespace sheaf::query
