#include "query/service/contention_log.h"

#include "engine/base/clock.h"
#include "query/access/subject.h"
#include "query/service/operation.h"

namespace sheaf::query {

void log_contention(const Operation& operation) {
  Instance& instance = operation.instance;
  const Parameters& parameters = instance.parameters;
  if (parameters.logs_contention == 0) return;
  const Activity& activity = operation.activity;
  const Contention::Counts& counts = activity.contention_stats.counts;
  const std::int64_t duration_ms = (steady_ns() - activity.started_ns) / 1'000'000;
  const bool is_contended = counts.conflicts > 0 || counts.failed_guards > 0;
  if (!is_contended && (duration_ms < parameters.slow_ms || operation.awaits_data)) return;
  const auto dropped = instance.contention_log_limit.admit(steady_ms(), parameters.contention_lines_per_second);
  if (!dropped) return;

  bson::Builder line;
  line.add("command", operation.name).add("comment", activity.info.command["comment"]);
  // A wait for a turn is about an earlier transaction's document, which this request may have nothing to do with.
  if (is_contended && !activity.contention_stats.subject.empty()) {
    line.add_fields(fields_of(activity.contention_stats.subject));
  } else {
    line.add("ns", activity.info.target());
  }
  line.add("outcome", operation.failure          ? code_name(*operation.failure)
                      : counts.failed_guards > 0 ? "guardFailed"
                                                 : "ok");
  line.add("inTransaction", operation.in_transaction).add("conflicts", counts.conflicts);
  line.add("waitMicros", counts.wait_ns / 1000).add("durationMillis", duration_ms);
  if (*dropped > 0) line.add("droppedBefore", *dropped);
  instance.log(
      log_line(Severity::Information, "COMMAND", is_contended ? "Conflict" : "Slow operation", line.finish_view()));
}

}  // namespace sheaf::query
