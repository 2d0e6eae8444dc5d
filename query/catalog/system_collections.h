#pragma once

#include "query/catalog/collection.h"

// What MongoDB keeps in collections with reserved names, and Sheaf keeps elsewhere or not at all.
namespace sheaf::query {

class Catalog;

inline constexpr std::string_view views_collection = "system.views";
inline constexpr std::string_view profile_collection = "system.profile";

// A view to read in place of a collection that is not stored, or null if the name is an ordinary one. Throws if
// reading nothing would mislead.
CollectionPtr stand_in_for(const Namespace& name, Catalog& catalog, txn::Transaction& transaction);

// The time series whose buckets have that name, or null.
CollectionPtr find_series_behind(const Namespace& buckets, Catalog& catalog, txn::Transaction& transaction);

}  // namespace sheaf::query
