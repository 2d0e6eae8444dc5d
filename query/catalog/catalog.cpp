#include "query/catalog/catalog.h"

#include <algorithm>
#include <unordered_map>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/catalog/collection_state.h"
#include "query/catalog/system_collections.h"
#include "query/lang/match/parser.h"
#include "query/lang/text/language.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

using storage::KeyRange;
using txn::KeySpace;

// A database name has no dot, so the keys of one database lie together.
std::string definition_key(const Namespace& name) { return txn::make_key(KeySpace::Catalog) + name.full_name(); }

bson::Document encode(const Collection& collection) {
  bson::Builder out;
  out.add("id", static_cast<std::int64_t>(collection.id));
  out.add("uuid", bson::uuid_value(collection.uuid));
  out.add("options", collection.options.to_bson()).open_array("indexes");
  for (const Index& index : collection.indexes) {
    out.open_document().add("id", static_cast<std::int64_t>(index.id())).add("spec", index.spec().to_bson());
    if (index.layout() != EntryLayout::KeysOnly) out.add("layout", static_cast<int>(index.layout()));
    if (index.spec().text) out.add("terms", index.spec().term_version);
    if (index.spec().is_unlisted) out.add("unlisted", true);
    out.close();
  }
  return out.close().finish();
}

Filter compile_validator(const CollectionOptions& options) {
  CompileScope scope{.collator = options.collator};
  return Filter::parse(options.validator, scope);
}

// The first index follows from the options. Any other that has no collation has the simple one, whatever its collection
// has.
IndexSpec parse_stored_index(bson::DocumentView stored, const Collection& collection, std::string_view owner) try {
  if (!collection.indexes.empty()) return IndexSpec::parse(stored, nullptr);
  Arguments fields(stored, "the first index");
  fields.ignore({"v", "key", "name", "collation"});
  if (collection.options.clustered_index) fields.ignore({"unique", "expireAfterSeconds", "clustered"});
  fields.finish();
  return IndexSpec::first_of(collection.options);
} catch (const Error& error) {
  fail(ErrorCode::UnsupportedFormat, "{}: {}", owner, error.what());
}

bool has_geospatial_filter(const Index& index) {
  return any_node(index.partial_filter().root(),
                  [](const Predicate& node) { return node.kind == Predicate::Kind::Other; });
}

storage::Format format_needed_by(const Collection& collection) {
  const auto has_later_options = [](const Index& index) {
    return index.spec().prepares_unique || !index.spec().engine_options.empty();
  };
  if (!collection.options.engine_options.empty() || std::ranges::any_of(collection.indexes, has_later_options)) {
    return storage::Format::Administration;
  }
  const auto is_for_search = [](const Index& index) {
    return index.spec().is_for_search() || has_geospatial_filter(index);
  };
  if (collection.options.series || collection.options.clustered_index ||
      std::ranges::any_of(collection.indexes, is_for_search)) {
    return storage::Format::SearchAndSeries;
  }
  return std::ranges::count(collection.indexes, EntryLayout::Typed, &Index::layout) > 0
             ? storage::Format::TypedIndexEntries
             : storage::Format::Original;
}

EntryLayout parse_layout(std::optional<std::int64_t> stored, std::string_view owner) {
  if (stored && *stored != static_cast<int>(EntryLayout::Typed)) {
    fail(ErrorCode::UnsupportedFormat, "{}: an index has the layout {}", owner, *stored);
  }
  return stored ? EntryLayout::Typed : EntryLayout::KeysOnly;
}

}  // namespace

struct Catalog::Cache {
  struct Parsed {
    SharedBytes definition;
    CollectionPtr collection;
  };

  template <class State>
  using States = std::unordered_map<std::uint64_t, std::shared_ptr<State>>;

  // A state is loaded when its id is first met. Nothing can have been written under the id since the store opened, as
  // writing needs the state, so the snapshot of whoever loads it is as good as any.
  template <class State, class Load>
  std::shared_ptr<State> state_of(States<State>& states, std::uint64_t id, txn::Transaction& reader, Load load) {
    std::unique_lock lock(mutex);
    if (const auto found = states.find(id); found != states.end()) return found->second;
    lock.unlock();
    const txn::Transaction::Unrecorded unrecorded(reader);
    std::shared_ptr<State> loaded = load();
    lock.lock();
    return states.try_emplace(id, std::move(loaded)).first->second;
  }

  std::shared_ptr<MultikeyState> multikey_state(txn::Transaction& reader, std::uint64_t id) {
    return state_of(indexes, id, reader, [&] { return std::make_shared<MultikeyState>(reader, id); });
  }

  std::shared_ptr<CollectionState> collection_state(txn::Transaction& reader, const Collection& collection) {
    return state_of(collections, collection.id, reader, [&] { return std::make_shared<CollectionState>(); });
  }

