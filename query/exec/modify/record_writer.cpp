#include "query/exec/modify/record_writer.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/validate.h"
#include "query/access/index_type.h"
#include "query/access/series/measurement.h"
#include "query/access/subject.h"
#include "query/catalog/collection_state.h"
#include "query/lang/match/explain_failure.h"
#include "query/lang/update/update.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

using Level = CollectionOptions::ValidationLevel;

void check_limits(bson::DocumentView document) {
  if (document.bytes().size() > bson::max_document_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a document may have {} bytes, and this one has {}", bson::max_document_size,
         document.bytes().size());
  }
  if (bson::is_deeper_than(document, bson::max_stored_depth)) {
    fail(ErrorCode::Overflow, "a stored document may be nested {} levels deep", bson::max_stored_depth);
  }
}

void check_names_in_id(bson::DocumentView fields) {
  const bool is_reference = fields.front().name == "$ref" && fields.contains("$id");
  for (const auto [name, value] : fields) {
    if (name.starts_with('$') && !(is_reference && (name == "$ref" || name == "$id" || name == "$db"))) {
      fail(ErrorCode::DollarPrefixedFieldName, "an _id cannot hold the name '{}', which starts with $", name);
    }
    if (value.is_container()) check_names_in_id(value.as_document());
  }
}

void check_id(bson::ValueView id) {
  if (id.is_array() || id.type() == bson::Type::Regex || id.type() == bson::Type::Undefined) {
    fail(ErrorCode::InvalidIdField, "an _id cannot be of type {}", bson::type_name(id.type()));
  }
  if (id.is_document()) check_names_in_id(id.as_document());
}

bool is_empty_timestamp(bson::ValueView value) {
  return value.type() == bson::Type::Timestamp && value.as_timestamp().bits == 0;
}

void note_invalid(RequestTrace* trace, const Collection& collection, bson::DocumentView document) {
  if (trace == nullptr) return;
  ++trace->invalid_count;
  if (trace->invalid.size() < RequestTrace::most_listed)
    trace->invalid.push_back({collection.name.full_name(), bson::Value::copy_of(document["_id"])});
}

// Stands for all the entries with one key in an index that is not unique, whose stored keys go on with a record id.
std::string claimed_for(const IndexEntry& entry) { return txn::make_key(txn::KeySpace::ClaimOnly) + entry.key; }

// The entries whose keys `others` lacks. Both are sorted.
std::vector<IndexEntry> without(const std::vector<IndexEntry>& entries, const std::vector<IndexEntry>& others) {
  std::vector<IndexEntry> rest;
  std::ranges::set_difference(entries, others, std::back_inserter(rest), {}, &IndexEntry::key, &IndexEntry::key);
  return rest;
}

// The entries of `after` whose keys `before` has with another payload.
std::vector<IndexEntry> with_new_payload(const std::vector<IndexEntry>& after, const std::vector<IndexEntry>& before) {
  std::vector<IndexEntry> changed;
  for (const IndexEntry& entry : after) {
    const auto old = std::ranges::lower_bound(before, entry.key, {}, &IndexEntry::key);
    if (old != before.end() && old->key == entry.key && old->payload != entry.payload) changed.push_back(entry);
  }
  return changed;
}

}  // namespace

bson::Document prepare_for_insert(bson::DocumentView document, const WriteContext& context) {
  bson::ValueView id;
  bool has_empty_timestamp = false;
  for (const auto [name, value] : document) {
    if (name != "_id") {
      has_empty_timestamp = has_empty_timestamp || (is_empty_timestamp(value) && !context.keep_empty_timestamps);
    } else if (id.is_missing()) {
      check_id(id = value);
    } else {
      fail(ErrorCode::BadValue, "a document cannot have two _id fields");
    }
  }
  if (document.front().name == "_id" && !has_empty_timestamp) return bson::Document::copy_of(document);

  bson::Builder out;
  out.add("_id", id.is_missing() ? bson::Value(bson::generate_object_id()) : bson::Value::borrow(id));
  for (const bson::Field field : document) {
    if (field.name == "_id") continue;
    if (has_empty_timestamp && is_empty_timestamp(field.value)) {
      out.add(field.name, bson::Value(bson::Timestamp{context.catalog.engine().draw_timestamp()}));
    } else {
      out.add(field);
    }
  }
  return out.finish();
}

void fail_duplicate_key(const Collection& collection, const Index& index, std::string_view key,
                        bson::DocumentView document) {
  const bson::Document values = type_of(index).values_behind(index, key, document);
  std::string shown;
  for (const auto [path, value] : values) {
    shown += fmt::format("{} {}: {}", shown.empty() ? "" : ",", path, describe(value));
  }
  bson::Builder details;
  details.add("keyPattern", index.spec().key).add("keyValue", values);
  // Applications match the first words, and read the index's name from what follows.
  throw Error(ErrorCode::DuplicateKey,
              fmt::format("E11000 duplicate key error collection: {} index: {} dup key: {{{} }}",
                          collection.name.full_name(), index.spec().name, shown),
              std::string(details.finish_view().bytes()));
}

