#include "query/commands/ddl/indexes.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/commands/ddl/commands.h"
#include "query/exec/modify/index_build.h"
#include "query/service/cursor_batch.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

// Finds an index by its name or its key.
const Index& identify(const Collection& collection, bson::ValueView which) {
  const Index* found = nullptr;
  for (const Index& index : collection.listed_indexes()) {
    if (!index.spec().is_identified_by(which)) continue;
    if (found != nullptr) fail(ErrorCode::AmbiguousIndexKeyPattern, "two indexes have that key: give the name of one");
    found = &index;
  }
  if (found == nullptr) {
    fail(ErrorCode::IndexNotFound, "{} has no index {}", collection.name.full_name(), bson::describe(which));
  }
  return *found;
}

std::vector<std::uint64_t> ids_to_drop(const Collection& collection, bson::ValueView which) {
  std::vector<std::uint64_t> ids;
  const auto add = [&](bson::ValueView one) {
    const Index& index = identify(collection, one);
    if (index.spec().is_id()) {
      fail(index.spec().is_clustered ? ErrorCode::ClusteredIndexDropped : ErrorCode::InvalidOptions,
           "the _id index cannot be dropped");
    }
    ids.push_back(index.id());
  };
  const bson::ValueView only = which.is_array() && which.as_array().size() == 1 ? which.as_array()[0] : which;
  if (only.is_string() && only.as_string() == "*") {
    for (const Index& index : collection.listed_indexes()) {
      if (!index.spec().is_id()) ids.push_back(index.id());
    }
  } else if (which.is_array()) {
    for (const bson::ValueView name : which.as_array()) add(name);
  } else {
    add(which);
  }
  return ids;
}

void check_index_argument(bson::ValueView which) {
  const auto is_name = [](bson::ValueView element) { return element.is_string(); };
  const bool is_list = which.is_array() && std::all_of(which.as_array().begin(), which.as_array().end(), is_name);
  if (!which.is_string() && !which.is_document() && !is_list) {
    fail(ErrorCode::TypeMismatch, "dropIndexes takes a name, a list of names, a key or '*'");
  }
}

}  // namespace

void modify_index(Collection& collection, bson::DocumentView option, bson::Builder& changes) {
  Arguments fields(option, "collMod's index");
  const auto name = fields.string("name");
  const auto key = fields.document("keyPattern");
  const auto hidden = fields.truth("hidden");
  const bson::ValueView expiry = fields.any("expireAfterSeconds");
  fields.refuse({"unique", "prepareUnique", "forceNonUnique"});
  fields.finish();
  if (collection.is_view()) fail(ErrorCode::InvalidOptions, "a view has no indexes");
  if (name.has_value() == key.has_value()) {
    fail(ErrorCode::InvalidOptions, "give either the index's name or its keyPattern");
  }
  if (!hidden && expiry.is_missing()) {
    fail(ErrorCode::InvalidOptions, "give hidden or expireAfterSeconds for the index");
  }

  const Index& index = identify(collection, name ? bson::Value(*name) : bson::Value::borrow(key->as_value()));
  IndexSpec spec = index.spec();
  if (!expiry.is_missing()) {
    if (!expiry.is_number()) fail(ErrorCode::TypeMismatch, "expireAfterSeconds must be a number");
    if (spec.is_id() || spec.paths.size() > 1 || index.wildcard()) {
      fail(ErrorCode::InvalidOptions, "a TTL index has one field, which is not _id or a wildcard");
    }
    if (spec.expire_after_seconds) changes.add("expireAfterSeconds_old", *spec.expire_after_seconds);
    spec.expire_after_seconds = parse_expiry(expiry, ErrorCode::InvalidOptions);
    changes.add("expireAfterSeconds_new", *spec.expire_after_seconds);
  }
  if (hidden && spec.is_id()) fail(ErrorCode::BadValue, "the _id index is always visible");
  if (hidden && *hidden != spec.hidden) {
    changes.add("hidden_old", spec.hidden).add("hidden_new", *hidden);
    spec.hidden = *hidden;
  }
  if (collection.options.series && !expiry.is_missing()) collection.options.series->check_index(spec);
  if (collection.options.series && spec.hidden && &index == collection.indexes.data()) {
    fail(ErrorCode::NotImplemented, "Sheaf does not support hidden for the first index of a time series");
  }
  collection.respecify(index, std::move(spec));
}

void run_create_indexes(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const std::vector<bson::DocumentView> specifications = operation.documents("indexes");
  const bool ignore_unknown_options = operation.arguments.flag("ignoreUnknownIndexOptions");
  operation.arguments.ignore({"commitQuorum"});
  operation.arguments.finish();
  operation.check_may_create();
  if (specifications.empty()) fail(ErrorCode::BadValue, "createIndexes needs at least one index");

  const IndexBuildResult result = create_indexes(operation.writer(), name, specifications, ignore_unknown_options);
  reply.add("numIndexesBefore", static_cast<std::int32_t>(result.indexes_before));
  reply.add("numIndexesAfter", static_cast<std::int32_t>(result.indexes_after));
  const bool changed = result.created_collection || result.indexes_after > result.indexes_before;
  if (changed) reply.add("createdCollectionAutomatically", result.created_collection);
  if (result.indexes_after == result.indexes_before) reply.add("note", "all indexes already exist");
}

void run_drop_indexes(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const bson::ValueView which = operation.arguments.required("index");
  check_index_argument(which);
  operation.arguments.finish();

  Catalog& catalog = operation.instance.catalog;
  std::int32_t indexes_before = 0;
  operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
    Collection collection = *catalog.require(transaction, name);
    collection.require_not_view();
    indexes_before = collection.count_separate_indexes();
    for (const std::uint64_t id : ids_to_drop(collection, which)) {
      if (id == collection.indexes[0].id()) {
        IndexSpec of_series = collection.indexes[0].spec();
        of_series.unlist();
        collection.respecify(collection.indexes[0], std::move(of_series));
        continue;
      }
      std::erase_if(collection.indexes, [&](const Index& index) { return index.id() == id; });
      catalog.erase_data(transaction, id);
    }
    catalog.store(transaction, collection);
  });
  reply.add("nIndexesWas", indexes_before);
}

void run_list_indexes(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const std::optional<std::int64_t> batch_size = batch_size_in(operation.arguments.document_or_empty("cursor"));
  operation.arguments.finish();
  const CollectionPtr collection = operation.instance.catalog.require(*operation.reader(), name);
  collection->require_not_view();
  std::vector<bson::Document> specifications;
  for (const Index& index : collection->listed_indexes()) specifications.push_back(index.spec().to_bson());
  add_first_batch(operation, name.full_name(), std::move(specifications), batch_size, reply);
}

}  // namespace sheaf::query
