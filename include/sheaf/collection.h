#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/bulk.h"
#include "sheaf/change_stream.h"
#include "sheaf/cursor.h"
#include "sheaf/options.h"
#include "sheaf/transaction.h"

namespace sheaf {

class Database;

namespace detail {
struct Target;
}

struct UpdateResult {
  std::int64_t matched = 0;
  std::int64_t modified = 0;             ///< A change that leaves a document as it was modifies nothing.
  Value upserted_id = Value::missing();  ///< Set if an upsert inserted a document.
};

/// A handle to one collection, which is created by its first write. Cheap to copy, safe to share between threads, and
/// keeps its store open.
///
/// Every call throws Error. Its first argument, a Transaction or a Session, may be left out. A write outside a
/// transaction never conflicts: it waits for a transaction that holds its document, or throws WouldDeadlock if that is
/// its own thread's.
class Collection {
 public:
  const std::string& name() const;
  Database database() const;

  /// A handle whose calls throw MaxTimeMSExpired once a command has run or waited this long. 0 is no limit.
  [[nodiscard]] Collection with_time_limit(std::int32_t milliseconds) const;
  /// A handle whose calls carry this text, such as a request id, into `currentOp` and the contention log.
  [[nodiscard]] Collection with_comment(std::string_view comment) const;

  /// Stores a document and returns its `_id`, which is a new ObjectId if it had none.
  Value insert_one(Scope scope, const Document& document) const;

  /// Stores any number of documents, in as many batches as they need. Throws BulkError, which says what was written.
  BulkResult insert_many(Scope scope, const std::vector<Document>& documents, const BulkOptions& options = {}) const;

  /// The same for writes of any kind. Only in a transaction are they all or nothing.
  BulkResult bulk_write(Scope scope, const std::vector<Write>& writes, const BulkOptions& options = {}) const;

  /// The documents that match. The first batch is read at once, so a bad query throws here.
  [[nodiscard]] Cursor find(Scope scope, const Document& filter = {}, const FindOptions& options = {}) const;

  /// The first that matches, or nothing.
  [[nodiscard]] std::optional<Document> find_one(Scope scope, const Document& filter = {},
                                                 const FindOptions& options = {}) const;

  /// Exactly how many match.
  [[nodiscard]] std::int64_t count_documents(Scope scope, const Document& filter = {},
                                             const CountOptions& options = {}) const;

  /// The different values at `path` in the documents that match.
  [[nodiscard]] Array distinct(Scope scope, std::string_view path, const Document& filter = {},
                               const DistinctOptions& options = {}) const;

  /// Runs an array of stages. One that ends in `$out` or `$merge` has written by the time this returns.
  Cursor aggregate(Scope scope, const Array& pipeline, const AggregateOptions& options = {}) const;

  /// Its changes from now on, through stages that filter or reshape them. A store's first stream turns its change log
  /// on, which waits for the open transactions.
  [[nodiscard]] ChangeStream watch(const Array& pipeline = {}, const WatchOptions& options = {}) const;

  /// Atomically applies `change`, a document of operators or an array of stages, to one document that matches.
  /// No match is not an error: `matched` is then 0.
  UpdateResult update_one(Scope scope, const Document& filter, const Value& change,
                          const UpdateOptions& options = {}) const;

  /// The same for all that match. Outside a transaction it is atomic for each, and an error leaves the earlier changes.
  UpdateResult update_many(Scope scope, const Document& filter, const Value& change,
                           const UpdateOptions& options = {}) const;

  /// Replaces all of one document but its `_id`.
  UpdateResult replace_one(Scope scope, const Document& filter, const Document& replacement,
                           const UpdateOptions& options = {}) const;

  /// Each returns how many it deleted.
  std::int64_t delete_one(Scope scope, const Document& filter, const DeleteOptions& options = {}) const;
  std::int64_t delete_many(Scope scope, const Document& filter, const DeleteOptions& options = {}) const;