RecordWriter::RecordWriter(const WriteContext& context, txn::Transaction& transaction, const Collection& collection)
    : context_(context),
      transaction_(transaction),
      collection_(collection),
      records_(transaction, collection),
      logged_as_(context.logged_as != nullptr ? context.logged_as : &collection.name) {
  if (!logs_changes(transaction, *logged_as_) || collection.options.series) logged_as_ = nullptr;
  // One writer at a time, so that the size is exact and record ids are in commit order.
  if (collection.options.cap) claim(records_.size_key(), {});
}

bson::Document RecordWriter::prepare(bson::DocumentView document) const {
  const std::optional<Series>& series = collection_.options.series;
  return series ? prepare_measurement(*series, document) : prepare_for_insert(document, context_);
}

RecordId RecordWriter::insert(const bson::Document& document) {
  check_limits(document);
  validate(document, nullptr);
  std::vector<IndexChange> changes;
  changes.reserve(collection_.indexes.size());
  for (const Index& index : collection_.indexes) {
    changes.push_back({.index = &index, .added = entries_of(index, document, context_.interrupt, key_bytes(changes))});
  }
  claim_unique_keys(changes, document);

  if (logged_as_ != nullptr)
    log({.kind = ChangeEntry::Kind::Insert, .id = document["_id"], .after = document.as_value()});
  const RecordId record = records_.insert(document);
  write_entries(changes, record);
  if (collection_.options.cap) enforce_cap(record);
  return record;
}

void RecordWriter::insert_all(std::span<const bson::Document> documents) {
  std::vector<RecordId> inserted;
  inserted.reserve(documents.size());
  try {
    for (const bson::Document& document : documents) inserted.push_back(insert(document));
  } catch (const txn::Conflict&) {
    throw;
  } catch (const Error&) {
    for (std::size_t at = 0; at < inserted.size(); ++at) erase(inserted[at], documents[at]);
    throw;
  }
}

void RecordWriter::replace(RecordId record, bson::DocumentView before, const bson::Document& after,
                           const Update& cause) {
  claim(records_.key_of(record).bytes(), before);
  check_limits(after);
  validate(after, &before);
  std::vector<IndexChange> changes;
  for (const Index& index : collection_.indexes) {
    if (type_of(index).has_same_entries(index, before, after)) continue;
    const IndexEntries old_keys = entries_of(index, before, context_.interrupt);
    const IndexEntries new_keys = entries_of(index, after, context_.interrupt, key_bytes(changes));
    changes.push_back({.index = &index,
                       .removed = without(old_keys.entries, new_keys.entries),
                       .added = {.entries = without(new_keys.entries, old_keys.entries),
                                 .arrays = new_keys.arrays,
                                 .bytes = new_keys.bytes},
                       .rewritten = with_new_payload(new_keys.entries, old_keys.entries)});
  }
  claim_unique_keys(changes, after);

  if (logged_as_ != nullptr) log_replacement(before, after, cause);
  write_entries(changes, record);
  records_.replace(record, before, after);
}

void RecordWriter::erase(RecordId record, bson::DocumentView document) {
  claim(records_.key_of(record).bytes(), document);
  std::vector<IndexChange> changes;
  changes.reserve(collection_.indexes.size());
  for (const Index& index : collection_.indexes) {
    changes.push_back({.index = &index, .removed = entries_of(index, document, context_.interrupt).entries});
  }
  claim_unique_keys(changes, document);

  if (logged_as_ != nullptr)
    log({.kind = ChangeEntry::Kind::Delete, .id = document["_id"], .before = image_of(document)});
  write_entries(changes, record);
  records_.erase(record, document);
}

void RecordWriter::validate(bson::DocumentView document, const bson::DocumentView* before) const {
  const CollectionOptions& options = collection_.options;
  if (context_.bypass_validation || options.validator.empty() || options.validation_level == Level::Off) return;
  Environment environment{.collator = options.collator.get(), .interrupt = &context_.interrupt};
  const auto is_acceptable = [&] {
    const bool may_stay_invalid = options.validation_level == Level::Moderate && before != nullptr;
    return collection_.validator.matches(document, environment) ||
           (may_stay_invalid && !collection_.validator.matches(*before, environment));
  };
  if (options.validation_action == CollectionOptions::ValidationAction::Warn) {
    try {
      if (is_acceptable()) return;
    } catch (const Error&) {  // A validator that fails has not been passed, and that is all.
      context_.interrupt.check();
    }
    return note_invalid(context_.settings.trace, collection_, document);
  }
  if (is_acceptable()) return;
  bson::Builder details;
  CompileScope scope{.collator = options.collator};
  details.open_document("errInfo").add("failingDocumentId", document["_id"]);
  details.add("details", explain_failure(options.validator, document, scope, environment)).close();
  throw Error(ErrorCode::DocumentValidationFailure,
              fmt::format("Document failed validation against the validator of {}", collection_.name.full_name()),
              std::string(details.finish_view().bytes()));
}

