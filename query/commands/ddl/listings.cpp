#include <filesystem>
#include <map>

#include "engine/base/fail.h"
#include "query/access/statistics.h"
#include "query/catalog/system_collections.h"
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
  if (!collection.options.clustered_index) out.add("idIndex", IndexSpec::first_of(collection.options).to_bson());
  return out.finish();
}

// Tools look for system.views and for the database admin. Neither is stored, so an embedded store leaves them out.
bool lists_what_tools_expect(const Operation& operation) { return operation.peer != nullptr; }

std::int64_t read_scale(Arguments& arguments) {
  const std::int64_t scale = arguments.integer("scale").value_or(1);
  if (scale < 1) fail(ErrorCode::BadValue, "scale must be at least 1");
  return scale;
}

}  // namespace

void run_list_collections(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  EntryFilter filter(operation);
  const bool name_only = arguments.flag("nameOnly");
  const bool only_authorized = arguments.flag("authorizedCollections") && name_only;
  const std::optional<std::int64_t> batch_size = batch_size_in(arguments.document_or_empty("cursor"));
  arguments.finish();
  Rights& rights = operation.rights;
  const bool sees_all = rights.has(Action::ListCollections, operation.database);
  if (!only_authorized || !rights.has_any_on(operation.database))
    rights.require(Action::ListCollections, operation.database);

  const auto reader = operation.reader();
  std::vector<bson::Document> entries;
  const auto add = [&](const Collection& collection) {
    bson::Document entry = describe(collection, name_only);
    if ((sees_all || rights.has_any_on(operation.database, collection.name.collection())) && filter.passes(entry))
      entries.push_back(std::move(entry));
  };
  bool has_views = false;
  for (const Namespace& name : Catalog::list(*reader, operation.database)) {
    const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
    has_views = has_views || collection->is_view();
    add(*collection);
  }
  if (has_views && lists_what_tools_expect(operation)) add({.name = Namespace(operation.database, views_collection)});
  add_first_batch(operation, fmt::format("{}.$cmd.listCollections", operation.database), std::move(entries), batch_size,
                  reply);
}

void run_list_databases(Operation& operation, Builder& reply) {
  EntryFilter filter(operation);
  const bool name_only = operation.arguments.truth("nameOnly").value_or(false);
  Rights& rights = operation.rights;
  const auto has_role_on = [&](std::string_view database) {
    return rights.has(Action::ListDatabases) || rights.has_any_on(database);
  };
  if (!operation.arguments.boolean("authorizedDatabases").value_or(true)) rights.require(Action::ListDatabases);
  operation.arguments.finish();

  const auto reader = operation.reader();
  std::map<std::string, Statistics> databases;
  if (lists_what_tools_expect(operation) && has_role_on("admin")) databases["admin"] = {};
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
  operation.arguments.refuse_null({"verbose"});
  operation.arguments.flag("verbose");  // There is no more to tell.
  const auto reader = operation.reader();
  const CollectionPtr collection = operation.instance.catalog.find(*reader, name);
  if (collection) collection->require_not_view();
  add_storage_statistics(*reader, collection.get(), scale, reply.add("ns", name.full_name()));
}

void run_db_stats(Operation& operation, Builder& reply) {
  const std::int64_t scale = read_scale(operation.arguments);
  const bool with_free_storage = operation.arguments.truth("freeStorage").value_or(false);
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
  // A table is written whole and removed whole, so none has free room inside it.
  if (with_free_storage)
    reply.add("freeStorageSize", 0.0).add("indexFreeStorageSize", 0.0).add("totalFreeStorageSize", 0.0);
  std::error_code in_memory;
  const std::filesystem::space_info disk = std::filesystem::space(operation.instance.engine.store().path(), in_memory);
  if (in_memory) return;
  const auto capacity = static_cast<std::int64_t>(disk.capacity);
  reply.add("fsUsedSize", ratio(capacity - static_cast<std::int64_t>(disk.available), scale))
      .add("fsTotalSize", ratio(capacity, scale));
}

}  // namespace sheaf::query
