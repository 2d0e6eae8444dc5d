#pragma once

#include <optional>
#include <string_view>

#include "engine/bson/view.h"

namespace sheaf::query {

// What $meta can ask about a row. A row's metadata is a small document beside it, with a field for each kind that it
// has.
enum class Metadata { TextScore, GeoNearDistance, GeoNearPoint, IndexKey, RecordId, SortKey, RandomValue, Absent };

// The kind that $meta calls `name`. Those of a search service, which no row ever has, are Absent.
std::optional<Metadata> metadata_named(std::string_view name);

// The name of its field, such as "$textScore". It also stands for the kind among the paths that a sort or an expression
// reads, where it can be taken for no other path.
std::string_view path_of(Metadata kind);
std::optional<Metadata> metadata_at(std::string_view path);

class MetadataSet {
 public:
  bool empty() const { return bits_ == 0; }
  bool has(Metadata kind) const { return (bits_ & bit_of(kind)) != 0; }
  bool is_from_search() const { return has(Metadata::TextScore) || has(Metadata::GeoNearDistance); }
  void add(Metadata kind) { bits_ |= bit_of(kind); }

 private:
  static unsigned bit_of(Metadata kind) { return 1U << static_cast<unsigned>(kind); }

  unsigned bits_ = 0;
};

}  // namespace sheaf::query
