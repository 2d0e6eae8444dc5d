#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "query/commands/ddl/commands.h"
#include "query/commands/ddl/definition_checks.h"
#include "query/exec/modify/change_entry.h"
#include "query/exec/modify/index_build.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_violation_bytes = std::size_t{8} << 20;

// Throws CannotConvertIndexToUnique, with the ids of the documents that share each key.
void require_distinct_keys(txn::Transaction& transaction, const Collection& collection, const Index& index,
                           Interrupt& interrupt) {
  const RecordStore records(transaction, collection);
  bson::Builder details;
  details.open_array("violations");
  const std::size_t empty_size = details.size();
  const auto push_id = [&](RecordId record) { details.push(bson::Document(records.fetch_untracked(record))["_id"]); };

  std::string key;
  RecordId first = 0;
  bool is_listing = false;
  for (txn::Scan entries = transaction.scan(storage::KeyRange::with_prefix(index.prefix()));
       details.size() < max_violation_bytes && entries.next();) {
    interrupt.poll();
    const StoredEntry entry = StoredEntry::parse(index, entries.key(), entries.value());
    if (entry.key != key) {
      if (std::exchange(is_listing, false)) details.close().close();
      key = entry.key;
      first = entry.record;
      continue;
    }
    if (!std::exchange(is_listing, true)) {
      details.open_document().open_array("ids");
      push_id(first);
    }
    push_id(entry.record);
  }
  if (is_listing) details.close().close();
  if (details.size() == empty_size) return;
  throw Error(ErrorCode::CannotConvertIndexToUnique, "the index has duplicates: `violations` lists their documents",
              std::string(details.close().finish_view().bytes()));
}

// The option `index`, applied to one version of a definition.
class IndexModification {
 public:
  explicit IndexModification(bson::DocumentView option) {
    Arguments fields(option, "collMod's index");
    const auto name = fields.string("name");
    const auto key = fields.document("keyPattern");
    hidden_ = fields.truth("hidden");
    unique_ = fields.truth("unique");
    prepares_unique_ = fields.truth("prepareUnique");
    forces_non_unique_ = fields.truth("forceNonUnique");
    expiry_ = fields.integer("expireAfterSeconds");
    fields.finish();
    if (name.has_value() == key.has_value())
      fail(ErrorCode::InvalidOptions, "give either the index's name or its keyPattern");
    if (!hidden_ && !expiry_ && !unique_ && !prepares_unique_ && !forces_non_unique_) {
      fail(ErrorCode::InvalidOptions,
           "give hidden, expireAfterSeconds, prepareUnique, unique or forceNonUnique for the index");
    }
    if (prepares_unique_ && (hidden_ || expiry_))
      fail(ErrorCode::InvalidOptions, "change prepareUnique by itself, without hidden or expireAfterSeconds");
    if (unique_ && forces_non_unique_) fail(ErrorCode::InvalidOptions, "give either unique or forceNonUnique");
    if (!unique_.value_or(true) || !forces_non_unique_.value_or(true))
      fail(ErrorCode::BadValue, "unique and forceNonUnique can only be true");
    which_ = name ? bson::Value(*name) : bson::Value::borrow(key->as_value());
  }

  // A change of uniqueness is only checked, and left for convert_index().
  void apply(Collection& collection, txn::Transaction& transaction, Interrupt& interrupt, bson::Builder& changes) {
    if (collection.is_view()) fail(ErrorCode::InvalidOptions, "a view has no indexes");
    const Index& index = identify_index(collection, which_);
    IndexSpec spec = index.spec();
    if (expiry_) change_expiry(index, spec, changes);
    if (hidden_ && spec.is_id()) fail(ErrorCode::BadValue, "the _id index is always visible");
    change_flag("hidden", hidden_, spec.hidden, changes);
    if (unique_ && !spec.is_unique()) {
      check_conversion(collection, spec);
      require_distinct_keys(transaction, collection, index, interrupt);
      changes.add("unique_new", true);
      conversion = {index.id(), true};
    } else if (forces_non_unique_ && spec.is_unique()) {
      if (spec.is_id()) fail(ErrorCode::InvalidOptions, "the _id index is always unique");
      changes.add("forceNonUnique_new", true);
      conversion = {index.id(), false};
    } else if (!spec.is_unique()) {
      change_flag("prepareUnique", prepares_unique_, spec.prepares_unique, changes);
    }
    if (const std::optional<Series>& series = collection.options.series) {
      if (expiry_) series->check_index(spec);
      if (spec.prepares_unique) fail(ErrorCode::InvalidOptions, "a time series has no unique index");
      if (spec.hidden && &index == collection.indexes.data())
        fail(ErrorCode::NotImplemented, "Sheaf does not support hidden for the first index of a time series");
    }
    collection.respecify(index, std::move(spec));
  }

