// Reads a small collection id by id. The key table has its documents whole and shares them, where an iterator would
// have to be opened, apply a large document's patches and copy it.
#include "query/access/record_store.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::scan_small_collection(Plan& plan, const RuleContext& context) {
  auto* scan = plan[0].branches[0][0].as<node::CollectionScan>();
  // A serializable transaction has to record the range, and not only the ids that are in use so far.
  if (scan == nullptr || scan->direction != storage::Direction::Forward || context.query.transaction.is_serializable())
    return false;
  scan->reads_by_id =
      RecordStore(context.query.transaction, *scan->collection).last_id() <= RecordStore::last_tracked_record;
  return scan->reads_by_id;
}

}  // namespace sheaf::query
