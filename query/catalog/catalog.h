#pragma once

#include <memory>
#include <vector>

#include "query/catalog/collection.h"
#include "txn/transaction.h"

namespace sheaf::query {

// The definitions of collections and views. They are data in the store, read and written through transactions like any
// other, so a change is atomic and a snapshot sees the definitions of its time. Thread-safe.
//
// Changing or dropping a definition takes its name exclusively (Transaction::lock_exclusive). Creating one only shares
// the name, and racing creators conflict when they commit.
class Catalog {
 public:
  // Erases what an interrupted index build or $out left behind.
  explicit Catalog(txn::Engine& engine);
  ~Catalog();

  txn::Engine& engine() const { return engine_; }

  // A multi-statement transaction keeps the definition from changing until it ends. A plain read needs no lock. A
  // reserved name may give a view: see system_collections.h.
  CollectionPtr for_read(txn::Transaction& transaction, const Namespace& name, const Interrupt& interrupt);
  // Throws Conflict if the definition has changed since the snapshot, and CommandNotSupportedOnView for a view.
  CollectionPtr for_write(txn::Transaction& transaction, const Namespace& name, const Interrupt& interrupt);
  // These two take no lock. The second throws NamespaceNotFound.
  CollectionPtr find(txn::Transaction& transaction, const Namespace& name);
  CollectionPtr require(txn::Transaction& transaction, const Namespace& name);
  // Of the definitions that were read last, the one with that name, or with that id or an index of that id. They are
  // for messages and statistics only.
  CollectionPtr recently_used(const std::string& full_name);
  CollectionPtr recently_used_with(std::uint64_t id);
  // Whether the transaction itself has stored the definition, so that nobody else can be using it.
  static bool is_uncommitted(const txn::Transaction& transaction, const Namespace& name);

  // Whether the keys of the collated indexes come from this build's ICU.
  static bool has_current_collations(txn::Transaction& transaction);

  // In order of name. Without a database, those of all databases.
  static std::vector<Namespace> list(txn::Transaction& transaction, std::string_view database = {});

  // A definition with fresh ids, which exists once it is stored.
  Collection define(txn::Transaction& transaction, const Namespace& name, CollectionOptions options);
  Index define_index(txn::Transaction& transaction, IndexSpec spec);

  // Throws if the definition is not valid.
  CollectionPtr store(txn::Transaction& transaction, const Collection& collection);
  CollectionPtr create(txn::Transaction& transaction, const Namespace& name, CollectionOptions options = {});
  void drop(txn::Transaction& transaction, const Collection& collection);
  void rename(txn::Transaction& transaction, const Collection& collection, const Namespace& to);

  // Erases everything stored under the id of a collection or index.
  void erase_data(txn::Transaction& transaction, std::uint64_t id);

  // For data that is written in many commits before a definition names it. While an id is marked, opening the store
  // erases its data. The commit that stores the definition clears the mark.
  static void mark_unfinished(txn::Transaction& transaction, std::uint64_t id);
  static void clear_unfinished(txn::Transaction& transaction, std::uint64_t id);

 private:
  struct Cache;

  CollectionPtr decode(txn::Transaction& transaction, const Namespace& name, bson::DocumentView definition);
  void erase_definition(txn::Transaction& transaction, const Namespace& name);

  txn::Engine& engine_;
  std::unique_ptr<Cache> cache_;
  bool has_outdated_collations_ = false;
};

}  // namespace sheaf::query
