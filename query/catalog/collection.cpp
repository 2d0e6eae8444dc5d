#include "query/catalog/collection.h"

#include "engine/base/fail.h"

namespace sheaf::query {

void Collection::require_not_view() const {
  if (is_view()) fail(ErrorCode::CommandNotSupportedOnView, "{} is a view, not a collection", name.full_name());
}

}  // namespace sheaf::query