  std::mutex mutex;                                // A leaf. It guards the rest.
  std::unordered_map<std::string, Parsed> parsed;  // By full name: the definition that was read last.
  States<CollectionState> collections;
  States<MultikeyState> indexes;
};

Catalog::Catalog(txn::Engine& engine) : engine_(engine), cache_(std::make_unique<Cache>()) {
  txn::Transaction cleaner(engine);
  for (txn::Scan marks = cleaner.scan(KeyRange::with_prefix(txn::make_key(KeySpace::Garbage))); marks.next();) {
    const auto id = load_big_endian<std::uint64_t>(&marks.key()[1]);
    erase_data(cleaner, id);
    clear_unfinished(cleaner, id);
  }
  has_outdated_collations_ = engine.is_read_only() && !has_current_collations(cleaner);
  cleaner.commit_if_room();
}

bool Catalog::has_current_collations(txn::Transaction& transaction) {
  const SharedBytes stored = transaction.get_untracked(txn::make_key(KeySpace::CollationVersion));
  return stored && *stored == bson::Collator::sort_key_version();
}

Catalog::~Catalog() = default;

CollectionPtr Catalog::for_read(txn::Transaction& transaction, const Namespace& name, const Interrupt& interrupt) {
  if (transaction.is_multi_statement()) transaction.lock_shared(name.full_name(), interrupt);
  CollectionPtr collection = find(transaction, name);
  return collection ? collection : stand_in_for(name, *this, transaction);
}

CollectionPtr Catalog::for_write(txn::Transaction& transaction, const Namespace& name, const Interrupt& interrupt) {
  transaction.lock_shared(name.full_name(), interrupt);
  CollectionPtr collection = find(transaction, name);
  if (!collection && find_series_behind(name, *this, transaction)) {
    fail(ErrorCode::CommandNotSupportedOnView, "{} only takes inserts: change the time series itself",
         name.full_name());
  }
  if (!collection) return nullptr;
  collection->require_not_view();
  // A plain write took its snapshot under the lock.
  if (!transaction.is_multi_statement()) return collection;
  if (!is_uncommitted(transaction, name)) transaction.require_unchanged(definition_key(name));
  if (collection->options.cap || collection->options.series) {
    fail(ErrorCode::OperationNotSupportedInTransaction, "a transaction cannot write to the {} {}",
         collection->options.cap ? "capped collection" : "time series", name.full_name());
  }
  return collection;
}

CollectionPtr Catalog::find(txn::Transaction& transaction, const Namespace& name) {
  SharedBytes definition = transaction.get(definition_key(name));
  if (!definition) return nullptr;
  {
    const std::lock_guard lock(cache_->mutex);
    const auto found = cache_->parsed.find(name.full_name());
    if (found != cache_->parsed.end()) {
      const Cache::Parsed& parsed = found->second;
      if (parsed.definition == definition || *parsed.definition == *definition) return parsed.collection;
    }
  }
  CollectionPtr collection = decode(transaction, name, bson::DocumentView(definition->data()));
  const std::lock_guard lock(cache_->mutex);
  cache_->parsed[name.full_name()] = {.definition = std::move(definition), .collection = collection};
  return collection;
}

CollectionPtr Catalog::require(txn::Transaction& transaction, const Namespace& name) {
  CollectionPtr collection = find(transaction, name);
  if (!collection) fail(ErrorCode::NamespaceNotFound, "ns does not exist: there is no collection {}", name.full_name());
  return collection;
}

CollectionPtr Catalog::recently_used(const std::string& full_name) {
  const std::lock_guard lock(cache_->mutex);
  const auto found = cache_->parsed.find(full_name);
  return found != cache_->parsed.end() ? found->second.collection : nullptr;
}

CollectionPtr Catalog::recently_used_with(std::uint64_t id) {
  const std::lock_guard lock(cache_->mutex);
  for (const auto& [name, parsed] : cache_->parsed) {
    const CollectionPtr& collection = parsed.collection;
    if (collection->id == id || std::ranges::count(collection->indexes, id, &Index::id) > 0) return collection;
  }
  return nullptr;
}

bool Catalog::is_uncommitted(const txn::Transaction& transaction, const Namespace& name) {
  return transaction.has_written(definition_key(name));
}

