#include "query/commands/guarded_host.h"

namespace sheaf::query {

void GuardedHost::require(Access access, const Namespace& name) {
  switch (access) {
    case Access::None:
      return;
    case Access::Read:
      return rights_.require(Action::Find, name);
    case Access::CollectionStatistics:
      return rights_.require(Action::CollStats, name);
    case Access::IndexStatistics:
      return rights_.require(Action::IndexStats, name);
    case Access::PlanCache:
      return rights_.require(Action::PlanCacheRead, name);
    case Access::Replace:
    case Access::Merge:
      rights_.require(Action::Insert, name);
      rights_.require(access == Access::Replace ? Action::Remove : Action::Update, name);
      if (bypasses_validation_) rights_.require(Action::BypassDocumentValidation, name);
  }
}

}  // namespace sheaf::query
