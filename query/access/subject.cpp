#include "query/access/subject.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

using txn::KeySpace;

// A larger _id is given as the start of its text, so that whatever keeps subjects stays small.
constexpr std::size_t max_id_bytes = 1024;

// The document that a record or an index entry belongs to, if the key exists for this reader.
SharedBytes document_behind(std::string_view key, const Collection& collection, const Index* index,
                            txn::Transaction& reader) {
  SharedBytes value = reader.get_untracked(key);
  if (!value || index == nullptr) return value;
  return RecordStore(reader, collection).fetch_untracked(StoredEntry::parse(*index, key, *value).record);
}

std::string describe(bson::DocumentView subject) {
  if (subject.empty()) return "data";
  const std::string_view name = subject["ns"].as_string();
  if (!subject.contains("_id")) return fmt::format("the collection {}", name);
  std::string document = fmt::format("the document with _id {} in {}", bson::describe(subject["_id"]), name);
  if (!subject.contains("index")) return document;
  return fmt::format("the key in the index {} of {}", subject["index"].as_string(), document);
}

}  // namespace

std::string subject_of(const Collection& collection, bson::ValueView id, const Index* index) {
  bson::Builder subject;
  subject.add("ns", collection.name.full_name());
  if (!id.is_missing() && id.bytes().size() > max_id_bytes) {
    subject.add("_id", bson::describe(id));
  } else {
    subject.add("_id", id);
  }
  if (index != nullptr && index != &collection.indexes.front()) subject.add("index", index->spec().name);
  return std::string(subject.finish_view().bytes());
}

void identify(txn::Conflict& conflict, Catalog& catalog) {
  const std::string_view key = conflict.key;
  if (key.empty() || !conflict.subject.empty()) return;
  const auto space = static_cast<KeySpace>(key[0]);
  if (space == KeySpace::Catalog) {
    conflict.subject = bson::Builder().add("ns", key.substr(1)).finish_view().bytes();
    return;
  }
  const auto id = load_big_endian<std::uint64_t>(&key[1]);
  const CollectionPtr collection = catalog.recently_used_with(id);
  if (!collection) return;
  const auto found = std::ranges::find(collection->indexes, id, &Index::id);
  const Index* index = found != collection->indexes.end() ? &*found : nullptr;

  SharedBytes document;
  for (const txn::SnapshotPtr& snapshot : {catalog.engine().snapshots().latest(), conflict.snapshot}) {
    txn::Transaction reader(catalog.engine(), snapshot);
    if (space == KeySpace::Data && !document) document = document_behind(key, *collection, index, reader);
  }
  conflict.subject =
      subject_of(*collection, document ? bson::DocumentView(document->data())["_id"] : bson::ValueView(), index);
}

Error explain_conflict(const txn::Conflict& conflict, std::string_view own_part) {
  using enum txn::Conflict::Cause;
  const bson::DocumentView subject = fields_of(conflict.subject);
  const std::string reason =
      conflict.cause == Write ? fmt::format("another write got to {} first", describe(subject))
      : conflict.cause == Read
          ? fmt::format("what this serializable transaction read has changed: {}", describe(subject))
          : "too much was written during this serializable transaction to validate it";
  bson::Builder details;
  details.add("errInfo", subject);
  if (!own_part.empty()) details.add("lostToOwn", own_part);
  return {conflict.code(), reason + "; run the transaction again", std::string(details.finish_view().bytes())};
}

}  // namespace sheaf::query