// A field that this release does not know may change what the data means, so it is never passed over.
CollectionPtr Catalog::decode(txn::Transaction& transaction, const Namespace& name, bson::DocumentView definition) {
  const std::string owner =
      fmt::format("the stored definition of {}, which a newer Sheaf may have written", name.full_name());
  Arguments fields(definition, owner);
  Arguments options(fields.required("options", &Arguments::document), owner);
  Collection collection{.name = name,
                        .id = static_cast<std::uint64_t>(fields.required("id").as_int64()),
                        .uuid = load<bson::Uuid>(fields.required("uuid").as_binary().bytes.data()),
                        .options = CollectionOptions::parse(options)};
  const bson::ArrayView indexes = fields.required("indexes", &Arguments::array);
  options.finish(ErrorCode::UnsupportedFormat);
  fields.finish(ErrorCode::UnsupportedFormat);

  collection.validator = compile_validator(collection.options);
  collection.state = cache_->collection_state(transaction, collection);
  for (const bson::ValueView stored : indexes) {
    Arguments entry(stored.as_document(), owner);
    const auto id = static_cast<std::uint64_t>(entry.required("id").as_int64());
    IndexSpec spec = parse_stored_index(entry.required("spec", &Arguments::document), collection, owner);
    const EntryLayout layout = parse_layout(entry.integer("layout"), owner);
    if (spec.text) spec.term_version = entry.required("terms", &Arguments::string);
    spec.is_outdated = (spec.collator && has_outdated_collations_) ||
                       (spec.text && engine_.is_read_only() && spec.term_version != text::term_version());
    if (const std::optional<Series>& series = collection.options.series) {
      if (entry.flag("unlisted")) spec.unlist();
      spec.measured_fields = series->measured_fields_of(spec);
    }
    entry.finish(ErrorCode::UnsupportedFormat);
    collection.indexes.emplace_back(id, std::move(spec), layout, cache_->multikey_state(transaction, id));
    collection.state->usage().count_index_uses(id, 0);
  }
  return std::make_shared<const Collection>(std::move(collection));
}

std::vector<Namespace> Catalog::list(txn::Transaction& transaction, std::string_view database) {
  std::string prefix = txn::make_key(KeySpace::Catalog);
  if (!database.empty()) prefix.append(database).push_back('.');
  std::vector<Namespace> names;
  for (txn::Scan definitions = transaction.scan(KeyRange::with_prefix(prefix)); definitions.next();) {
    names.push_back(Namespace::parse(definitions.key().substr(1)));
  }
  return names;
}

Collection Catalog::define(txn::Transaction& transaction, const Namespace& name, CollectionOptions options) {
  name.check_creatable();
  Collection collection{.name = name, .uuid = bson::generate_uuid(), .options = std::move(options)};
  collection.validator = compile_validator(collection.options);
  collection.id = engine_.allocate_id();
  collection.state = cache_->collection_state(transaction, collection);
  if (!collection.is_view()) {
    collection.indexes.push_back(define_index(transaction, IndexSpec::first_of(collection.options)));
  }
  return collection;
}

Index Catalog::define_index(txn::Transaction& transaction, IndexSpec spec) {
  if (spec.text) spec.term_version = text::term_version();
  const std::uint64_t id = engine_.allocate_id();
  return {id, std::move(spec), EntryLayout::Typed, cache_->multikey_state(transaction, id)};
}

CollectionPtr Catalog::store(txn::Transaction& transaction, const Collection& collection) {
  transaction.require_format(format_needed_by(collection));
  transaction.write_racing(definition_key(collection.name), encode(collection).shared_bytes());
  return find(transaction, collection.name);
}

CollectionPtr Catalog::create(txn::Transaction& transaction, const Namespace& name, CollectionOptions options) {
  return store(transaction, define(transaction, name, std::move(options)));
}

void Catalog::drop(txn::Transaction& transaction, const Collection& collection) {
  erase_definition(transaction, collection.name);
  erase_data(transaction, collection.id);
  for (const Index& index : collection.indexes) erase_data(transaction, index.id());
}

void Catalog::rename(txn::Transaction& transaction, const Collection& collection, const Namespace& to) {
  erase_definition(transaction, collection.name);
  Collection renamed = collection;
  renamed.name = to;
  store(transaction, renamed);
}

void Catalog::erase_definition(txn::Transaction& transaction, const Namespace& name) {
  transaction.write_racing(definition_key(name), nullptr);
  const std::lock_guard lock(cache_->mutex);
  cache_->parsed.erase(name.full_name());
}

void Catalog::erase_data(txn::Transaction& transaction, std::uint64_t id) {
  for (const KeySpace space : {KeySpace::Data, KeySpace::Multikey, KeySpace::Size}) {
    transaction.erase_abandoned(txn::make_key(space, id));
  }
  transaction.on_commit([&cache = *cache_, id](txn::Timestamp /*time*/) {
    const std::lock_guard lock(cache.mutex);
    cache.collections.erase(id);
    // Old snapshots can still use the index. Flags loaded again from one of them would be too few for a later one.
    const auto index = cache.indexes.find(id);
    if (index != cache.indexes.end() && !index->second->has_arrays()) cache.indexes.erase(index);
  });
}

void Catalog::mark_unfinished(txn::Transaction& transaction, std::uint64_t id) {
  transaction.write_untracked(txn::make_key(KeySpace::Garbage, id), share({}));
}

void Catalog::clear_unfinished(txn::Transaction& transaction, std::uint64_t id) {
  transaction.write_untracked(txn::make_key(KeySpace::Garbage, id), nullptr);
}

}  // namespace sheaf::query
