#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/base/contention_listener.h"
#include "engine/bson/value.h"
#include "query/catalog/usage.h"
#include "query/service/monitor/contention.h"
#include "txn/session.h"

namespace sheaf::query {

class Activities;

// One running request as others see it, and what has held it up. It belongs to the request's thread, except that
// Activities::visit() reads `info`, `id` and `wait`.
class Activity final : public ContentionListener {
 public:
  // The kinds of request that `currentOp` and `serverStatus` tell apart.
  using Kind = CollectionUsage::Request;
  static constexpr std::size_t kind_count = CollectionUsage::request_count;

  // What is known of a request, which is fixed once it is listed. The views and the interrupt last as long as the
  // request.
  struct RequestInfo {
    Kind kind() const;
    std::string_view kind_name() const;  // As `op` has it.
    bool is_write() const;
    std::string target() const;  // `database.collection`, or `database.$cmd`.

    bson::DocumentView command;
    std::string_view database;
    std::string_view client;  // The client's address, if the request came over the network.
    std::string_view application;
    std::int32_t connection_id = 0;
    std::uint64_t owner = 0;  // The number of the user, as in a SessionId.
    std::optional<txn::SessionId> session;
    std::optional<std::int64_t> transaction_number;  // Set only in a multi-statement transaction.
    Interrupt* interrupt = nullptr;
  };

  struct Wait {
    Awaited awaited;
    std::string_view name;
    std::string_view subject;
    std::int64_t since_ns;
  };

  // What the contention log says of the request.
  struct ContentionStats {
    Contention::Counts counts;
    std::string subject;  // The subject of the latest event that was counted.
  };

  Activity(Activities& table, Contention& contention) : table_(table), contention_(contention) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { unlist(); }

  void list(const RequestInfo& given);
  void unlist();  // Call this before anything that `info` refers to is destroyed.

  void on_conflict(std::string_view subject) override { count(subject, {.conflicts = 1}); }
  void on_failed_guard(std::string_view subject) override { count(subject, {.failed_guards = 1}); }
  void on_wait(Awaited awaited, std::string_view name, std::string_view subject) override;
  void on_wait_end() override;
  void on_abort(const txn::Conflict& conflict);

  RequestInfo info;
  std::int32_t id = 0;  // The id is 0 until the request is listed.
  std::int64_t started_ns = 0;
  std::optional<Wait> wait;  // The current wait. It is written under the mutex of the request's shard.
  ContentionStats contention_stats;
  std::size_t statements = 1;

 private:
  void count(std::string_view subject, const Contention::Counts& counts);

  Activities& table_;
  Contention& contention_;
  bool is_listed_ = false;
};

// A command as others are shown it: without a password, and with only a description of each large field.
bson::Document abridge_command(bson::DocumentView command);

// The running requests. Thread-safe. Every request passes through, so it is sharded.
class Activities {
 public:
  // `visitor` runs under a shard's mutex, which keeps the request from ending. It may take only leaf mutexes.
  void visit(const std::function<void(const Activity&)>& visitor);

  // Counts the statements of the requests that have ended, by Activity::Kind.
  std::array<std::int64_t, Activity::kind_count> statements_run();

  // Counts a lookup that is too short to be worth listing.
  void count_unlisted_query() { unlisted_queries_.fetch_add(1, std::memory_order_relaxed); }

 private:
  friend class Activity;

  struct alignas(64) Shard {
    std::mutex mutex;  // Guards the other members.
    std::vector<const Activity*> running;
    std::array<std::int64_t, Activity::kind_count> statements{};
  };

  static constexpr std::size_t shard_count = 32;

  Shard& shard_of(const Activity& activity) { return shards_[activity.id % shard_count]; }

  std::atomic<std::uint64_t> listed_ = 0;
  std::atomic<std::int64_t> unlisted_queries_ = 0;
  Shard shards_[shard_count];
};

}  // namespace sheaf::query
