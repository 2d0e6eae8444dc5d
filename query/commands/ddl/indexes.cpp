#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/catalog/system_collections.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/ddl/definition_checks.h"
#include "query/exec/modify/change_entry.h"
#include "query/exec/modify/index_build.h"
#include "query/service/cursor_batch.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

// The only copy of the data is a quorum of one.
void check_commit_quorum(bson::ValueView quorum) {
  if (quorum.is_nullish()) return;
  if (quorum.is_string()) {
    if (quorum.as_string() == "majority" || quorum.as_string() == "votingMembers") return;
    fail(ErrorCode::UnknownReplWriteConcern, "the named commit quorums are majority and votingMembers");
  }
  if (!quorum.is_number()) fail(ErrorCode::TypeMismatch, "commitQuorum is a number or a string");
  const std::int64_t members = bson::coerce_to_integer(quorum).value_or(0);
  if (members < 0) fail(ErrorCode::FailedToParse, "commitQuorum cannot be negative");
  if (members > 1) fail(ErrorCode::UnsatisfiableCommitQuorum, "Sheaf keeps one copy of the data");
}

std::vector<std::uint64_t> ids_to_drop(const Collection& collection, bson::ValueView which) {
  std::vector<std::uint64_t> ids;
  const auto add = [&](bson::ValueView one) {
    const Index& index = identify_index(collection, one);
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

void run_create_indexes(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const std::vector<bson::DocumentView> specifications = operation.documents("indexes");
  const bool ignore_unknown_options = operation.arguments.truth("ignoreUnknownIndexOptions").value_or(false);
  check_commit_quorum(operation.arguments.any("commitQuorum"));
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
    const CollectionPtr stored = catalog.find(transaction, name);
    if (!stored) fail(ErrorCode::NamespaceNotFound, "ns not found: there is no collection {}", name.full_name());
    Collection collection = *stored;
    collection.require_not_view();
    indexes_before = collection.count_separate_indexes();
    for (const std::uint64_t id : ids_to_drop(collection, which)) {
      const auto dropped = std::ranges::find(stored->indexes, id, &Index::id);
      log_indexes(transaction, ChangeEntry::Kind::DropIndexes, *stored, {dropped, 1});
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
  // An index is listed only once it has been built, so none has a build to show.
  const bool with_builds = operation.arguments.truth("includeIndexBuildInfo").value_or(false);
  operation.arguments.truth("includeBuildUUIDs");
  operation.arguments.finish();

  std::vector<bson::Document> specifications;
  const auto add = [&](const IndexSpec& spec) {
    specifications.push_back(with_builds ? bson::Builder().add("spec", spec.to_bson()).finish() : spec.to_bson());
  };
  if (name.collection() == views_collection) {
    add(IndexSpec::first_of({}));
  } else {
    const CollectionPtr collection = operation.instance.catalog.require(*operation.reader(), name);
    collection->require_not_view();
    for (const Index& index : collection->listed_indexes()) add(index.spec());
  }
  add_first_batch(operation, name.full_name(), std::move(specifications), batch_size, reply);
}

}  // namespace sheaf::query
