#include "query/exec/modify/record_writer.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/validate.h"
#include "query/access/subject.h"
#include "query/catalog/collection_state.h"
#include "query/lang/match/explain_failure.h"
#include "query/lang/update/update.h"

namespace sheaf::query {
namespace {

using Level = CollectionOptions::ValidationLevel;

std::int64_t size_of(bson::DocumentView document) { return static_cast<std::int64_t>(document.bytes().size()); }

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

// The keys of `keys` that `others` lacks. Both are sorted.
std::vector<std::string> without(const std::vector<std::string>& keys, const std::vector<std::string>& others) {
  std::vector<std::string> rest;
  std::ranges::set_difference(keys, others, std::back_inserter(rest));
  return rest;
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
  const bson::Document values = index.values_behind(key, document);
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
      logged_as_(context.logged_as != nullptr ? context.logged_as : &collection.name) {
  if (!logs_changes(transaction, *logged_as_)) logged_as_ = nullptr;
  // One writer at a time, so that the size is exact and record ids are in commit order.
  if (collection.options.cap) claim(collection.size_key(), {});
}

void RecordWriter::insert(const bson::Document& document) {
  check_limits(document);
  validate(document, nullptr);
  std::vector<IndexChange> changes;
  changes.reserve(collection_.indexes.size());
  for (const Index& index : collection_.indexes) {
    changes.push_back({.index = &index, .added = index.keys_of(document, context_.interrupt, key_bytes(changes))});
  }
  claim_unique_keys(changes, document);

  if (logged_as_ != nullptr)
    log({.kind = ChangeEntry::Kind::Insert, .id = document["_id"], .after = document.as_value()});
  const RecordId record = collection_.state->allocate_record();
  write_entries(changes, record);
  if (record <= CollectionState::last_tracked_record) {
    transaction_.write_claimed(collection_.record_key(record), document.shared_bytes());  // No one else has the id.
  } else {
    transaction_.write_untracked(collection_.record_key(record), document.shared_bytes());
  }
  transaction_.add_to_tally(collection_.size_key(), {.count = 1, .bytes = size_of(document)});
  if (collection_.options.cap) enforce_cap(record);
}

void RecordWriter::replace(RecordId record, bson::DocumentView before, const bson::Document& after,
                           const Update& cause) {
  std::string key = collection_.record_key(record);
  claim(key, before);
  check_limits(after);
  validate(after, &before);
  std::vector<IndexChange> changes;
  for (const Index& index : collection_.indexes) {
    if (index.is_unaffected(before, after)) continue;
    const Index::Keys old_keys = index.keys_of(before, context_.interrupt);
    const Index::Keys new_keys = index.keys_of(after, context_.interrupt, key_bytes(changes));
    changes.push_back(
        {.index = &index,
         .removed = without(old_keys.keys, new_keys.keys),
         .added = {.keys = without(new_keys.keys, old_keys.keys), .arrays = new_keys.arrays, .bytes = new_keys.bytes}});
  }
  claim_unique_keys(changes, after);

  if (logged_as_ != nullptr) log_replacement(before, after, cause);
  write_entries(changes, record);
  transaction_.write_claimed(std::move(key), after.shared_bytes(), before.bytes().size());
  if (size_of(after) != size_of(before)) {
    transaction_.add_to_tally(collection_.size_key(), {.bytes = size_of(after) - size_of(before)});
  }
}

void RecordWriter::erase(RecordId record, bson::DocumentView document) {
  std::string key = collection_.record_key(record);
  claim(key, document);
  std::vector<IndexChange> changes;
  changes.reserve(collection_.indexes.size());
  for (const Index& index : collection_.indexes) {
    changes.push_back({.index = &index, .removed = index.keys_of(document, context_.interrupt).keys});
  }
  claim_unique_keys(changes, document);

  if (logged_as_ != nullptr)
    log({.kind = ChangeEntry::Kind::Delete, .id = document["_id"], .before = image_of(document)});
  write_entries(changes, record);
  transaction_.add_to_tally(collection_.size_key(), {.count = -1, .bytes = -size_of(document)});
  transaction_.write_claimed(std::move(key), nullptr, document.bytes().size());
}

void RecordWriter::validate(bson::DocumentView document, const bson::DocumentView* before) const {
  const CollectionOptions& options = collection_.options;
  if (context_.bypass_validation || options.validator.empty() || options.validation_level == Level::Off ||
      options.validation_action == CollectionOptions::ValidationAction::Warn) {
    return;
  }
  Environment environment{.collator = options.collator.get(), .interrupt = &context_.interrupt};
  if (collection_.validator.matches(document, environment)) return;
  const bool may_stay_invalid = options.validation_level == Level::Moderate && before != nullptr;
  if (may_stay_invalid && !collection_.validator.matches(*before, environment)) return;

  bson::Builder details;
  Scope scope{.collator = options.collator};
  details.open_document("errInfo").add("failingDocumentId", document["_id"]);
  details.add("details", explain_failure(options.validator, document, scope, environment)).close();
  throw Error(ErrorCode::DocumentValidationFailure,
              fmt::format("the document does not pass the validator of {}", collection_.name.full_name()),
              std::string(details.finish_view().bytes()));
}

void RecordWriter::claim(std::string_view key, bson::DocumentView document, const Index* index) {
  if (transaction_.try_claim(key)) return;
  throw txn::Conflict(txn::Conflict::Cause::Write, key, transaction_.snapshot(),
                      subject_of(collection_, document["_id"], index));
}

// A duplicate that the snapshot shows is reported before any conflict on its key.
void RecordWriter::claim_unique_keys(std::span<const IndexChange> changes, bson::DocumentView document) {
  for (const auto& [index, removed, added] : changes) {
    if (!index->spec().is_unique()) continue;
    for (const std::string& key : removed) claim(key, document, index);
    for (const std::string& key : added.keys) {
      if (transaction_.get(key)) fail_duplicate_key(collection_, *index, key, document);
      claim(key, document, index);
    }
  }
}

void RecordWriter::write_entries(std::span<IndexChange> changes, RecordId record) {
  for (auto& [index, removed, added] : changes) {
    const auto write =
        index->spec().is_unique() ? &txn::Transaction::write_claimed : &txn::Transaction::write_untracked;
    for (std::string& key : removed) (transaction_.*write)(index->entry_key(std::move(key), record), nullptr, 0);
    for (std::string& key : added.keys) {
      (transaction_.*write)(index->entry_key(std::move(key), record), index->entry_value(record), 0);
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
    const txn::Tally size = transaction_.get_tally(collection_.size_key());
    return size.bytes > cap.bytes || (cap.documents > 0 && size.count > cap.documents);
  };
  if (!overflows()) return;
  txn::Scan oldest =
      transaction_.scan({.lower = collection_.record_key(std::max(evicted_, collection_.state->oldest_record())),
                         .upper = collection_.record_key(newest)});
  while (overflows() && oldest.next()) {
    evicted_ = Collection::record_of(oldest.key());
    erase(evicted_, bson::DocumentView(oldest.value().data()));
  }
  transaction_.on_commit([state = collection_.state, record = evicted_](auto) { state->set_oldest_record(record); });
}

}  // namespace sheaf::query
