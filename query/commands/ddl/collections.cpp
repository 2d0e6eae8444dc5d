#include <algorithm>

#include "engine/base/fail.h"
#include "engine/base/pause_point.h"
#include "engine/bson/order.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/ddl/indexes.h"
#include "query/exec/modify/change_entry.h"
#include "query/plan/lower/query.h"
#include "query/service/operation.h"

// The commands that create, change, rename and drop collections.
namespace sheaf::query {
namespace {

// mongorestore sends the _id index with the options. It can only be the one that the collection gets anyway.
void check_id_index(Arguments& arguments, const CollectionOptions& options) {
  const auto given = arguments.document("idIndex");
  if (!given) return;
  if (options.view || options.series || options.clustered_index) {
    fail(ErrorCode::InvalidOptions, "a view, a time series or a clustered collection has no idIndex");
  }
  if (!IndexSpec::parse(*given, options.collator).is_id()) {
    fail(ErrorCode::BadValue, "idIndex must have the key {{_id: 1}}");
  }
}

void drop(Catalog& catalog, txn::Transaction& transaction, const Collection& collection) {
  catalog.drop(transaction, collection);
  if (!collection.is_view() && !collection.options.series) log_drop(transaction, collection.name);
}

void check_rename_target(const Namespace& name) try { name.check_creatable(); } catch (const Error& error) {
  throw Error(ErrorCode::IllegalOperation, error.what());
}

Namespace read_full_name(bson::ValueView name) {
  if (!name.is_string()) fail(ErrorCode::TypeMismatch, "renameCollection takes names of the form database.collection");
  return Namespace::parse(name.as_string());
}

}  // namespace

void run_create(Operation& operation, bson::Builder& /*reply*/) {
  const Namespace name = operation.target();
  Arguments& arguments = operation.arguments;
  const CollectionOptions options = CollectionOptions::parse(arguments);
  check_id_index(arguments, options);
  arguments.refuse({"encryptedFields", "storageEngine", "indexOptionDefaults"});
  if (!arguments.truth("autoIndexId").value_or(true)) fail(ErrorCode::BadValue, "every collection has an _id index");
  arguments.ignore({"flags"});
  arguments.finish();
  operation.check_may_create();
  if (operation.in_transaction && (options.view || options.series)) {
    fail(ErrorCode::OperationNotSupportedInTransaction, "a transaction cannot create a view or a time series");
  }

  Catalog& catalog = operation.instance.catalog;
  operation.writer().run([&](txn::Transaction& transaction) {
    transaction.lock_shared(name.full_name(), operation.interrupt);
    const CollectionPtr existing = catalog.find(transaction, name);
    if (!existing) {
      catalog.create(transaction, name, options);
      if (options.view) check_views(catalog, transaction, operation.interrupt, name.database());
    } else if (operation.in_transaction) {
      fail(ErrorCode::NamespaceExists, "{} exists already", name.full_name());
    } else if (!bson::equal(existing->options.to_bson().as_value(), options.to_bson().as_value())) {
      fail(ErrorCode::NamespaceExists, "{} exists already, with other options", name.full_name());
    }
  });
}

void run_coll_mod(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const Arguments given = operation.arguments;
  Catalog& catalog = operation.instance.catalog;
  bson::Builder changes;
  operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
    Arguments& arguments = operation.arguments = given;
    Collection modified = *catalog.require(transaction, name);
    modified.options.modify(arguments);
    if (modified.options.clustered_index)
      modified.respecify(modified.indexes[0], IndexSpec::first_of(modified.options));
    changes.reset();
    if (const auto index = arguments.document("index")) modify_index(modified, *index, changes);
    arguments.refuse({"dryRun"});
    arguments.finish();
    catalog.store(transaction, modified);
    if (modified.is_view()) check_views(catalog, transaction, operation.interrupt, name.database());
  });
  reply.add_fields(changes.finish_view());
}

void run_drop(Operation& operation, bson::Builder& reply) {
  const std::optional<Namespace> series_name = operation.target().series_of_buckets();
  const Namespace name = series_name.value_or(operation.target());
  operation.arguments.finish();
  CollectionPtr dropped;
  operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
    dropped = operation.instance.catalog.find(transaction, name);
    if (dropped && series_name && !dropped->options.series) dropped.reset();
    if (dropped) drop(operation.instance.catalog, transaction, *dropped);
  });
  if (dropped && !dropped->is_view()) reply.add("nIndexesWas", dropped->count_separate_indexes());
  if (dropped) reply.add("ns", name.full_name());
}

void run_drop_database(Operation& operation, bson::Builder& /*reply*/) {
  operation.arguments.finish();
  if (!bson::equal(operation.subject, bson::Value(1))) fail(ErrorCode::BadValue, "dropDatabase takes the value 1");
  Catalog& catalog = operation.instance.catalog;
  // The transactions that the drop waits for may add collections, which must then be locked too.
  std::vector<Namespace> names;
  for (bool dropped = false; !dropped;) {
    const std::vector<Namespace> locked = names;
    operation.writer().run_exclusively(locked, [&](txn::Transaction& transaction) {
      names = Catalog::list(transaction, operation.database);
      dropped = std::ranges::includes(locked, names, {}, &Namespace::full_name, &Namespace::full_name);
      if (!dropped) return pause_at(PausePoint::DatabaseListed);
      for (const Namespace& name : names) drop(catalog, transaction, *catalog.find(transaction, name));
      if (!names.empty()) log_database_drop(transaction, operation.database);
    });
  }
}

void run_rename_collection(Operation& operation, bson::Builder& /*reply*/) {
  const Namespace from = read_full_name(operation.subject);
  const Namespace to = read_full_name(operation.arguments.required("to"));
  const bool drop_target = operation.arguments.truth("dropTarget").value_or(false);
  operation.arguments.ignore({"stayTemp"});
  operation.arguments.finish();
  operation.rights.require(Privilege::Define, from.database());
  if (to.database() != from.database()) {
    operation.rights.require(Privilege::Read, from.database());
    operation.rights.require(Privilege::Write, to.database());
  }
  check_rename_target(to);
  if (from == to) fail(ErrorCode::IllegalOperation, "a collection cannot be renamed to its own name");

  Catalog& catalog = operation.instance.catalog;
  operation.writer().run_exclusively({from, to}, [&](txn::Transaction& transaction) {
    const CollectionPtr source = catalog.require(transaction, from);
    source->require_not_view();
    source->require_not_series("renamed");
    if (const CollectionPtr target = catalog.find(transaction, to)) {
      if (!drop_target || target->is_view() || target->options.series)
        fail(ErrorCode::NamespaceExists, "{} exists already", to.full_name());
      catalog.drop(transaction, *target);
    }
    catalog.rename(transaction, *source, to);
    log_rename(transaction, from, to);
  });
}

}  // namespace sheaf::query
