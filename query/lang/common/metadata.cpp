#include "query/lang/common/metadata.h"

#include <algorithm>

namespace sheaf::query {
namespace {

// In the order of the enumerators.
constexpr std::string_view metadata_paths[] = {"$textScore", "$geoNearDistance", "$geoNearPoint", "$indexKey",
                                               "$recordId",  "$sortKey",         "$randVal",      "$searchScore"};

constexpr std::string_view absent_metadata[] = {"searchHighlights",        "searchScoreDetails",
                                                "searchSequenceToken",     "timeseriesBucketMaxTime",
                                                "timeseriesBucketMinTime", "vectorSearchScore"};

}  // namespace

std::optional<Metadata> metadata_named(std::string_view name) {
  if (std::ranges::count(absent_metadata, name) > 0) return Metadata::Absent;
  return metadata_at(std::string("$").append(name));
}

std::string_view path_of(Metadata kind) { return metadata_paths[static_cast<std::size_t>(kind)]; }

std::optional<Metadata> metadata_at(std::string_view path) {
  const auto* found = std::ranges::find(metadata_paths, path);
  return found == std::end(metadata_paths) ? std::nullopt
                                           : std::optional(static_cast<Metadata>(found - metadata_paths));
}

}  // namespace sheaf::query
