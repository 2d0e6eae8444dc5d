#pragma once

#include "query/access/index_type.h"
#include "query/lang/geo/proximity.h"

namespace sheaf::query {

// A 2dsphere or a 2d index. A geospatial field's key is the id of a Cell: the leaf that a point lies in, or one of a
// few that cover another shape. A document has an entry for each combination of its fields' values, and none if it has
// no location. If its only location is a point, the payload has the coordinates, which decide a search with no fetch.
class GeoIndex final : public IndexType {
 public:
  // Bits of a geospatial field's ArrayParts, which say what the index has met.
  static constexpr std::uint32_t met_array = array_part_bit(30);
  static constexpr std::uint32_t met_shape = array_part_bit(31);

  void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const override;
  bool has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const override;
  void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const override;
  std::unique_ptr<IndexCursor> open(const AccessPath& path, txn::Transaction& transaction) const override;

  static std::optional<std::size_t> field_at(const IndexSpec& spec, std::string_view path);  // If it is geospatial.
  static std::optional<geo::Position> point_of(const StoredEntry& entry);

  // As in MongoDB, flat distances need a 2d index, and metres a 2dsphere index.
  static bool measures_in(const IndexSpec& spec, geo::Proximity::Unit unit);
};

}  // namespace sheaf::query
