#include "query/catalog/collection.h"

#include "engine/base/fail.h"

namespace sheaf::query {

void Collection::require_not_view() const {
  if (is_view()) fail(ErrorCode::CommandNotSupportedOnView, "{} is a view, not a collection", name.full_name());
}

void Collection::require_not_series(std::string_view action) const {
  if (options.series)
    fail(ErrorCode::CommandNotSupportedOnView, "{} is a time series, which cannot be {}", name.full_name(), action);
}

std::span<const Index> Collection::listed_indexes() const {
  return std::span(indexes).subspan(!indexes.empty() && indexes[0].spec().is_unlisted ? 1 : 0);
}

std::int32_t Collection::count_separate_indexes() const {
  return static_cast<std::int32_t>(listed_indexes().size()) - (options.clustered_index ? 1 : 0);
}

void Collection::respecify(const Index& index, IndexSpec spec) {
  indexes[&index - indexes.data()] =
      Index(index.id(), std::move(spec), index.layout(), index.multikey().shared_from_this());
}

}  // namespace sheaf::query
