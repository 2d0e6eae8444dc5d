#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "engine/bson/value.h"

namespace sheaf::query {

// The settings that getParameter and setParameter reach, under MongoDB's names. Thread-safe.
struct Parameters {
  struct Row {
    std::string_view name;
    std::atomic<std::int64_t> Parameters::* setting;
    bool is_flag = false;  // Otherwise it is a number from 1 up.
  };

  static std::span<const Row> rows();
  static const Row& row(std::string_view name);  // Throws InvalidOptions.

  bson::Value get(const Row& row) const;
  void set(const Row& row, bson::ValueView value);  // Throws BadValue.

  std::atomic<std::int64_t> transaction_lifetime_seconds = 60;
  std::atomic<std::int64_t> session_timeout_minutes = 30;
  std::atomic<std::int64_t> cursor_timeout_ms = 600'000;
  std::atomic<std::int64_t> snapshot_history_seconds = 300;
  std::atomic<std::int64_t> ttl_enabled = 1;
  std::atomic<std::int64_t> ttl_interval_seconds = 60;
  std::atomic<std::int64_t> memory_budget_bytes = std::int64_t{100} << 20;
};

}  // namespace sheaf::query