  /// Each changes one document and returns it, in one atomic step. Nothing if there is no document to return.
  std::optional<Document> find_one_and_update(Scope scope, const Document& filter, const Value& change,
                                              const FindAndModifyOptions& options = {}) const;
  std::optional<Document> find_one_and_replace(Scope scope, const Document& filter, const Document& replacement,
                                               const FindAndModifyOptions& options = {}) const;
  std::optional<Document> find_one_and_delete(Scope scope, const Document& filter,
                                              const FindAndModifyOptions& options = {}) const;

  /// Builds an index, unless the same one exists, and returns its name.
  std::string create_index(Scope scope, const Document& keys, const IndexOptions& options = {}) const;

  /// Throws IndexNotFound if there is none of that name.
  void drop_index(Scope scope, std::string_view index_name) const;

  /// Their specifications. None if the collection does not exist.
  [[nodiscard]] std::vector<Document> list_indexes(Scope scope) const;

  /// Removes the collection with its indexes. It is no error if there is none.
  void drop(Scope scope) const;

  // The same calls with no transaction or session.
  Value insert_one(const Document& document) const { return insert_one(Scope::none(), document); }
  BulkResult insert_many(const std::vector<Document>& documents, const BulkOptions& options = {}) const {
    return insert_many(Scope::none(), documents, options);
  }
  BulkResult bulk_write(const std::vector<Write>& writes, const BulkOptions& options = {}) const {
    return bulk_write(Scope::none(), writes, options);
  }
  [[nodiscard]] Cursor find(const Document& filter = {}, const FindOptions& options = {}) const {
    return find(Scope::none(), filter, options);
  }
  [[nodiscard]] std::optional<Document> find_one(const Document& filter = {}, const FindOptions& options = {}) const {
    return find_one(Scope::none(), filter, options);
  }
  [[nodiscard]] std::int64_t count_documents(const Document& filter = {}, const CountOptions& options = {}) const {
    return count_documents(Scope::none(), filter, options);
  }
  [[nodiscard]] Array distinct(std::string_view path, const Document& filter = {},
                               const DistinctOptions& options = {}) const {
    return distinct(Scope::none(), path, filter, options);
  }
  Cursor aggregate(const Array& pipeline, const AggregateOptions& options = {}) const {
    return aggregate(Scope::none(), pipeline, options);
  }
  UpdateResult update_one(const Document& filter, const Value& change, const UpdateOptions& options = {}) const {
    return update_one(Scope::none(), filter, change, options);
  }
  UpdateResult update_many(const Document& filter, const Value& change, const UpdateOptions& options = {}) const {
    return update_many(Scope::none(), filter, change, options);
  }
  UpdateResult replace_one(const Document& filter, const Document& replacement,
                           const UpdateOptions& options = {}) const {
    return replace_one(Scope::none(), filter, replacement, options);
  }
  std::int64_t delete_one(const Document& filter, const DeleteOptions& options = {}) const {
    return delete_one(Scope::none(), filter, options);
  }
  std::int64_t delete_many(const Document& filter, const DeleteOptions& options = {}) const {
    return delete_many(Scope::none(), filter, options);
  }
  std::optional<Document> find_one_and_update(const Document& filter, const Value& change,
                                              const FindAndModifyOptions& options = {}) const {
    return find_one_and_update(Scope::none(), filter, change, options);
  }
  std::optional<Document> find_one_and_replace(const Document& filter, const Document& replacement,
                                               const FindAndModifyOptions& options = {}) const {
    return find_one_and_replace(Scope::none(), filter, replacement, options);
  }
  std::optional<Document> find_one_and_delete(const Document& filter, const FindAndModifyOptions& options = {}) const {
    return find_one_and_delete(Scope::none(), filter, options);
  }
  std::string create_index(const Document& keys, const IndexOptions& options = {}) const {
    return create_index(Scope::none(), keys, options);
  }
  void drop_index(std::string_view index_name) const { drop_index(Scope::none(), index_name); }
  [[nodiscard]] std::vector<Document> list_indexes() const { return list_indexes(Scope::none()); }
  void drop() const { drop(Scope::none()); }

  /// As Client's, for this collection and its indexes.
  std::int64_t compact() const;

 private:
  friend class Database;

  explicit Collection(std::shared_ptr<const detail::Target> target) : target_(std::move(target)) {}

  std::shared_ptr<const detail::Target> target_;
};

}  // namespace sheaf
