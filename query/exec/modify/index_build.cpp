#include "query/exec/modify/index_build.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/base/pause_point.h"
#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "query/catalog/collection_state.h"
#include "query/exec/modify/definitions.h"
#include "query/exec/modify/record_writer.h"
#include "query/exec/modify/sorted_entries.h"
#include "query/lang/text/language.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_indexes = 64;
constexpr std::size_t bytes_per_commit = std::size_t{256} << 10;
// Writers are held up for the last catch-up, so it waits until little is left, but not for ever.
constexpr std::size_t few_changes = 256;
constexpr int max_catch_ups = 8;

// False if the collection has that very index. Throws if it has one that stands in its way.
bool is_new(const IndexSpec& wanted, std::span<const Index> existing) {
  for (const Index& index : existing) {
    const IndexSpec& other = index.spec();
    if (other.is_unlisted && other.name != wanted.name) continue;
    if (other.is_id() && wanted.is_id()) return false;
    const bool same_entries = other.indexes_the_same_as(wanted);
    if (other.name == wanted.name && !same_entries) {
      fail(ErrorCode::IndexKeySpecsConflict, "an index named '{}' already exists, with another key or other options",
           other.name);
    }
    if (!same_entries && other.text && wanted.text) {
      fail(ErrorCode::CannotCreateIndex, "a collection takes one text index, and '{}' already exists", other.name);
    }
    if (!same_entries) continue;
    if (other.name != wanted.name) {
      fail(ErrorCode::IndexOptionsConflict, "that index already exists, under the name '{}'", other.name);
    }
    if (other.expire_after_seconds != wanted.expire_after_seconds || other.hidden != wanted.hidden) {
      fail(ErrorCode::IndexOptionsConflict,
           "the index '{}' already exists, with another expiry or visibility: collMod changes those", other.name);
    }
    if (other.find_field(IndexSpec::FieldKind::Sphere) == std::nullopt &&
        other.type_options.bytes() != wanted.type_options.bytes()) {
      fail(ErrorCode::IndexOptionsConflict, "the index '{}' already exists, with other options", other.name);
    }
    return false;
  }
  if (existing.size() == max_indexes) fail(ErrorCode::CannotCreateIndex, "a collection takes {} indexes", max_indexes);
  return true;
}

// Fills indexes that nobody else can see yet. Its writes need no claims, and bypass the key table.
class IndexBuilder {
 public:
  IndexBuilder(const WriteContext& context, CollectionPtr collection, std::vector<Index> indexes)
      : context_(context), collection_(std::move(collection)), indexes_(std::move(indexes)), writer_(engine()) {}

  // The caller has the collection locked exclusively.
  void start() {
    capture_ = collection_->state->start_capture();
    for (const Index& index : indexes_) Catalog::mark_unfinished(writer_, index.id());
    commit();
    indexed_ = engine().snapshots().latest();
  }

  void load() {
    SortedEntries entries(context_, indexed_, *collection_, indexes_);
    for (std::size_t at = 0; at < indexes_.size(); ++at) indexes_[at].multikey().add(entries.arrays_of(at), writer_);
    commit();
    store(entries);
  }

  // Returns how many documents had changed.
  std::size_t catch_up() {
    txn::Transaction before(engine(), indexed_);
    txn::Transaction after(engine());
    const std::vector<RecordId> changed = capture_->take_until(after.snapshot()->time);
    // All removals come first, since a unique key may have passed from one document to another.
    for_each_document(before, changed, [&](const Index& index, RecordId record, bson::DocumentView document) {
      for (auto& [key, payload] : entries_of(index, document, context_.interrupt).entries) {
        writer_.write_untracked(stored_key(index, std::move(key), record), nullptr);
      }
    });
    for_each_document(after, changed, [&](const Index& index, RecordId record, bson::DocumentView document) {
      for (auto& [key, payload] : entries_to_add(index, document)) {
        if (index.spec().is_unique() && writer_.get_untracked(key)) fail_duplicate(after, key, record);
        writer_.write_untracked(stored_key(index, std::move(key), record), stored_value(index, payload, record));
      }
    });
    commit();
    indexed_ = after.snapshot();
    return changed.size();
  }

