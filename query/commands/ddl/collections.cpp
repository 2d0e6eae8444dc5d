#include <algorithm>

#include "engine/base/fail.h"
#include "engine/base/pause_point.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/catalog/system_collections.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/ddl/definition_checks.h"
#include "query/exec/modify/change_entry.h"
#include "query/exec/modify/definitions.h"
#include "query/service/operation.h"

// The commands that create, rename and drop collections.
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

// Each view is a document of system.views, so dropping that drops them all.
void drop_views(Operation& operation) {
  Catalog& catalog = operation.instance.catalog;
  for (const Namespace& name : Catalog::list(*operation.reader(), operation.database)) {
    if (const CollectionPtr found = catalog.find(*operation.reader(), name); !found || !found->is_view()) continue;
    operation.rights.require(Action::DropCollection, name);
    operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
      if (const CollectionPtr view = catalog.find(transaction, name); view && view->is_view())
        drop_collection(catalog, transaction, *view);
    });
  }
}

// A user who may read the new name must be able to read the old one, or renaming would be a way around a role.
void authorize_rename(Rights& rights, const Namespace& from, const Namespace& to, bool drops_target) {
  if (drops_target) rights.require(Action::DropCollection, to);
  const bool is_in_place =
      from.database() == to.database() && rights.has(Action::RenameCollectionSameDB, from.database());
  if (!is_in_place || rights.has(Action::Find, to.database(), to.collection())) rights.require(Action::Find, from);
  if (is_in_place) return;
  rights.require(Action::DropCollection, from);
  rights.require(Action::Insert, to);
  rights.require(Action::CreateIndex, to);
}

void check_rename_target(const Namespace& name) try { name.check_writable(); } catch (const Error& error) {
  throw Error(ErrorCode::IllegalOperation, error.what());
}

Namespace read_full_name(bson::ValueView name) {
  if (name.is_nullish()) fail(ErrorCode::IDLFailedToParse, "renameCollection needs two names");
  if (!name.is_string()) fail(ErrorCode::TypeMismatch, "renameCollection takes names of the form database.collection");
  return Namespace::parse(name.as_string());
}

}  // namespace

void run_create(Operation& operation, bson::Builder& /*reply*/) {
  const Namespace name = operation.target();
  Arguments& arguments = operation.arguments;
  // Inserting creates a collection too, so that right suffices for one with no options.
  const bool is_plain = Arguments(arguments).take_rest().empty();
  if (!is_plain || !operation.rights.has(Action::Insert, name.database(), name.collection()))
    operation.rights.require(Action::CreateCollection, name);
  const CollectionOptions options = CollectionOptions::parse(arguments);
  check_id_index(arguments, options);
  arguments.refuse({"encryptedFields"});
  if (!arguments.truth("autoIndexId").value_or(true)) fail(ErrorCode::BadValue, "every collection has an _id index");
  arguments.integer("flags");  // MongoDB no longer acts on it either.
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
      const CollectionPtr created = create_collection(catalog, transaction, name, options);
      if (options.view) check_new_view(operation, transaction, *created);
    } else if (operation.in_transaction) {
      fail(ErrorCode::NamespaceExists, "{} already exists", name.full_name());
    } else if (!bson::equal(existing->options.to_bson().as_value(), options.to_bson().as_value())) {
      fail(ErrorCode::NamespaceExists, "{} already exists, with other options", name.full_name());
    }
  });
}

void run_drop(Operation& operation, bson::Builder& reply) {
  const std::optional<Namespace> series_name = operation.target().series_of_buckets();
  const Namespace name = series_name.value_or(operation.target());
  operation.arguments.finish();
  if (name.collection() == views_collection) return drop_views(operation);
  if (name.collection() == profile_collection &&
      operation.instance.profiler.settings_of(name.database()).level != Profiler::Level::Off) {
    fail(ErrorCode::IllegalOperation, "turn the profiler off before dropping {}", name.full_name());
  }
  CollectionPtr dropped;
  operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
    dropped = operation.instance.catalog.find(transaction, name);
    if (dropped && series_name && !dropped->options.series) dropped.reset();
    if (dropped) drop_collection(operation.instance.catalog, transaction, *dropped);
  });
  if (dropped && !dropped->is_view()) reply.add("nIndexesWas", dropped->count_separate_indexes());
  if (dropped) reply.add("ns", name.full_name());
}

void run_drop_database(Operation& operation, bson::Builder& /*reply*/) {
  operation.arguments.finish();
  operation.require_subject();
  if (!operation.subject.is_number()) fail(ErrorCode::TypeMismatch, "dropDatabase takes the number 1");
  if (bson::coerce_to_integer(operation.subject) != 1) fail(ErrorCode::BadValue, "dropDatabase takes the number 1");
  operation.instance.profiler.reset(operation.database);
  Catalog& catalog = operation.instance.catalog;
  // The transactions that the drop waits for may add collections, which must then be locked too.
  std::vector<Namespace> names;
  for (bool dropped = false; !dropped;) {
    const std::vector<Namespace> locked = names;
    operation.writer().run_exclusively(locked, [&](txn::Transaction& transaction) {
      names = Catalog::list(transaction, operation.database);
      dropped = std::ranges::includes(locked, names, {}, &Namespace::full_name, &Namespace::full_name);
      if (!dropped) return pause_at(PausePoint::DatabaseListed);
      for (const Namespace& name : names) drop_collection(catalog, transaction, *catalog.find(transaction, name));
      if (!names.empty()) log_database_drop(transaction, operation.database);
    });
  }
}

void run_rename_collection(Operation& operation, bson::Builder& /*reply*/) {
  const Namespace from = read_full_name(operation.subject);
  const Namespace to = read_full_name(operation.arguments.required("to"));
  operation.arguments.refuse_null({"dropTarget"});
  // MongoDB's routers name the target's UUID there.
  if (const bson::ValueView target = Arguments(operation.arguments).any("dropTarget");
      target.type() == bson::Type::Binary && target.as_binary().bytes.size() != 16)
    fail(ErrorCode::InvalidUUID, "'dropTarget' must be a boolean");
  const bool drop_target = operation.arguments.flag("dropTarget");
  operation.arguments.flag("stayTemp");  // No collection is temporary.
  operation.arguments.finish();
  authorize_rename(operation.rights, from, to, drop_target);
  check_rename_target(to);
  if (from == to) fail(ErrorCode::IllegalOperation, "a collection cannot be renamed to its own name");

  Catalog& catalog = operation.instance.catalog;
  operation.writer().run_exclusively({from, to}, [&](txn::Transaction& transaction) {
    const CollectionPtr source = catalog.require(transaction, from);
    source->require_not_view();
    source->require_not_series("renamed");
    const CollectionPtr target = catalog.find(transaction, to);
    if (target) {
      if (!drop_target || target->is_view() || target->options.series)
        fail(ErrorCode::NamespaceExists, "{} already exists", to.full_name());
      catalog.drop(transaction, *target);
    }
    catalog.rename(transaction, *source, to);
    log_rename(transaction, *source, to, target.get());
  });
}

}  // namespace sheaf::query
