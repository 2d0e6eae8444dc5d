#include "query/service/instance.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/exec/modify/index_build.h"
#include "query/service/expiry.h"
#include "query/service/stored_setting.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t tick_ms = 250;
constexpr std::int64_t ttl_time_limit_ms = 30'000;

}  // namespace

Instance::Instance(const std::string& path, InstanceOptions options)
    : engine(path, options.engine),
      catalog(engine),
      sessions(engine),
      log(std::move(options.log)),
      opened_ms(steady_ms()),
      report_failure_(std::move(options.report_failure)),
      reaper_("sheaf reaper", tick_ms, engine.store().wakefulness(), reporting_failure([this] {
                for (const std::string& problem : engine.store().take_reports()) report(problem);
                expire_idle(steady_ms());
              }),
              [this] { return shortest_timeout_ms() / 4; }),
      ttl_monitor_("sheaf ttl", tick_ms, engine.store().wakefulness(), reporting_failure([this] { run_ttl_if_due(); }),
                   [this] { return ms_until_ttl_pass(); }) {
  if (!engine.is_read_only()) {
    refresh_collated_indexes({.catalog = catalog, .interrupt = shutdown});
    refresh_text_indexes({.catalog = catalog, .interrupt = shutdown});
  }
  txn::Transaction reader(engine);
  if (const auto setting = read_setting(reader, default_concerns_setting)) default_concerns.take_from(*setting);
  last_ttl_pass_ms_ = steady_ms();
}

Instance::~Instance() { begin_shutdown(); }

// A commit that waits at the write gate cannot be interrupted.
void Instance::begin_shutdown() {
  shutdown.trigger(ErrorCode::InterruptedAtShutdown);
  while (engine.unlock_writes()) {
  }
}

void Instance::expire_idle(std::int64_t now_ms) {
  engine.renew_snapshot();
  cursors.expire(now_ms - parameters.cursor_timeout_ms);
  engine.snapshots().release_retained_before(now_ms - parameters.snapshot_history_seconds * 1000);
  sessions.expire(now_ms - parameters.transaction_lifetime_seconds * 1000,
                  now_ms - parameters.session_timeout_minutes * 60'000);
  if (!engine.write_gate().is_closed()) engine.change_log().trim(parameters.change_log_bytes, shutdown);
}

std::int64_t Instance::shortest_timeout_ms() const {
  return std::min({parameters.cursor_timeout_ms.load(), parameters.snapshot_history_seconds * 1000,
                   parameters.transaction_lifetime_seconds * 1000});
}

std::int64_t Instance::ms_until_ttl_pass() const {
  if (parameters.ttl_enabled == 0 || engine.is_read_only()) return INT64_MAX;
  const std::int64_t since_ms = std::max<std::int64_t>(steady_ms() - last_ttl_pass_ms_, 0);
  return parameters.ttl_interval_seconds * 1000 - since_ms;
}

void Instance::run_ttl_if_due() {
  if (ms_until_ttl_pass() > 0 || engine.write_gate().is_closed()) return;
  last_ttl_pass_ms_ = steady_ms();
  delete_expired_documents(catalog, shutdown, wall_ms(), ttl_time_limit_ms);
}

void Instance::report(std::string_view failure) const noexcept try {
  report_failure_(failure);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): there is no way left to tell anybody.
}

std::function<void()> Instance::reporting_failure(std::function<void()> work) {
  return [this, work = std::move(work)] {
    try {
      work();
    } catch (const Error& error) {
      // The store reports a failed disk itself, and only once.
      if (error.code() != ErrorCode::InterruptedAtShutdown && !engine.store().is_refusing()) report(error.what());
    } catch (const std::exception& error) {
      report(error.what());
    }
  };
}

}  // namespace sheaf::query
