#include "query/command/instance.h"

#include "engine/clock.h"
#include "query/write/expiry.h"
#include "query/write/index_build.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t tick_ms = 250;
constexpr std::int64_t ttl_patience_ms = 30'000;

}  // namespace

Instance::Instance(const std::string& path, InstanceOptions options)
    : engine(path, options.engine),
      catalog(engine),
      sessions(engine),
      log(std::move(options.log)),
      opened_ms(steady_ms()),
      report_failure_(std::move(options.report_failure)),
      reaper_(tick_ms, reporting_failure([this] { expire_idle(steady_ms()); })),
      ttl_monitor_(tick_ms, reporting_failure([this] { run_ttl_if_due(); })) {
  refresh_collated_indexes(
      {.catalog = catalog, .interrupt = shutdown, .memory_budget = Context::default_memory_budget});
  last_ttl_pass_ms_ = steady_ms();
}

Instance::~Instance() { begin_shutdown(); }

void Instance::expire_idle(std::int64_t now_ms) {
  cursors.expire(now_ms - parameters.cursor_timeout_ms);
  engine.snapshots().release_retained_before(now_ms - parameters.snapshot_history_seconds * 1000);
  sessions.expire(now_ms - parameters.transaction_lifetime_seconds * 1000,
                  now_ms - parameters.session_timeout_minutes * 60'000);
  engine.change_log().trim(parameters.change_log_bytes, shutdown);
}

void Instance::run_ttl_if_due() {
  if (parameters.ttl_enabled == 0 || steady_ms() - last_ttl_pass_ms_ < parameters.ttl_interval_seconds * 1000) return;
  last_ttl_pass_ms_ = steady_ms();
  delete_expired_documents(catalog, shutdown, wall_ms(), ttl_patience_ms);
}

std::function<void()> Instance::reporting_failure(std::function<void()> work) {
  return [this, work = std::move(work)] {
    try {
      work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::InterruptedAtShutdown) report_failure_(error.what());
    } catch (const std::exception& error) {
      report_failure_(error.what());
    }
  };
}

}  // namespace sheaf::query
