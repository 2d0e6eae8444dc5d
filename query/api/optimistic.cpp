#include "sheaf/optimistic.h"

#include "engine/base/fail.h"
#include "query/api/session_state.h"

namespace sheaf {
namespace {

// How often to look again at a document that changes between two reads without a new version.
constexpr int max_looks = 100;

// From here on, adding 1 to a double may leave it as it was.
constexpr std::int64_t first_inexact_double = std::int64_t{1} << 53;

// The $eq is explicit, so that an id which came from outside cannot be an operator or a pattern.
Document with_id(const Value& id) { return {{"_id", {{"$eq", id}}}}; }

// One document under an optimistic lock.
class VersionedDocument {
 public:
  VersionedDocument(Scope scope, const Collection& collection, const Value& id, const Guard& guard)
      : scope_(scope), collection_(collection), id_(id), guard_(guard) {
    const std::string& field = guard.version_field;
    if (field.empty() || field.starts_with('$') || field.find('.') != std::string::npos || field == "_id" ||
        field == guard.state_field || guard.state_field == "_id") {
      fail(ErrorCode::BadValue, "the version needs a top-level field of its own, and the state cannot be the _id");
    }
  }

  // Reads the document as it is now. The outcome is NotFound, IllegalState, or else Declined, as nothing has been
  // applied to it.
  GuardedResult look() const {
    for (int looks = 0; looks < max_looks; ++looks) {
      if (const auto found = collection_.find_one(scope_, with_state("$in"))) return result(Outcome::Declined, *found);
      if (guard_.states.empty()) return {};
      if (const auto found = collection_.find_one(scope_, with_state("$nin"))) {
        return result(Outcome::IllegalState, *found);
      }
      if (!collection_.find_one(scope_, with_id(id_))) return {};
    }
    fail_unsteady();
  }

  GuardedResult update(std::int64_t version, const Document& change) const {
    if (version == INT64_MAX) {
      fail(ErrorCode::Overflow, "the version of {} cannot grow past {}", id_.to_json(), version);
    }
    const Document filter = with_state("$in").with(guard_.version_field, is_version(version));
    for (int looks = 0; looks < max_looks; ++looks) {
      if (const auto changed = apply(filter, version, change)) return result(Outcome::Applied, *changed);
      GuardedResult current = look();
      if (current.outcome == Outcome::NotFound) return current;
      if (current.version != version) current.outcome = Outcome::Stale;
      if (current.outcome != Outcome::Declined) return current;
    }
    fail_unsteady();
  }

 private:
  Document with_state(std::string_view test) const {
    return guard_.states.empty() ? with_id(id_) : with_id(id_).with(guard_.state_field, {{test, guard_.states}});
  }

  // A plain equality would also match an array that holds the number.
  static Document is_version(std::int64_t version) {
    return {{"$in", version == 0 ? array(0, nullptr) : array(version)}, {"$not", {{"$type", "array"}}}};
  }

  std::optional<Document> apply(const Document& filter, std::int64_t version, const Document& change) const {
    const FindAndModifyOptions options{.returns = Return::After};
    const std::string& field = guard_.version_field;
    const Value next = detail::Access::copy_of(bson::Value::narrowest(version + 1));
    if (!change.empty() && !(*change.begin()).name.starts_with('$')) {
      return collection_.find_one_and_replace(scope_, filter, change.with(field, next), options);
    }
    for (const auto& [name, operands] : change) {
      if (operands[field].is_missing()) continue;
      fail(ErrorCode::ConflictingUpdateOperators, "a guarded update raises '{}' itself, so {} cannot", field, name);
    }
    // $inc keeps the version's type, where it is sure to add one.
    const bool increments = version > -first_inexact_double && version < first_inexact_double;
    const std::string_view name = increments ? "$inc" : "$set";
    const Document operands = change.contains(name) ? change[name].as_document() : Document();
    return collection_.find_one_and_update(scope_, filter,
                                           change.with(name, operands.with(field, increments ? 1 : next)), options);
  }

