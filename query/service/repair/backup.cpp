#include "query/service/repair/backup.h"

#include "engine/base/fail.h"
#include "query/access/record_store.h"
#include "txn/backup.h"

namespace sheaf::query {
namespace {

void check_counts(const txn::StoreCopy& copy, txn::Transaction& source, const Collection& collection) {
  const txn::Tally expected = RecordStore(source, collection).size();
  const txn::Tally copied = copy.tally_of(collection.id);
  const std::int64_t ids = copy.tally_of(collection.indexes.front().id()).count;
  // A measurement whose source is an array has several entries in the first index.
  const bool has_all_ids = collection.options.series ? ids >= expected.count : ids == expected.count;
  if (copied.count == expected.count && copied.bytes == expected.bytes && has_all_ids) return;
  fail(ErrorCode::StoreDamaged,
       "the count of {} says {} documents of {} bytes, and the backup found {} of {}, with {} _id entries: see sheaf "
       "check and sheaf salvage",
       collection.name.full_name(), expected.count, expected.bytes, copied.count, copied.bytes, ids);
}

}  // namespace

Backup back_up(Catalog& catalog, const std::string& path, Interrupt& interrupt) {
  txn::Engine& engine = catalog.engine();
  txn::Transaction source(engine);
  const txn::Snapshot& snapshot = *source.snapshot();
  txn::StoreCopy copy(path, engine.store().format());  // Read after the snapshot, so it covers all that is in that.
  engine.sync().wait_for(snapshot.time);
  copy.add_all(snapshot, interrupt);
  for (const Namespace& name : Catalog::list(source)) {
    const CollectionPtr collection = catalog.require(source, name);
    if (!collection->is_view()) check_counts(copy, source, *collection);
  }
  copy.finish();
  return {.time = snapshot.time, .bytes = copy.bytes()};
}

}  // namespace sheaf::query
