#include "query/service/repair/validate.h"

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/validate.h"
#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_errors = 100;

// Stands for a set of index entries, in whatever order they are added.
struct Digest {
  void add(const StoredEntry& entry) {
    std::string bytes = std::string(entry.key).append(entry.payload);
    append_big_endian(bytes, entry.record);
    sum += std::hash<std::string>()(bytes);
    ++count;
  }

  bool operator==(const Digest&) const = default;

  std::int64_t count = 0;
  std::size_t sum = 0;
};

class Validator {
 public:
  Validator(txn::Transaction& reader, const Collection& collection, Interrupt& interrupt)
      : reader_(reader), collection_(collection), interrupt_(interrupt), expected_(collection.indexes.size()) {}

  Validation run() {
    const bool has_all_documents = attempt("the documents", [&] { read_documents(); });
    const txn::Tally stored = RecordStore(reader_, collection_).size();
    if (has_all_documents && (stored.count != found_.documents || stored.bytes != found_.bytes)) {
      report(fmt::format("the count says {} documents of {} bytes, and there are {} of {}", stored.count, stored.bytes,
                         found_.documents, found_.bytes));
    }
    for (std::size_t at = 0; at < expected_.size(); ++at) {
      const Index& index = collection_.indexes[at];
      const std::string name = "the index " + index.spec().name;
      Digest held;
      if (attempt(name, [&] { read_entries(index, held); }) && has_all_documents && !index.spec().is_outdated &&
          held != expected_[at]) {
        report(fmt::format("{} does not match the documents: it has {} entries, and they have {} keys", name,
                           held.count, expected_[at].count));
      }
      found_.keys_per_index.push_back(held.count);
    }
    return std::move(found_);
  }

 private:
  void report(std::string error) {
    if (found_.errors.size() < max_errors) found_.errors.push_back(std::move(error));
  }

  bool attempt(std::string_view subject, const std::function<void()>& work) try {
    work();
    return true;
  } catch (const Error& error) {
    interrupt_.check();
    report(fmt::format("{}: {}", subject, error.what()));
    return false;
  }

  void read_documents() {
    for (RecordStore::Walk records = RecordStore(reader_, collection_).walk(); records.next();) {
      interrupt_.poll();
      ++found_.documents;
      found_.bytes += std::ssize(records.bytes());
      const RecordId record = records.id();
      if (!attempt(fmt::format("record {}", record), [&] { add_document(record, records.bytes()); })) {
        ++found_.invalid_documents;
      }
    }
  }

  void add_document(RecordId record, std::string_view bytes) {
    const bson::DocumentView document = bson::validate(bytes);
    if (document.bytes().size() != bytes.size()) fail(ErrorCode::InvalidBSON, "other bytes follow the document");
    for (std::size_t at = 0; at < expected_.size(); ++at) {
      const Index& index = collection_.indexes[at];
      const IndexEntries keys = entries_of(index, document, interrupt_);
      for (const IndexEntry& entry : keys.entries) expected_[at].add({record, entry.key, entry.payload});
      for (std::size_t field = 0; field < keys.arrays.size(); ++field) {
        if ((keys.arrays[field] & ~index.multikey().array_parts(field)) == 0) continue;
        fail(ErrorCode::StoreDamaged, "the index {} does not know of its arrays", index.spec().name);
      }
    }
    if (!complies(document)) ++found_.noncompliant_documents;
    const std::optional<std::string> path = bson::find_invalid_text(document);
    if (path && found_.documents_with_invalid_text++ == 0)
      found_.first_invalid_text = fmt::format("the field {:?} of the _id {}", *path, bson::describe(document["_id"]));
  }

  bool complies(bson::DocumentView document) try {
    Environment environment{.collator = collection_.options.collator.get(), .interrupt = &interrupt_};
    return collection_.validator.matches(document, environment);
  } catch (const Error&) {
    return false;
  }

  void read_entries(const Index& index, Digest& held) {
    for (txn::Scan entries = reader_.scan(storage::KeyRange::with_prefix(index.prefix())); entries.next();) {
      interrupt_.poll();
      held.add(StoredEntry::parse(index, entries.key(), entries.value()));
    }
  }

  txn::Transaction& reader_;
  const Collection& collection_;
  Interrupt& interrupt_;
  std::vector<Digest> expected_;  // For each index.
  Validation found_;
};

}  // namespace

Validation validate(txn::Transaction& reader, const Collection& collection, Interrupt& interrupt) {
  return Validator(reader, collection, interrupt).run();
}

}  // namespace sheaf::query