  GuardedResult result(Outcome outcome, const Document& document) const {
    const Value version = document[guard_.version_field];
    try {
      return {.outcome = outcome, .document = document, .version = version.is_missing() ? 0 : version.as_int64()};
    } catch (const Error& error) {
      fail(error.code(), "the version of {} is unusable: {}", id_.to_json(), error.what());
    }
  }

  [[noreturn]] void fail_unsteady() const {
    fail(ErrorCode::TooManyConflicts, "{} keeps changing without a new version", id_.to_json());
  }

  Scope scope_;
  const Collection& collection_;
  const Value& id_;
  const Guard& guard_;
};

}  // namespace

GuardedResult guarded_update(Scope scope, const Collection& collection, const Value& id, std::int64_t expected_version,
                             const Document& change, const Guard& guard) {
  return VersionedDocument(scope, collection, id, guard).update(expected_version, change);
}

GuardedResult read_modify_write(Scope scope, const Collection& collection, const Value& id, const Modifier& modifier,
                                const ModifyOptions& options) {
  if (options.max_attempts < 1) fail(ErrorCode::BadValue, "max_attempts must be at least 1");
  const VersionedDocument versioned(scope, collection, id, options.guard);
  for (int attempt = 1;; ++attempt) {
    GuardedResult current = versioned.look();
    if (current.outcome != Outcome::Declined) return current;
    const std::optional<Document> change = modifier(current.document);
    if (!change) return current;
    GuardedResult result = versioned.update(current.version, *change);
    if (result.outcome != Outcome::Stale) return result;

    if (options.on_conflict) options.on_conflict({options.request_id, id, current.version, result.version, attempt});
    if (attempt == options.max_attempts) {
      fail(ErrorCode::TooManyConflicts,
           "{}gave up on {} in {} after {} conflicts: it last read version {}, then found {}",
           options.request_id.empty() ? "" : fmt::format("request {} ", options.request_id), id.to_json(),
           collection.name(), attempt, current.version, result.version);
    }
    detail::back_off(attempt, 1000, std::int64_t{options.max_backoff_ms} * 1000);
  }
}

// A record is {_id: key, result: value, expires: date}, the last only if keys expire.
IdempotencyKeys::IdempotencyKeys(Collection records, const IdempotencyOptions& options)
    : records_(std::move(records)), options_(options) {
  constexpr std::int64_t longest_ms = INT64_MAX / 2;  // So that adding the time of day cannot overflow.
  if (options.expire_after_ms && (*options.expire_after_ms <= 0 || *options.expire_after_ms > longest_ms)) {
    fail(ErrorCode::BadValue, "expire_after_ms must be from 1 to {}", longest_ms);
  }
  records_.create_index({{"expires", 1}}, {.sparse = true, .expire_after_seconds = 0});
}

OnceResult IdempotencyKeys::run_once(const Value& key, const std::function<Value(Transaction&)>& work) const {
  const Document filter = with_id(key);
  const auto attempt = [&](Transaction& transaction) -> OnceResult {
    const Date now = Date::now();
    // The index removes a record some time after it expires.
    if (const auto record = records_.find_one(transaction, filter)) {
      const Value expires = (*record)["expires"];
      if (expires.is_missing() || expires.as_date() > now) return {.value = (*record)["result"], .replayed = true};
    }
    // The record is written before the work, so that a concurrent duplicate conflicts here and does not start it.
    Document claim{{"_id", key}, {"result", nullptr}};
    if (options_.expire_after_ms) claim = claim.with("expires", Date{now.milliseconds + *options_.expire_after_ms});
    records_.replace_one(transaction, filter, claim, {.upsert = true});
    const Value value = work(transaction);
    records_.replace_one(transaction, filter, claim.with("result", value));
    return {.value = value};
  };
  return records_.database().client().with_transaction(attempt, options_.transaction);
}

}  // namespace sheaf
