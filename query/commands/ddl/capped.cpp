// The commands that copy the newest documents of a collection into a capped one. Each is one commit.

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/commands/ddl/commands.h"
#include "query/exec/modify/record_writer.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

std::int64_t read_capped_size(Arguments& arguments) {
  const std::int64_t bytes = bson::truncate_to_integer(arguments.any("size")).value_or(0);
  if (bytes < 1 || bytes > std::int64_t{1} << 50)
    fail(ErrorCode::InvalidOptions, "a capped size is from 1 byte to 1 PiB");
  return bytes;
}

// The newest record is kept, whatever its size.
RecordId first_record_within(std::int64_t bytes, const RecordStore& records, Interrupt& interrupt) {
  RecordId first = 0;
  for (RecordStore::Walk newest = records.walk(storage::Direction::Backward); newest.next(); first = newest.id()) {
    interrupt.poll();
    bytes -= std::ssize(newest.bytes());
    if (bytes < 0 && first != 0) break;
  }
  return first;
}

// `to` may be `from`. The copy has the source's options, and none of its indexes.
void copy_as_capped(Operation& operation, const Namespace& from, const Namespace& to) {
  const std::int64_t bytes = read_capped_size(operation.arguments);
  operation.arguments.finish();
  WriteContext context = operation.writer();
  context.bypass_validation = true;
  Catalog& catalog = context.catalog;
  context.run_exclusively(from == to ? std::vector{from} : std::vector{from, to}, [&](txn::Transaction& transaction) {
    const CollectionPtr source = catalog.require(transaction, from);
    source->require_not_view();
    source->require_not_series("capped");
    if (source->options.clustered_index) fail(ErrorCode::InvalidOptions, "a clustered collection cannot be capped");
    if (from != to && catalog.find(transaction, to))
      fail(ErrorCode::NamespaceExists, "{} already exists", to.full_name());

    CollectionOptions options = source->options;
    options.cap = {.bytes = bytes};
    const Collection copy = catalog.define(transaction, to, std::move(options));
    if (from == to) log_drop(transaction, *source);
    log_creation(transaction, copy);
    const RecordStore records(transaction, *source);
    RecordWriter writer(context, transaction, copy);
    for (RecordStore::Walk kept =
             records.walk(storage::Direction::Forward, first_record_within(bytes, records, context.interrupt));
         kept.next();) {
      context.interrupt.poll();
      writer.insert(bson::Document::copy_of(kept.document()));
    }
    if (from == to) catalog.drop(transaction, *source);
    catalog.store(transaction, copy);
  });
}

}  // namespace

void run_convert_to_capped(Operation& operation, bson::Builder& /*reply*/) {
  copy_as_capped(operation, operation.target(), operation.target());
}

void run_clone_collection_as_capped(Operation& operation, bson::Builder& /*reply*/) {
  operation.arguments.refuse_null({"toCollection"});
  const Namespace to(operation.database, operation.arguments.required("toCollection", &Arguments::string));
  for (const Action action : {Action::Insert, Action::ConvertToCapped}) operation.rights.require(action, to);
  to.check_writable();
  if (to == operation.target()) fail(ErrorCode::NamespaceExists, "{} already exists", to.full_name());
  copy_as_capped(operation, operation.target(), to);
}

}  // namespace sheaf::query
