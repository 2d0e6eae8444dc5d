#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "sheaf/client.h"

// Optimistic locking and idempotency keys. They use ordinary commands only, so they work the same on MongoDB.
//
// A document's version is a whole number in a top-level field, and a document without one has version 0. The lock holds
// only if every writer of the document raises its version.
namespace sheaf {

/// What a document must satisfy, besides its version.
struct Guard {
  Array states{};  ///< The values that its state may have. If empty, any.
  std::string state_field = "state";
  std::string version_field = "version";
};

enum class Outcome {
  Applied,
  NotFound,
  Stale,         ///< It has another version. Only from guarded_update.
  IllegalState,  ///< It has the version, but none of the states.
  Declined,      ///< The function returned no change. Only from read_modify_write.
};

struct [[nodiscard]] GuardedResult {
  bool applied() const { return outcome == Outcome::Applied; }

  Outcome outcome = Outcome::NotFound;
  Document document{};       ///< As the change left it, or else as it was found. Empty if it was not.
  std::int64_t version = 0;  ///< That document's.
};

/// Applies `change` and raises the version by one, atomically, if the document with this `_id` has `expected_version`
/// and passes the guard. `change` is a document of operators, which must leave the version alone, or a replacement.
/// Throws Overflow if the version cannot grow, and TypeMismatch if the stored one is no whole number.
GuardedResult guarded_update(Scope scope, const Collection& collection, const Value& id, std::int64_t expected_version,
                             const Document& change, const Guard& guard = {});
inline GuardedResult guarded_update(const Collection& collection, const Value& id, std::int64_t expected_version,
                                    const Document& change, const Guard& guard = {}) {
  return guarded_update(Scope::none(), collection, id, expected_version, change, guard);
}

/// One attempt of read_modify_write that lost to another writer.
struct VersionConflict {
  std::string request_id{};
  Value id = Value::missing();
  std::int64_t expected_version = 0;
  std::int64_t found_version = 0;
  int attempt = 0;  ///< From 1.
};

struct ModifyOptions {
  Guard guard{};
  int max_attempts = 10;
  /// The pause after a conflict is random, up to a bound that doubles from 1 ms until it reaches this.
  std::int32_t max_backoff_ms = 100;
  std::string request_id{};  ///< Names the caller's request in a VersionConflict and in the error.
  std::function<void(const VersionConflict&)> on_conflict{};
};

/// Given the current document, returns a change as guarded_update takes it, or nothing to leave the document alone.
using Modifier = std::function<std::optional<Document>(const Document& current)>;

/// Reads a document, and applies what `modifier` makes of it as a guarded update. After a conflict it starts again, so
/// `modifier` must have no other effect. Throws TooManyConflicts, having changed nothing, when the attempts run out.
GuardedResult read_modify_write(Scope scope, const Collection& collection, const Value& id, const Modifier& modifier,
                                const ModifyOptions& options = {});
inline GuardedResult read_modify_write(const Collection& collection, const Value& id, const Modifier& modifier,
                                       const ModifyOptions& options = {}) {
  return read_modify_write(Scope::none(), collection, id, modifier, options);
}

struct IdempotencyOptions {
  /// After this long a key counts as new, and its record is removed. By default keys last for ever.
  std::optional<std::int64_t> expire_after_ms{};
  TransactionOptions transaction{};
};

struct OnceResult {
  Value value = nullptr;
  bool replayed = false;  ///< Whether it is an earlier call's, so that this one changed nothing.
};

/// Makes work happen once for each key, however often it is asked for. Cheap to copy and safe to share between threads.
class IdempotencyKeys {
 public:
  /// Keeps the keys in `records`, which should hold nothing else, and creates the index that expires them.
  explicit IdempotencyKeys(Collection records, const IdempotencyOptions& options = {});

  /// Runs `work` as with_transaction does, and stores the key and its result in the same transaction. A duplicate, even
  /// a concurrent one, gets the first result. If `work` throws, nothing is stored and the key stays unused.
  OnceResult run_once(const Value& key, const std::function<Value(Transaction&)>& work) const;

 private:
  Collection records_;
  IdempotencyOptions options_;
};

}  // namespace sheaf
