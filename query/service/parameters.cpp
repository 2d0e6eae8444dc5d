#include "query/service/parameters.h"

#include "engine/base/fail.h"
#include "engine/bson/number.h"

namespace sheaf::query {
namespace {

constexpr Parameters::Spec parameter_rows[] = {
    {.name = "changeLogMaxBytes", .setting = &Parameters::change_log_bytes},
    {.name = "conflictWaitMs", .setting = &Parameters::conflict_wait_ms, .least = 0},
    {.name = "contentionLog", .setting = &Parameters::logs_contention, .is_flag = true},
    {.name = "contentionLogLinesPerSecond", .setting = &Parameters::contention_lines_per_second},
    {.name = "cursorTimeoutMillis", .setting = &Parameters::cursor_timeout_ms},
    {.name = "internalQueryBatchRows", .setting = &Parameters::batch_rows},
    {.name = "internalQueryDisabledRules", .setting = &Parameters::disabled_rules, .least = 0},
    {.name = "internalQueryLargeCollection", .setting = &Parameters::large_collection},
    {.name = "internalQueryMaxBlockingSortMemoryUsageBytes", .setting = &Parameters::memory_budget_bytes},
    {.name = "localLogicalSessionTimeoutMinutes", .setting = &Parameters::session_timeout_minutes},
    {.name = "maxCursors", .setting = &Parameters::max_cursors},
    {.name = "maxSessions", .setting = &Parameters::max_sessions},
    {.name = "minSnapshotHistoryWindowInSeconds", .setting = &Parameters::snapshot_history_seconds},
    {.name = "serializableByDefault", .setting = &Parameters::serializable_by_default, .is_flag = true},
    {.name = "slowOpThresholdMs", .setting = &Parameters::slow_ms, .least = 0},
    {.name = "transactionLifetimeLimitSeconds", .setting = &Parameters::transaction_lifetime_seconds},
    {.name = "ttlMonitorEnabled", .setting = &Parameters::ttl_enabled, .is_flag = true},
    {.name = "ttlMonitorSleepSecs", .setting = &Parameters::ttl_interval_seconds},

    // These have no effect.
    {.name = "diagnosticDataCollectionEnabled", .is_flag = true},
    {.name = "diagnosticDataCollectionDirectorySizeMB", .initial = 250},
    {.name = "diagnosticDataCollectionPeriodMillis", .initial = 1'000},
    {.name = "disableLogicalSessionCacheRefresh", .is_flag = true},
    {.name = "disableSplitHorizonIPCheck", .is_flag = true},
    {.name = "enableFlowControl", .is_flag = true},
    {.name = "enableTestCommands", .is_flag = true},
    {.name = "internalQueryExecYieldIterations", .initial = 1'000},
    {.name = "internalQueryExecYieldPeriodMS", .initial = 10},
    {.name = "internalQueryFrameworkControl"},
    {.name = "journalCommitInterval", .initial = 100},
    {.name = "logComponentVerbosity"},
    {.name = "logLevel"},
    {.name = "logicalSessionRefreshMillis", .initial = 300'000},
    {.name = "maxIndexBuildMemoryUsageMegabytes", .initial = 200},
    {.name = "maxTransactionLockRequestTimeoutMillis", .initial = 5},
    {.name = "periodicNoopIntervalSecs", .initial = 10},
    {.name = "quiet", .is_flag = true},
    {.name = "storageEngineConcurrentReadTransactions"},
    {.name = "storageEngineConcurrentWriteTransactions"},
    {.name = "syncdelay", .initial = 60},
    {.name = "tcmallocAggressiveMemoryDecommit"},
    {.name = "tcmallocReleaseRate"},
    {.name = "wiredTigerConcurrentReadTransactions"},
    {.name = "wiredTigerConcurrentWriteTransactions"},
    {.name = "wiredTigerEngineRuntimeConfig"},
    {.name = "writePeriodicNoops", .is_flag = true},
};

// Low enough that no conversion to milliseconds can overflow.
constexpr std::int64_t max_setting = std::int64_t{1} << 40;

}  // namespace

std::span<const Parameters::Spec> Parameters::rows() { return parameter_rows; }

const Parameters::Spec& Parameters::row(std::string_view name) {
  for (const Spec& candidate : parameter_rows) {
    if (candidate.name == name) return candidate;
  }
  fail(ErrorCode::InvalidOptions, "there is no parameter '{}'", name);
}

QuerySettings Parameters::query_settings() const {
  return {.memory_budget = static_cast<std::size_t>(memory_budget_bytes),
          .batch_rows = static_cast<std::size_t>(batch_rows),
          .large_collection = static_cast<std::uint64_t>(large_collection),
          .disabled_rules = static_cast<RuleSet>(disabled_rules)};
}

bson::Value Parameters::get(const Spec& row) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = inert_values_.find(row.name); found != inert_values_.end()) return found->second;
  const std::int64_t number = row.setting != nullptr ? (this->*row.setting).load() : row.initial;
  return row.is_flag ? bson::Value(number != 0) : bson::Value::narrowest(number);
}

void Parameters::set(const Spec& row, bson::ValueView value) {
  if (row.setting == nullptr) {
    const std::lock_guard lock(mutex_);
    inert_values_[row.name] = row.is_flag ? bson::Value(value.is_truthy()) : bson::Value::copy_of(value);
    return;
  }
  if (row.is_flag) {
    if (!value.is_bool() && !value.is_number()) fail(ErrorCode::BadValue, "{} is true or false", row.name);
    this->*row.setting = value.is_truthy() ? 1 : 0;
    return;
  }
  const std::int64_t number = bson::exact_integer(value).value_or(-1);
  if (number < row.least || number > max_setting) {
    fail(ErrorCode::BadValue, "{} is a whole number from {} to 2^40", row.name, row.least);
  }
  this->*row.setting = number;
}

}  // namespace sheaf::query
