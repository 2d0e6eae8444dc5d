#include "engine/base/fail.h"
#include "query/access/record_store.h"
#include "query/commands/ddl/commands.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

void compact(Operation& operation, std::vector<storage::KeyRange> ranges, bson::Builder& reply) {
  operation.instance.engine.write_gate().pass(operation.interrupt);
  const std::int64_t freed = operation.instance.engine.store().compact(std::move(ranges), operation.interrupt);
  reply.add("bytesFreed", bson::Value::narrowest(freed));
}

// The reader ends here, since its snapshot would keep the garbage of later commits.
std::vector<storage::KeyRange> ranges_of(Operation& operation, const Namespace& name) {
  const CollectionPtr collection = operation.instance.catalog.require(*operation.reader(), name);
  collection->require_not_view();
  std::vector<storage::KeyRange> ranges{RecordStore::key_range(*collection)};
  for (const Index& index : collection->indexes) {
    // Neighbours share tables, which would otherwise be written twice.
    const storage::KeyRange entries = storage::KeyRange::with_prefix(index.prefix());
    if (entries.lower != ranges.back().upper) ranges.push_back(entries);
    ranges.back().upper = entries.upper;
  }
  return ranges;
}

}  // namespace

void run_compact(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  operation.arguments.ignore({"force", "freeSpaceTargetMB"});  // Compaction never blocks, and always runs.
  if (operation.arguments.flag("dryRun")) fail(ErrorCode::NotImplemented, "Sheaf does not support the option dryRun");
  operation.arguments.finish();
  compact(operation, ranges_of(operation, name), reply);
}

void run_compact_store(Operation& operation, bson::Builder& reply) {
  operation.arguments.finish();
  compact(operation, {storage::KeyRange::everything()}, reply);
}

}  // namespace sheaf::query