  // The barrier has the collection locked exclusively. It may have gained indexes meanwhile, even these.
  std::size_t finish(txn::Transaction& barrier) {
    const CollectionPtr current = current_definition(barrier);
    catch_up();
    Collection extended = *current;
    for (const Index& index : indexes_) {
      Catalog::clear_unfinished(barrier, index.id());
      if (is_new(index.spec(), extended.indexes)) {
        extended.indexes.push_back(index);
      } else {
        erase(barrier, index);
      }
    }
    context_.catalog.store(barrier, extended);
    log_indexes(barrier, ChangeEntry::Kind::CreateIndexes, extended,
                std::span(extended.indexes).subspan(current->indexes.size()));
    return extended.indexes.size();
  }

  // In place of finish(): its only index takes the place of another, whose definition must not have changed.
  void finish_in_place_of(txn::Transaction& barrier, const Index& old) {
    Collection updated = *current_definition(barrier);
    const auto place = std::ranges::find(updated.indexes, old.id(), &Index::id);
    if (place == updated.indexes.end() || place->spec().to_bson().bytes() != old.spec().to_bson().bytes()) {
      fail(ErrorCode::IndexBuildAborted, "the index '{}' was dropped or changed while it was being converted",
           old.spec().name);
    }
    catch_up();
    erase(barrier, old);
    Catalog::clear_unfinished(barrier, indexes_[0].id());
    *place = indexes_[0];
    context_.catalog.store(barrier, updated);
  }

  // Steps 2 to 4, of which `finish` does the last.
  void complete(const std::function<void(txn::Transaction& barrier)>& finish) try {
    load();
    pause_at(PausePoint::IndexLoaded);
    for (int round = 0; round < max_catch_ups && catch_up() > few_changes; ++round) {
    }
    context_.run_exclusively({collection_->name}, finish);
  } catch (...) {
    abandon();
    throw;
  }

  // In place of finish(), while nothing else runs: each index takes the place of the one with its name.
  void replace_namesakes() {
    Collection updated = *collection_;
    for (const Index& index : indexes_) {
      Index& old =
          *std::ranges::find(updated.indexes, index.spec().name, [](const Index& one) { return one.spec().name; });
      erase(writer_, old);
      Catalog::clear_unfinished(writer_, index.id());
      old = index;
    }
    context_.catalog.store(writer_, updated);
    commit();
  }

  void abandon() {
    writer_.restart();
    for (const Index& index : indexes_) {
      erase(writer_, index);
      Catalog::clear_unfinished(writer_, index.id());
    }
    commit();
  }

 private:
  txn::Engine& engine() const { return context_.catalog.engine(); }

  CollectionPtr current_definition(txn::Transaction& barrier) const {
    CollectionPtr current = context_.catalog.find(barrier, collection_->name);
    if (!current || current->id != collection_->id) {
      fail(ErrorCode::IndexBuildAborted, "{} was dropped or renamed while its index was being built",
           collection_->name.full_name());
    }
    return current;
  }

  void erase(txn::Transaction& transaction, const Index& index) {
    context_.catalog.erase_data(transaction, index.id());
  }

  void store(SortedEntries& entries) {
    txn::Transaction reader(engine(), indexed_);
    std::string previous;
    for (std::optional<Sorter::Pair> entry = entries.next(); entry;) {
      txn::StagedCommit staged(2 * bytes_per_commit);
      storage::Batch& batch = staged.batch;
      for (; entry && batch.size() < bytes_per_commit; entry = entries.next()) {
        const auto [key, value] = *entry;
        if (key == previous) fail_duplicate(reader, key, StoredEntry::parse(index_of(key), key, value).record);
        previous = key;
        batch.put(key, value);
      }
      engine().commit_unreachable(staged);
    }
  }

  std::vector<IndexEntry> entries_to_add(const Index& index, bson::DocumentView document) {
    IndexEntries found = entries_of(index, document, context_.interrupt);
    if (index.multikey().add(found.arrays, writer_)) commit();
    return std::move(found.entries);
  }

  template <class Visit>
  void for_each_document(txn::Transaction& reader, std::span<const RecordId> records, Visit visit) {
    for (const RecordId record : records) {
      context_.interrupt.poll();
      // Not through the key table: the document may be newer than this snapshot.
      const SharedBytes stored = RecordStore(reader, *collection_).fetch_untracked(record);
      if (!stored) continue;
      for (const Index& index : indexes_) visit(index, record, bson::DocumentView(stored->data()));
      commit_if_full();
    }
  }

