#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/operation.h"
#include "query/service/profile_entry.h"

namespace sheaf::query {

// A level outside 0 to 2 changes nothing, and so only asks.
void run_profile(Operation& operation, bson::Builder& reply) {
  operation.require_subject();
  if (!operation.subject.is_number()) fail(ErrorCode::TypeMismatch, "profile takes a level from 0 to 2, or -1");
  const std::int64_t level = bson::coerce_to_integer(operation.subject).value_or(0);
  const std::optional<std::int64_t> slow_ms = operation.arguments.integer("slowms");
  const bson::ValueView rate = operation.arguments.any("sampleRate");
  const bson::ValueView filter = operation.arguments.any("filter");
  operation.arguments.finish();
  if (!rate.is_nullish() && !rate.is_number()) fail(ErrorCode::TypeMismatch, "sampleRate is a number");
  if (rate.is_number() && (bson::to_double(rate) < 0 || bson::to_double(rate) > 1))
    fail(ErrorCode::BadValue, "sampleRate is from 0 to 1");
  if (!filter.is_missing() && !filter.is_document() && !filter.is_identical_to(bson::Value("unset")))
    fail(ErrorCode::BadValue, "the profiler's filter is a document or 'unset'");

  Instance& instance = operation.instance;
  Profiler::Settings settings = instance.profiler.settings_of(operation.database);
  reply.add("was", static_cast<std::int32_t>(settings.level))
      .add("slowms", bson::Value::narrowest(instance.parameters.slow_ms));
  reply.add("sampleRate", instance.profiler.sample_rate.load());
  if (!settings.filter.empty()) reply.add("filter", settings.filter);

  const bool sets_level = level >= 0 && level <= static_cast<int>(Profiler::Level::All);
  if (!filter.is_missing()) {
    CompileScope scope;
    settings.filter = filter.is_document() ? bson::Document::copy_of(filter.as_document()) : bson::Document();
    settings.compiled_filter = Filter::parse(settings.filter, scope);
  }
  if (sets_level) settings.level = static_cast<Profiler::Level>(level);
  if (sets_level && level > 0) {
    instance.engine.write_gate().pass(operation.interrupt);
    ensure_profile_collection(operation.writer(), operation.database);
  }
  if (sets_level || !filter.is_missing()) instance.profiler.set(operation.database, std::move(settings));
  if (slow_ms) instance.parameters.slow_ms = std::clamp<std::int64_t>(*slow_ms, -1, INT32_MAX);
  if (rate.is_number()) instance.profiler.sample_rate = bson::to_double(rate);
}

}  // namespace sheaf::query
