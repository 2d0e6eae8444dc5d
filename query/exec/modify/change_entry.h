#pragma once

#include <optional>

#include "query/catalog/collection.h"

namespace sheaf::txn {
class Transaction;
}

namespace sheaf::query {

// One entry of the change log, as views of whatever it was made from or read out of.
struct ChangeEntry {
  // Stored by number. Only a stream with showExpandedEvents reports those from Create on.
  enum class Kind {
    Insert,
    Update,
    Replace,
    Delete,
    Drop,
    Rename,
    DropDatabase,
    Create,
    CreateIndexes,
    DropIndexes,
    Modify,
    DropView
  };

  static ChangeEntry decode(bson::DocumentView stored);
  // Adds the time, and the session of a multi-statement transaction.
  SharedBytes encode(const txn::Transaction& transaction) const;

  Kind kind;
  std::string_view database;
  std::string_view collection;  // Empty for DropDatabase.
  std::uint64_t collection_id = 0;
  bson::ValueView uuid;         // Of the collection. A view has none, and nor has an entry of an earlier release.
  bson::ValueView id;           // Of the document.
  bson::ValueView description;  // Of an update, or of a change to a definition.
  bson::ValueView before;       // If the collection keeps images. For Modify, the options before it.
  bson::ValueView after;        // The same for an update, and always for an insert or a replacement.
  std::string_view new_name;    // Of a rename, with its database.

  // Only decode() sets these.
  bson::Date wall_time{};
  bson::ValueView session;
  bson::ValueView transaction_number;
};

// The databases admin, config and local and the system collections have no change streams.
bool can_be_watched(std::string_view database, std::string_view collection = {});

// Whether the log is on and takes changes under that name. The transaction holds the name's lock.
bool logs_changes(const txn::Transaction& transaction, const Namespace& name);

// Each adds its entry, if it is to be logged. A time series has none.
void log_creation(txn::Transaction& transaction, const Collection& collection);
void log_indexes(txn::Transaction& transaction, ChangeEntry::Kind kind, const Collection& collection,
                 std::span<const Index> indexes);
void log_modification(txn::Transaction& transaction, const Collection& before, bson::DocumentView description,
                      bson::DocumentView index_before);
void log_drop(txn::Transaction& transaction, const Collection& collection);
void log_rename(txn::Transaction& transaction, const Collection& collection, const Namespace& to,
                const Collection* replaced);
void log_database_drop(txn::Transaction& transaction, std::string_view database);

}  // namespace sheaf::query
