#pragma once

namespace sheaf::storage {

// The version of everything that Sheaf stores: keys, values and system records. A store starts in the original format,
// and rises at the first commit that an older release would misread: see Transaction::require_format(). So a feature
// that changes what is stored adds an enumerator here, and a section to docs/storage-format.md.
enum class Format {
  Original = 1,

  TypedIndexEntries = 2,
  SearchAndSeries = 3,  // Text and geospatial indexes, time series and clustered collections.
  Administration = 4,   // Custom roles, SCRAM-SHA-1, stored settings, and changes of definitions in the change log.
  Newest = Administration,
};

}  // namespace sheaf::storage
