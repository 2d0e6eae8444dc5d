#pragma once

#include <functional>
#include <string>

#include "engine/base/periodic_task.h"
#include "query/catalog/catalog.h"
#include "query/service/concerns.h"
#include "query/service/cursor_table.h"
#include "query/service/monitor/activity.h"
#include "query/service/monitor/connection_table.h"
#include "query/service/monitor/log.h"
#include "query/service/monitor/profiler.h"
#include "query/service/parameters.h"
#include "txn/session_table.h"

namespace sheaf::query {

struct InstanceOptions {
  txn::EngineOptions engine;
  // Told of a failure in background work, which no request could be. Called on the thread that met it.
  std::function<void(std::string_view)> report_failure = [](std::string_view /*message*/) {};
  LogSink log = [](std::string_view /*line*/) {};
};

// One open store and everything that its commands share. Thread-safe. No command may be running when it is destroyed.
class Instance {
 public:
  explicit Instance(const std::string& path, InstanceOptions options = {});
  ~Instance();

  // Stops running commands and later ones with InterruptedAtShutdown.
  void begin_shutdown();

  // Ends the transactions, sessions, cursors and snapshots whose time is up at `now_ms`, on the steady clock, and
  // trims the change log. A background thread calls this several times a second, unless the store is idle.
  void expire_idle(std::int64_t now_ms);

  // In order of dependence.
  Interrupt shutdown;
  Parameters parameters;
  txn::Engine engine;
  Catalog catalog;
  txn::SessionTable sessions;
  CursorTable cursors;
  Activities activities;
  Contention contention;
  const LogSink log;
  RateLimit contention_log_limit;

  RateLimit invalid_log_limit;
  Profiler profiler;
  DefaultConcerns default_concerns;
  ConnectionTable connections;
  std::atomic<bool> allows_attach = false;
  const std::int64_t opened_ms;  // On the steady clock.

 private:
  std::int64_t shortest_timeout_ms() const;
  std::int64_t ms_until_ttl_pass() const;
  void run_ttl_if_due();
  void report(std::string_view failure) const noexcept;
  std::function<void()> reporting_failure(std::function<void()> work);

  const std::function<void(std::string_view)> report_failure_;
  std::atomic<std::int64_t> last_ttl_pass_ms_ = INT64_MAX;  // No pass is due until the constructor has finished.
  // Two threads, because a TTL pass may be waiting for a transaction that only expire_idle() will end.
  PeriodicTask reaper_;
  PeriodicTask ttl_monitor_;
};

}  // namespace sheaf::query
