#include <map>

#include "engine/base/fail.h"
#include "query/access/statistics.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/entry_filter.h"
#include "query/service/cursor_batch.h"
#include "query/service/replies.h"

// The commands that describe collections and databases.
namespace sheaf::query {
namespace {

using bson::Builder;

bson::Document describe(const Collection& collection, bool name_only) {
  Builder out;
  out.add("name", collection.name.collection())
      .add("type", collection.is_view()        ? "view"
                   : collection.options.series ? "timeseries"
                                               : "collection");
  if (name_only) return out.finish();
  out.add("options", collection.options.to_bson()).open_document("info").add("readOnly", collection.is_view());
  if (collection.is_view() || collection.options.series) return out.close().finish();
  out.add("uuid", bson::uuid_value(collection.uuid)).close();
  if (!collection.options.clustered_index) out.add("idIndex", collection.indexes[0].spec().to_bson());
  return out.finish();
}

std::int64_t read_scale(Arguments& arguments) {
  const std::int64_t scale = arguments.integer("scale").value_or(1);
  if (scale < 1) fail(ErrorCode::BadValue, "scale must be at least 1");
  return scale;
}

}  // namespace

void run_list_collections(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  EntryFilter filter(operation);
  const bool name_only = arguments.truth("nameOnly").value_or(false);
  const std::optional<std::int64_t> batch_size = batch_size_in(arguments.document_or_empty("cursor"));
  arguments.ignore({"authorizedCollections"});
  arguments.finish();

  const auto reader = operation.reader();
  std::vector<bson::Document> entries;
  for (const Namespace& name : Catalog::list(*reader, operation.database)) {
    bson::Document entry = describe(*operation.instance.catalog.find(*reader, name), name_only);
    if (filter.passes(entry)) entries.push_back(std::move(entry));
  }
  add_first_batch(operation, fmt::format("{}.$cmd.listCollections", operation.database), std::move(entries), batch_size,
                  reply);
}

void run_list_databases(Operation& operation, Builder& reply) {
  EntryFilter filter(operation);
  const bool name_only = operation.arguments.truth("nameOnly").value_or(false);
  Rights& rights = operation.rights;
  const auto has_role_on = [&](std::string_view database) {
    return rights.has(Privilege::Describe, database) || rights.has(Privilege::ManageUsers, database);
  };
  const bool wants_all = !operation.arguments.truth("authorizedDatabases").value_or(true);
  if (wants_all && !has_role_on({})) rights.require(Privilege::Monitor);
  operation.arguments.finish();

  const auto reader = operation.reader();
  std::map<std::string, Statistics> databases;
  for (const Namespace& name : Catalog::list(*reader)) {
    if (!has_role_on(name.database())) continue;
    Statistics& totals = databases[std::string(name.database())];
    if (!name_only) totals += Statistics::of(*reader, *operation.instance.catalog.find(*reader, name));
  }

  std::int64_t total_size = 0;
  reply.open_array("databases");
  for (const auto& [name, totals] : databases) {
    const std::int64_t size = totals.stored_bytes + totals.index_bytes;
    Builder entry;
    entry.add("name", name);
    if (!name_only) entry.add("sizeOnDisk", size).add("empty", false);
    const bson::DocumentView finished = entry.finish_view();
    if (!filter.passes(finished)) continue;
    reply.push(finished);
    total_size += size;
  }
  reply.close();
  if (!name_only) reply.add("totalSize", total_size).add("totalSizeMb", total_size >> 20);
}

void run_coll_stats(Operation& operation, Builder& reply) {
  const Namespace name = operation.target();
  const std::int64_t scale = read_scale(operation.arguments);
  const auto reader = operation.reader();
  const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
  if (collection) collection->require_not_view();
  add_storage_statistics(*reader, collection.get(), scale, reply.add("ns", name.full_name()));
}

void run_db_stats(Operation& operation, Builder& reply) {
  const std::int64_t scale = read_scale(operation.arguments);
  operation.arguments.refuse({"freeStorage"});
  const auto reader = operation.reader();
  Statistics totals;
  std::int64_t collections = 0;
  std::int64_t views = 0;
  for (const Namespace& name : Catalog::list(*reader, operation.database)) {
    const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
    ++(collection->is_view() ? views : collections);
    totals += Statistics::of(*reader, *collection);
  }
  const auto ratio = [](std::int64_t a, std::int64_t b) {
    return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
  };
  reply.add("db", operation.database).add("collections", collections).add("views", views);
  reply.add("objects", totals.documents).add("avgObjSize", ratio(totals.document_bytes, totals.documents));
  reply.add("dataSize", ratio(totals.document_bytes, scale)).add("storageSize", ratio(totals.stored_bytes, scale));
  reply.add("indexes", totals.indexes).add("indexSize", ratio(totals.index_bytes, scale));
  reply.add("totalSize", ratio(totals.stored_bytes + totals.index_bytes, scale)).add("scaleFactor", scale);
}

}  // namespace sheaf::query
