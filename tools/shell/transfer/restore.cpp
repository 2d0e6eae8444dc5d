#include "tools/shell/transfer/restore.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "sheaf/mapping.h"
#include "tools/shell/progress.h"
#include "tools/shell/text.h"
#include "tools/shell/transfer/dump_format.h"
#include "tools/shell/transfer/dump_reader.h"

namespace sheaf::shell {
namespace {

// Creates the collections, fills them, and then builds their indexes, which is faster than keeping those up.
class Restorer {
 public:
  Restorer(const RestoreOptions& options, DumpReader& dump)
      : options_(options), dump_(dump), is_chosen_(choose()), client_(options.target.open(Target::Use::Create)) {}

  bool run() {
    try {
      for_each_chosen(&Restorer::create);
      dump_.read([this](std::size_t collection, const Document& document) { add(collection, document); });
      flush();
      for_each_chosen(&Restorer::create_indexes);
    } catch (const std::exception& error) {
      complain(error.what());
      complain(fmt::format("The restore is incomplete, after {}. To start again, give --drop.",
                           counted(stored_, "document")));
      return false;
    }
    complain(fmt::format("Restored {} with {}.{}", counted(std::ranges::count(is_chosen_, true), "collection"),
                         counted(stored_, "document"),
                         skipped_ > 0 ? fmt::format(" Skipped the {} above.", counted(skipped_, "failure")) : ""));
    return skipped_ == 0;
  }

 private:
  static constexpr std::size_t batch_documents = 1000;
  static constexpr std::size_t batch_bytes = std::size_t{4} << 20;

  std::vector<bool> choose() const {
    if (dump_.has_oplog)
      report("The dump's oplog is not replayed, so the writes that were made while it ran may be missing.");
    std::vector<bool> chosen;
    std::set<std::string> databases;
    for (const auto& [database, name, metadata] : dump_.collections) {
      const bool is_wanted =
          options_.only.empty() || options_.only == database || options_.only == fmt::format("{}.{}", database, name);
      if (is_wanted && name == "system.users") report("The dump's users are not restored: create them anew.");
      chosen.push_back(is_wanted && !database.empty() && is_dumped(database, name));
      if (chosen.back()) databases.insert(database);
    }
    if (databases.empty() && !options_.only.empty())
      throw std::runtime_error(fmt::format("{} has no database or collection {}", options_.dump, options_.only));
    if (databases.size() > 1 && !options_.database.empty())
      throw std::runtime_error(
          "--db renames one database, and the dump has several: name the one to restore before the dump's path");
    return chosen;
  }

  Database database_of(const DumpedCollection& collection) const {
    return client_[options_.database.empty() ? collection.database : options_.database];
  }

  void for_each_chosen(void (Restorer::*step)(const DumpedCollection&)) {
    for (std::size_t at = 0; at < is_chosen_.size(); ++at) {
      try {
        if (is_chosen_[at]) (this->*step)(dump_.collections[at]);
      } catch (const Error& error) {
        refuse(dump_.collections[at], error.what());
        if (step == &Restorer::create) is_chosen_[at] = false;
      }
    }
  }

  void create(const DumpedCollection& collection) {
    const Database database = database_of(collection);
    if (options_.drop) database[collection.name].drop();
    std::vector<Field> command{{"create", collection.name}};
    for (const Field& option : collection.metadata["options"].as<std::optional<Document>>().value_or(Document()))
      command.push_back(option);
    database.run_command(Document::from_fields(command));
  }

  void create_indexes(const DumpedCollection& collection) {
    std::vector<Document> indexes =
        collection.metadata["indexes"].as<std::optional<std::vector<Document>>>().value_or(std::vector<Document>());
    std::erase_if(indexes, [](const Document& index) { return index["name"] == "_id_" || index["clustered"] == true; });
    if (indexes.empty()) return;
    // An index is listed without a collation if it has the simple one, and created so it would get its collection's.
    for (Document& index : indexes) {
      if (!index.contains("collation")) index = index.with("collation", Document{{"locale", "simple"}});
    }
    database_of(collection)
        .run_command({{"createIndexes", collection.name}, {"indexes", indexes}, {"ignoreUnknownIndexOptions", true}});
  }

  void add(std::size_t collection, const Document& document) {
    if (!is_chosen_[collection]) return;
    if (collection != batched_collection_ || batch_.size() == batch_documents ||
        batched_bytes_ + document.bson().size() > batch_bytes)
      flush();
    batched_collection_ = collection;
    batched_bytes_ += document.bson().size();
    batch_.push_back(document);
  }

  // A document may be older than its collection's validator, and must come back all the same.
  void flush() {
    if (batch_.empty()) return;
    const DumpedCollection& collection = dump_.collections[batched_collection_];
    const bool is_series = !collection.metadata["options"]["timeseries"].is_missing();
    const Document reply =
        database_of(collection)
            .run_command({{"insert", (is_series ? std::string(buckets_prefix) : "") + collection.name},
                          {"documents", std::exchange(batch_, {})},
                          {"ordered", !options_.skip_bad},
                          {"bypassDocumentValidation", !collection.metadata["options"]["validator"].is_missing()},
                          {"bypassEmptyTsReplacement", true}});
    batched_bytes_ = 0;
    progress_.show(stored_ += reply["n"].as_int64());
    for (const Value error : reply["writeErrors"].as<std::optional<Array>>().value_or(Array()))
      refuse(collection, error["errmsg"].as_string());
    if (reply.contains("writeConcernError"))
      throw std::runtime_error(reply["writeConcernError"]["errmsg"].as<std::string>());
  }

  void refuse(const DumpedCollection& collection, std::string_view reason) {
    const std::string message = fmt::format("{}.{}: {}", collection.database, collection.name, reason);
    if (!options_.skip_bad) throw std::runtime_error(message);
    complain(message);
    ++skipped_;
  }

  void complain(std::string_view message) const {
    progress_.erase();
    report(message);
  }

  const RestoreOptions& options_;
  DumpReader& dump_;
  std::vector<bool> is_chosen_;  // For each of the dump's collections.
  const Client client_;
  Progress progress_;
  std::vector<Document> batch_;
  std::size_t batched_collection_ = 0;
  std::size_t batched_bytes_ = 0;
  std::int64_t stored_ = 0;
  std::int64_t skipped_ = 0;
};

}  // namespace

int run_restore(const RestoreOptions& options) {
  const std::unique_ptr<DumpReader> dump = DumpReader::open(options.dump);
  return Restorer(options, *dump).run() ? 0 : 1;
}

}  // namespace sheaf::shell
