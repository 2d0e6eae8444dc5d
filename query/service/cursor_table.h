#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "query/catalog/namespace.h"
#include "query/exec/execution.h"
#include "query/plan/query_context.h"
#include "query/service/auth/privilege.h"
#include "txn/session.h"

namespace sheaf::query {

class ChangeStream;

// Who may use a cursor.
struct CursorOwner {
  std::string name;        // The `ns` of its replies.
  std::uint64_t user = 0;  // See Rights::owner().
  std::vector<RequiredAction> needs;
  std::optional<txn::SessionId> session;
  // Its snapshot: the multi-statement transaction that opened it, or else one of its own.
  std::shared_ptr<txn::Transaction> transaction;
  bool never_times_out = false;
};

// A query between its batches.
struct Cursor {
  Cursor(CursorOwner owned_by, Catalog& catalog, Interrupt& interrupt, const QuerySettings& settings);
  ~Cursor();

  // The document is valid until the next call. `wanted` is as in Operator::next().
  std::optional<bson::DocumentView> next(std::size_t wanted);
  bool is_exhausted();  // As far as that is known without looking.

  CursorOwner owner;
  QueryContext context;
  std::optional<RunningQuery> query;  // Exactly one of these two is set before the first batch.
  std::unique_ptr<ChangeStream> stream;
  bool closes_when_exhausted =
      true;  // As in MongoDB, a pipeline's cursor stays open after a batch that is exactly full.

  std::optional<bson::Document> held_over;       // Read, but too large for the last batch.
  std::uint64_t collection_id = 0;               // If set, dropping or renaming that collection kills the cursor.
  std::optional<std::int64_t> time_left_ms;      // What remains of maxTimeMS.
  std::optional<bson::Timestamp> snapshot_time;  // Reported by reads at level snapshot.
  bson::Document origin;       // The command that opened it, abridged. It is set once the cursor is kept.
  std::int64_t opened_ms = 0;  // On the steady clock.
  std::int64_t returned = 0;
  std::int64_t batches = 0;
  bool is_tailable = false;
  bool awaits_data = false;
  bool needs_durable_data = false;
};

// The open cursors. Thread-safe. Times are on the steady clock.
class CursorTable {
 public:
  // Throws TooManyCursors if there are `max_cursors` already.
  std::int64_t add(std::unique_ptr<Cursor> cursor, std::size_t max_cursors);

  // Lends a cursor to one request, if `check` accepts its owner. Killing it meanwhile triggers `interrupt`.
  // Throws CursorNotFound or CursorInUse.
  std::unique_ptr<Cursor> take(std::int64_t id, Interrupt& interrupt,
                               const std::function<void(const CursorOwner&)>& check);
  // Ends the loan. Null closes the cursor.
  void give_back(std::int64_t id, std::unique_ptr<Cursor> cursor);

  bool kill(std::int64_t id, const std::function<bool(const CursorOwner&)>& doomed);
  void kill_where(const std::function<bool(const CursorOwner&)>& doomed);

  // Closes the cursors unused since that time, and those whose transaction has ended.
  void expire(std::int64_t idle_since_ms);

  // Visits those that no request is using. `visitor` runs under the table's mutex.
  void visit_idle(
      const std::function<void(std::int64_t id, const Cursor& cursor, std::int64_t used_ms)>& visitor) const;

  std::size_t size() const;

 private:
  struct Entry {
    CursorOwner owner;
    std::unique_ptr<Cursor> cursor;  // Null while it is lent.
    Interrupt* borrower = nullptr;
    std::int64_t used_ms = 0;
  };
  using Entries = std::map<std::int64_t, Entry>;

  void kill_entries(const std::function<bool(const Entry&)>& doomed);

  mutable std::mutex mutex_;  // A leaf. Cursors are destroyed outside it.
  Entries entries_;           // Guarded by mutex_.
};

}  // namespace sheaf::query
