#include "query/service/repair/validate.h"

#include "engine/base/fail.h"
#include "engine/bson/validate.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_errors = 100;

// Stands for a set of index entries, in whatever order they are added.
struct Digest {
  void add(std::string_view key, RecordId record) {
    std::string entry(key);
    append_big_endian(entry, record);
    sum += std::hash<std::string>()(entry);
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
    const txn::Tally stored = reader_.get_tally(collection_.size_key());
    if (has_all_documents && (stored.count != found_.documents || stored.bytes != found_.bytes)) {
      report(fmt::format("the count says {} documents of {} bytes, and there are {} of {}", stored.count, stored.bytes,
                         found_.documents, found_.bytes));
    }
    for (std::size_t at = 0; at < expected_.size(); ++at) {
      const Index& index = collection_.indexes[at];
      const std::string name = "the index " + index.spec().name;
      Digest held;
      if (attempt(name, [&] { read_entries(index, held); }) && has_all_documents && held != expected_[at]) {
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
    for (txn::Scan records = reader_.scan(collection_.records()); records.next();) {
      interrupt_.poll();
      ++found_.documents;
      found_.bytes += std::ssize(records.value());
      const RecordId record = Collection::record_of(records.key());
      if (!attempt(fmt::format("record {}", record), [&] { add_document(record, records.value()); })) {
        ++found_.invalid_documents;
      }
    }
  }

  void add_document(RecordId record, std::string_view bytes) {
    const bson::DocumentView document = bson::validate(bytes);
    if (document.bytes().size() != bytes.size()) fail(ErrorCode::InvalidBSON, "other bytes follow the document");
    for (std::size_t at = 0; at < expected_.size(); ++at) {
      const Index& index = collection_.indexes[at];
      Index::Keys keys = index.keys_of(document, interrupt_);
      for (std::string& key : keys.keys) expected_[at].add(index.entry_key(std::move(key), record), record);
      for (std::size_t field = 0; field < keys.arrays.size(); ++field) {
        if ((keys.arrays[field] & ~index.multikey().array_parts(field)) == 0) continue;
        fail(ErrorCode::StoreDamaged, "the index {} does not know of its arrays", index.spec().name);
      }
    }
    if (!complies(document)) ++found_.noncompliant_documents;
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
      held.add(entries.key(), Index::record_of(entries.key(), entries.value()));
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