  const Index& index_of(std::string_view key) const {
    return *std::ranges::find_if(indexes_, [&](const Index& index) { return key.starts_with(index.prefix()); });
  }

  [[noreturn]] void fail_duplicate(txn::Transaction& reader, std::string_view key, RecordId record) const {
    const SharedBytes stored = RecordStore(reader, *collection_).fetch_untracked(record);
    fail_duplicate_key(*collection_, index_of(key), key, bson::DocumentView(stored->data()));
  }

  void commit() {
    writer_.commit();
    writer_.restart();
  }

  void commit_if_full() {
    if (writer_.written_bytes() >= bytes_per_commit) commit();
  }

  const WriteContext& context_;
  CollectionPtr collection_;
  std::vector<Index> indexes_;
  txn::Transaction writer_;
  std::shared_ptr<ChangeCapture> capture_;
  txn::SnapshotPtr indexed_;  // The snapshot whose documents the entries describe.
};

// The indexes that the collection lacks.
std::vector<Index> define_missing(const WriteContext& context, txn::Transaction& transaction,
                                  const Collection& collection, std::span<const bson::DocumentView> specifications,
                                  bool ignore_unknown_options, IndexBuildResult& result) {
  Collection extended = collection;
  for (const bson::DocumentView given : specifications) {
    if (collection.options.clustered_index && given["clustered"].is_truthy() &&
        collection.indexes[0].spec().is_identified_by(given["key"]))
      continue;
    IndexSpec spec = IndexSpec::parse(given, collection.options.collator, ignore_unknown_options);
    if (const std::optional<Series>& series = collection.options.series) {
      series->check_index(spec);
      spec.measured_fields = series->measured_fields_of(spec);
    }
    // Not part of parse(), so that a stored index with such a key still opens.
    for (const auto [path, kind] : spec.key) {
      if (std::ranges::count(spec.key, path, &bson::Field::name) > 1) {
        fail(ErrorCode::BadValue, "the index key names '{}' twice", path);
      }
    }
    if (is_new(spec, extended.indexes)) {
      extended.indexes.push_back(context.catalog.define_index(transaction, std::move(spec)));
    }
  }
  result.indexes_before = collection.indexes.size();
  result.indexes_after = extended.indexes.size();
  return {extended.indexes.begin() + static_cast<std::ptrdiff_t>(result.indexes_before), extended.indexes.end()};
}

void store_with(const WriteContext& context, txn::Transaction& transaction, Collection collection,
                std::span<const Index> added) {
  collection.indexes.insert(collection.indexes.end(), added.begin(), added.end());
  context.catalog.store(transaction, collection);
  log_indexes(transaction, ChangeEntry::Kind::CreateIndexes, collection, added);
}

}  // namespace

IndexBuildResult create_indexes(const WriteContext& context, const Namespace& name,
                                std::span<const bson::DocumentView> specifications, bool ignore_unknown_options) {
  IndexBuildResult result;
  std::shared_ptr<CollectionState> state;  // Of the collection, once there is something to build or to wait for.
  RunningBuilds::Specs wanted;
  std::optional<RunningBuilds::Entry> listed;  // Until the indexes are stored, or their entries erased.
  std::optional<IndexBuilder> builder;
  // Returns false if the work needs the exclusive lock and `exclusive` is not set, or must wait for another build.
  const auto attempt = [&](txn::Transaction& transaction, bool exclusive) {
    CollectionPtr collection = context.catalog.for_write(transaction, name, context.interrupt);
    result.created_collection = !collection;
    if (!collection) collection = create_collection(context.catalog, transaction, name);
    std::vector<Index> missing =
        define_missing(context, transaction, *collection, specifications, ignore_unknown_options, result);
    if (missing.empty()) return true;
    const bool is_empty = RecordStore(transaction, *collection).size().count == 0;
    if (!exclusive && !(is_empty && Catalog::is_uncommitted(transaction, name))) return false;
    if (is_empty) {
      store_with(context, transaction, *collection, missing);
      return true;
    }
    listed.reset();
    state = collection->state;
    wanted.clear();
    for (const Index& index : missing) wanted.push_back(index.spec());
    // The exclusive lock makes one step of looking and listing.
    if (state->running_builds().overlaps(wanted)) return false;
    listed.emplace(state->running_builds(), wanted);
    builder.emplace(context, collection, std::move(missing)).start();
    return true;
  };

  // Applications ask for their indexes at every start, and that must not wait for open transactions.
  for (bool done = false;;) {
    context.run([&](txn::Transaction& transaction) { done = attempt(transaction, false); });
    if (done) return result;
    if (context.open_transaction != nullptr) {
      fail(ErrorCode::OperationNotSupportedInTransaction,
           "a transaction can only index a collection that it has created and that is still empty");
    }
    context.run_exclusively({name}, [&](txn::Transaction& transaction) { done = attempt(transaction, true); });
    if (done) break;
    // With no lock held, since the other build needs it to finish. That may also fail, so everything is decided again.
    pause_at(PausePoint::IndexBuildAwaited);
    state->running_builds().wait_for_overlapping(wanted, context.interrupt);
  }
  if (builder) builder->complete([&](txn::Transaction& barrier) { result.indexes_after = builder->finish(barrier); });
  return result;
}