void RecordWriter::claim(std::string_view key, bson::DocumentView document, const Index* index) {
  if (transaction_.try_claim(key)) return;
  throw txn::Conflict(txn::Conflict::Cause::Write, key, transaction_.snapshot(),
                      subject_of(collection_, document["_id"], index));
}

bool RecordWriter::is_taken(const std::string& key, const Index& index) {
  if (!collection_.state->seen_keys().note_and_tell_if_new(key, index, transaction_)) return transaction_.contains(key);
  transaction_.depend_on_key(key);
  return false;
}

// A clustered collection names the _id that it has, which may be of another numeric type.
void RecordWriter::fail_taken(const std::string& key, const Index& index, bson::DocumentView document) {
  const SharedBytes entry = index.spec().is_clustered ? transaction_.get(key) : nullptr;
  const SharedBytes holder = entry ? records_.fetch(StoredEntry::parse(index, key, *entry).record) : nullptr;
  fail_duplicate_key(collection_, index, key, holder ? bson::DocumentView(holder->data()) : document);
}

void RecordWriter::claim_new_keys(const Index& index, const IndexEntries& added, bson::DocumentView document) {
  for (const IndexEntry& entry : added.entries) {
    if (transaction_.scan(storage::KeyRange::with_prefix(entry.key)).next())
      fail_duplicate_key(collection_, index, entry.key, document);
    claim(claimed_for(entry), document, &index);
  }
}

// A duplicate that the snapshot shows is reported before any conflict on its key.
void RecordWriter::claim_unique_keys(std::span<const IndexChange> changes, bson::DocumentView document) {
  for (const auto& [index, removed, added, rewritten] : changes) {
    if (index->spec().prepares_unique) claim_new_keys(*index, added, document);
    if (!index->is_unique()) continue;
    for (const IndexEntry& entry : removed) {
      collection_.state->seen_keys().note_and_tell_if_new(entry.key, *index, transaction_);
      claim(entry.key, document, index);
    }
    for (const IndexEntry& entry : rewritten) claim(entry.key, document, index);
    for (const IndexEntry& entry : added.entries) {
      if (is_taken(entry.key, *index)) fail_taken(entry.key, *index, document);
      claim(entry.key, document, index);
    }
  }
}

void RecordWriter::write_entries(std::span<IndexChange> changes, RecordId record) {
  for (auto& [index, removed, added, rewritten] : changes) {
    const auto write = index->is_unique() ? &txn::Transaction::write_claimed : &txn::Transaction::write_untracked;
    for (IndexEntry& entry : removed)
      (transaction_.*write)(stored_key(*index, std::move(entry.key), record), nullptr, 0);
    if (index->spec().prepares_unique) {
      // A claim alone would not stop a writer whose snapshot precedes this commit.
      for (const IndexEntry& entry : added.entries) transaction_.write_claimed(claimed_for(entry), nullptr);
    }
    for (std::vector<IndexEntry>* entries : {&added.entries, &rewritten}) {
      for (auto& [key, payload] : *entries) {
        (transaction_.*write)(stored_key(*index, std::move(key), record), stored_value(*index, payload, record), 0);
      }
    }
    index->multikey().add(added.arrays, transaction_);
  }
  collection_.state->note_change(transaction_, record);
}

bson::ValueView RecordWriter::image_of(bson::DocumentView document) const {
  return collection_.options.keeps_images ? document.as_value() : bson::ValueView();
}

void RecordWriter::log(ChangeEntry entry) {
  entry.database = logged_as_->database();
  entry.collection = logged_as_->collection();
  entry.collection_id = collection_.id;
  const bson::Value uuid = bson::uuid_value(collection_.uuid);
  entry.uuid = uuid;
  transaction_.log_change(entry.encode(transaction_));
}

void RecordWriter::log_replacement(bson::DocumentView before, bson::DocumentView after, const Update& cause) {
  const std::optional<bson::Document> description = cause.describe(before, after);
  log({.kind = description ? ChangeEntry::Kind::Update : ChangeEntry::Kind::Replace,
       .id = after["_id"],
       .description = description ? description->as_value() : bson::ValueView(),
       .before = image_of(before),
       .after = description ? image_of(after) : after.as_value()});
}

// Drops the oldest documents until the collection fits, but never the newest.
void RecordWriter::enforce_cap(RecordId newest) {
  const CollectionOptions::Cap cap = *collection_.options.cap;
  const auto overflows = [&] {
    const txn::Tally size = records_.size();
    return size.bytes > cap.bytes || (cap.documents > 0 && size.count > cap.documents);
  };
  if (!overflows()) return;
  RecordStore::Walk oldest =
      records_.walk(storage::Direction::Forward, std::max(evicted_, collection_.state->oldest_record()), newest);
  while (overflows() && oldest.next()) {
    evicted_ = oldest.id();
    erase(evicted_, oldest.document());
  }
  transaction_.on_commit([state = collection_.state, record = evicted_](auto) { state->set_oldest_record(record); });
}

}  // namespace sheaf::query
