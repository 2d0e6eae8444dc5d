#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string_view>

#include "engine/bson/value.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

// The settings that getParameter and setParameter reach, under MongoDB's names where it has them. Thread-safe.
struct Parameters {
  struct Spec {
    std::string_view name;
    std::atomic<std::int64_t> Parameters::* setting = nullptr;  // Null if it only tunes MongoDB's internals.
    bool is_flag = false;
    std::int64_t least = 1;    // Of a number.
    std::int64_t initial = 0;  // Of one that has no setting.
  };

  static std::span<const Spec> rows();
  static const Spec& row(std::string_view name);  // Throws InvalidOptions.

  bson::Value get(const Spec& row) const;
  void set(const Spec& row, bson::ValueView value);  // Throws BadValue.

  QuerySettings query_settings() const;

  std::atomic<std::int64_t> transaction_lifetime_seconds = 60;
  std::atomic<std::int64_t> session_timeout_minutes = 30;
  std::atomic<std::int64_t> cursor_timeout_ms = 600'000;
  std::atomic<std::int64_t> snapshot_history_seconds = 300;
  std::atomic<std::int64_t> ttl_enabled = 1;
  std::atomic<std::int64_t> ttl_interval_seconds = 60;
  std::atomic<std::int64_t> memory_budget_bytes = static_cast<std::int64_t>(QuerySettings().memory_budget);
  std::atomic<std::int64_t> batch_rows = static_cast<std::int64_t>(QuerySettings().batch_rows);
  std::atomic<std::int64_t> large_collection = static_cast<std::int64_t>(QuerySettings().large_collection);
  std::atomic<std::int64_t> disabled_rules = 0;
  std::atomic<std::int64_t> change_log_bytes = std::int64_t{1} << 30;
  std::atomic<std::int64_t> max_cursors = 20'000;
  std::atomic<std::int64_t> max_sessions = 100'000;
  std::atomic<std::int64_t> conflict_wait_ms = 100;
  std::atomic<std::int64_t> serializable_by_default = 0;
  std::atomic<std::int64_t> logs_contention = 0;
  std::atomic<std::int64_t> slow_ms = 100;
  std::atomic<std::int64_t> contention_lines_per_second = 100;

 private:
  mutable std::mutex mutex_;                              // A leaf.
  std::map<std::string_view, bson::Value> inert_values_;  // Guarded by mutex_. They are only read back.
};

}  // namespace sheaf::query