void convert_index(const WriteContext& context, const Namespace& name, std::uint64_t index_id, bool to_unique) {
  std::optional<IndexBuilder> builder;
  std::optional<Index> old;
  context.run_exclusively({name}, [&](txn::Transaction& transaction) {
    const CollectionPtr collection = context.catalog.require(transaction, name);
    const auto found = std::ranges::find(collection->indexes, index_id, &Index::id);
    if (found == collection->indexes.end())
      fail(ErrorCode::IndexBuildAborted, "the index was dropped before it was converted");
    IndexSpec spec = old.emplace(*found).spec();
    spec.unique = to_unique;
    spec.prepares_unique = false;
    builder.emplace(context, collection, std::vector{context.catalog.define_index(transaction, std::move(spec))})
        .start();
  });
  builder->complete([&](txn::Transaction& barrier) { builder->finish_in_place_of(barrier, *old); });
}

void refresh_collated_indexes(const WriteContext& context) {
  const std::string key = txn::make_key(txn::KeySpace::CollationVersion);
  txn::Transaction transaction(context.catalog.engine());
  if (Catalog::has_current_collations(transaction)) return;

  for (const Namespace& name : Catalog::list(transaction)) {
    const CollectionPtr collection = context.catalog.find(transaction, name);
    std::vector<Index> fresh;
    for (const Index& index : collection->indexes) {
      if (index.spec().collator) fresh.push_back(context.catalog.define_index(transaction, index.spec()));
    }
    if (fresh.empty()) continue;
    // Until all are done the keys are of two versions, so a start that is cut short must leave neither on record.
    txn::run_plain(context.catalog.engine(), context.interrupt,
                   [&](txn::Transaction& eraser) { eraser.write_untracked(key, nullptr); });
    IndexBuilder builder(context, collection, std::move(fresh));
    builder.start();
    builder.load();
    builder.replace_namesakes();
  }
  transaction.write_untracked(key, share(bson::Collator::sort_key_version()));
  transaction.commit();
}

void refresh_text_indexes(const WriteContext& context) {
  if (context.catalog.engine().store().format() < storage::Format::SearchAndSeries) return;
  txn::Transaction transaction(context.catalog.engine());
  for (const Namespace& name : Catalog::list(transaction)) {
    const CollectionPtr collection = context.catalog.find(transaction, name);
    for (const Index& index : collection->indexes) {
      if (!index.spec().text || index.spec().term_version == text::term_version()) continue;
      IndexBuilder builder(context, collection, {context.catalog.define_index(transaction, index.spec())});
      builder.start();
      builder.load();
      builder.replace_namesakes();
    }
  }
}

void rebuild_indexes(const WriteContext& context, const CollectionPtr& collection) {
  txn::Transaction transaction(context.catalog.engine());
  std::vector<Index> fresh;
  fresh.reserve(collection->indexes.size());
  for (const Index& index : collection->indexes) {
    fresh.push_back(context.catalog.define_index(transaction, index.spec()));
  }
  IndexBuilder builder(context, collection, std::move(fresh));
  builder.start();
  builder.load();
  builder.replace_namesakes();
}

}  // namespace sheaf::query
