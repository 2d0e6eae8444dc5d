#pragma once

#include <string>

#include "engine/bson/value.h"

namespace sheaf::query {

struct IndexSpec;

// What makes a collection a time series. Its documents are measurements: each has a time, and may name its source.
struct Series {
  static Series parse(bson::DocumentView given);  // The option `timeseries` of create and $out.
  void modify(bson::DocumentView given);          // That of collMod.
  bson::Document to_bson() const;

  bool operator==(const Series&) const = default;
  bool has_sources() const { return !meta_field.empty(); }
  bool is_of_source(std::string_view path) const;

  // Throws unless MongoDB allows a time series that index.
  void check_index(const IndexSpec& spec) const;
  std::uint32_t measured_fields_of(const IndexSpec& spec) const;

  std::string time_field;
  std::string meta_field;  // Holds the source. Empty if there is none.

  // These shape the buckets in which the measurements are dumped, and nothing that Sheaf stores.
  std::string granularity;  // Empty if the two lengths were given.
  std::int32_t span_seconds = 0;
  std::int32_t rounding_seconds = 0;
};

}  // namespace sheaf::query
