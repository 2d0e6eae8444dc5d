#include "query/service/monitor/activity.h"

#include <algorithm>

#include "engine/base/clock.h"
#include "engine/bson/json.h"

namespace sheaf::query {

Activity::Kind Activity::RequestInfo::kind() const {
  // The names are in the order of Kind.
  constexpr std::string_view commands[] = {"insert", "find", "update", "delete", "getMore"};
  return static_cast<Kind>(std::ranges::find(commands, command.front().name) - commands);
}

std::string_view Activity::RequestInfo::kind_name() const {
  constexpr std::string_view names[] = {"insert", "query", "update", "remove", "getmore", "command"};
  return names[static_cast<std::size_t>(kind())];
}

bool Activity::RequestInfo::is_write() const {
  constexpr std::string_view commands[] = {"insert", "update", "delete", "findAndModify", "findandmodify", "bulkWrite"};
  return std::ranges::count(commands, command.front().name) > 0;
}

bson::Document abridge_command(bson::DocumentView command) {
  constexpr std::size_t max_field_bytes = 1024;
  bson::Builder out;
  for (const auto [name, value] : command) {
    if (name == "pwd") continue;
    value.bytes().size() <= max_field_bytes ? out.add(name, value) : out.add(name, bson::describe(value));
  }
  return out.finish();
}

std::string Activity::RequestInfo::target() const {
  const bson::ValueView name = kind() == Kind::GetMore ? command["collection"] : command.front().value;
  return std::string(database).append(".").append(name.is_string() ? name.as_string() : "$cmd");
}

void Activity::list(const RequestInfo& given) {
  info = given;
  started_ns = steady_ns();
  // Clients take an opid for a positive int32.
  id = static_cast<std::int32_t>(table_.listed_.fetch_add(1, std::memory_order_relaxed) % INT32_MAX + 1);
  Activities::Shard& shard = table_.shard_of(*this);
  const std::lock_guard lock(shard.mutex);
  shard.running.push_back(this);
  is_listed_ = true;
}

void Activity::unlist() {
  if (!std::exchange(is_listed_, false)) return;
  const auto kind = static_cast<std::size_t>(info.kind());
  Activities::Shard& shard = table_.shard_of(*this);
  const std::lock_guard lock(shard.mutex);
  std::erase(shard.running, this);
  shard.statements[kind] += static_cast<std::int64_t>(info.kind() == Kind::Command ? 1 : statements);
}

void Activity::count(std::string_view subject, const Contention::Counts& counts) {
  contention_.add(subject, counts);
  contention_stats.counts += counts;
  contention_stats.subject = subject;
}

void Activity::on_abort(const txn::Conflict& conflict) {
  count(conflict.subject, {.aborts = 1, .serialization_failures = conflict.cause != txn::Conflict::Cause::Write});
}

void Activity::on_wait(Awaited awaited, std::string_view name, std::string_view subject) {
  const std::lock_guard lock(table_.shard_of(*this).mutex);
  wait = {.awaited = awaited, .name = name, .subject = subject, .since_ns = steady_ns()};
}

void Activity::on_wait_end() {
  const Wait ended = *wait;
  {
    const std::lock_guard lock(table_.shard_of(*this).mutex);
    wait.reset();
  }
  if (ended.awaited == Awaited::Key) count(ended.subject, {.waits = 1, .wait_ns = steady_ns() - ended.since_ns});
}

void Activities::visit(const std::function<void(const Activity&)>& visitor) {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const Activity* activity : shard.running) visitor(*activity);
  }
}

std::array<std::int64_t, Activity::kind_count> Activities::statements_run() {
  std::array<std::int64_t, Activity::kind_count> total{};
  total[static_cast<std::size_t>(Activity::Kind::Query)] = unlisted_queries_;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    std::ranges::transform(total, shard.statements, total.begin(), std::plus());
  }
  return total;
}

}  // namespace sheaf::query