  struct Conversion {
    std::uint64_t index_id;
    bool to_unique;
  };

  std::optional<Conversion> conversion;
  bson::Builder before;  // The options that have changed, as they were.

 private:
  void change_expiry(const Index& index, IndexSpec& spec, bson::Builder& changes) {
    if (spec.is_id() || spec.paths.size() > 1 || index.wildcard())
      fail(ErrorCode::InvalidOptions, "a TTL index has one field, which is not _id or a wildcard");
    if (spec.expire_after_seconds) {
      changes.add("expireAfterSeconds_old", *spec.expire_after_seconds);
      before.add("expireAfterSeconds", *spec.expire_after_seconds);
    }
    spec.expire_after_seconds = parse_expiry(bson::Value(*expiry_), ErrorCode::InvalidOptions);
    changes.add("expireAfterSeconds_new", *spec.expire_after_seconds);
  }

  void change_flag(const std::string& name, std::optional<bool> wanted, bool& flag, bson::Builder& changes) {
    if (!wanted || *wanted == flag) return;
    changes.add(name + "_old", flag).add(name + "_new", *wanted);
    before.add(name, std::exchange(flag, *wanted));
  }

  static void check_conversion(const Collection& collection, IndexSpec spec) {
    if (!spec.prepares_unique)
      fail(ErrorCode::InvalidOptions, "set prepareUnique on the index first, so that it takes no new duplicates");
    spec.unique = true;
    spec.prepares_unique = false;
    IndexSpec::parse(spec.to_bson(), nullptr);  // Not every type of index can be unique.
    for (const Index& other : collection.indexes) {
      if (other.spec().indexes_the_same_as(spec))
        fail(ErrorCode::IndexOptionsConflict, "that unique index already exists, as '{}'", other.spec().name);
    }
  }

  bson::Value which_;
  std::optional<bool> hidden_, unique_, prepares_unique_, forces_non_unique_;
  std::optional<std::int64_t> expiry_;
};

}  // namespace

void run_coll_mod(Operation& operation, bson::Builder& reply) {
  const Namespace name = operation.target();
  const bool is_dry_run = operation.arguments.truth("dryRun").value_or(false);
  const Arguments given = operation.arguments;
  const bson::Document description = Arguments(given).take_rest();
  Catalog& catalog = operation.instance.catalog;
  bson::Builder changes;
  std::optional<IndexModification> index;
  operation.writer().run_exclusively({name}, [&](txn::Transaction& transaction) {
    Arguments& arguments = operation.arguments = given;
    const CollectionPtr stored = catalog.require(transaction, name);
    Collection modified = *stored;
    modified.options.modify(arguments);
    if (modified.options.clustered_index)
      modified.respecify(modified.indexes[0], IndexSpec::first_of(modified.options));
    const bson::DocumentView index_option = arguments.document("index").value_or(bson::DocumentView());
    if (description["index"].is_document()) index.emplace(index_option);
    arguments.finish();
    if (is_dry_run && !index_option["unique"].is_truthy())
      fail(ErrorCode::InvalidOptions, "dryRun is only for making an index unique");
    changes.reset();
    if (index) index->apply(modified, transaction, operation.interrupt, changes);
    if (is_dry_run) return;

    catalog.store(transaction, modified);
    if (modified.is_view()) check_new_view(operation, transaction, modified);
    log_modification(transaction, *stored, description, index ? index->before.finish_view() : bson::DocumentView());
  });
  if (is_dry_run) return;
  if (index && index->conversion)
    convert_index(operation.writer(), name, index->conversion->index_id, index->conversion->to_unique);
  reply.add_fields(changes.finish_view());
}

}  // namespace sheaf::query
