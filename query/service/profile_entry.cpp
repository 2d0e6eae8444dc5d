#include "query/service/profile_entry.h"

#include <absl/strings/str_join.h>

#include <cmath>
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/random.h"
#include "query/catalog/system_collections.h"
#include "query/exec/modify/definitions.h"
#include "query/exec/modify/record_writer.h"
#include "query/service/auth/peer.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t default_profile_bytes = 1 << 20;
constexpr std::int64_t longest_profile_wait_ms = 100;

CollectionPtr open_profile(const WriteContext& context, txn::Transaction& transaction, std::string_view database) {
  const Namespace name(database, profile_collection);
  CollectionPtr collection = context.catalog.for_write(transaction, name, context.interrupt);
  if (!collection)
    return create_collection(context.catalog, transaction, name, {.cap = {{.bytes = default_profile_bytes}}});
  if (!collection->options.cap)
    fail(ErrorCode::NamespaceExists, "{} already exists, and is not capped", name.full_name());
  return collection;
}

// An update or a delete of one statement is shown as that statement, as MongoDB shows each.
bson::DocumentView shown_command(const Operation& operation) {
  const Activity::RequestInfo& info = operation.activity.info;
  const bool has_statements = info.kind() == Activity::Kind::Update || info.kind() == Activity::Kind::Delete;
  if (!has_statements || operation.failure || operation.activity.statements != 1) return info.command;
  if (!operation.sequences.empty()) return operation.sequences[0].documents[0];
  return info.command[info.kind() == Activity::Kind::Update ? "updates" : "deletes"].as_array()[0].as_document();
}

bson::Document make_entry(const Operation& operation, std::int64_t micros, std::size_t reply_bytes) {
  const Activity::RequestInfo& info = operation.activity.info;
  const RequestTrace& trace = operation.trace;
  bson::Builder entry;
  const auto add_count = [&](std::string_view name, std::optional<std::int64_t> count) {
    if (count) entry.add(name, bson::Value::narrowest(*count));
  };
  entry.add("op", info.kind_name()).add("ns", info.target()).add("command", abridge_command(shown_command(operation)));
  add_count("keysExamined", trace.examined.keys);
  add_count("docsExamined", trace.examined.documents());
  add_count("nreturned", trace.returned);
  add_count("ninserted", trace.inserted);
  add_count("nMatched", trace.matched);
  add_count("nModified", trace.modified);
  add_count("nUpserted", trace.upserted);
  add_count("ndeleted", trace.deleted);
  if (const std::int64_t conflicts = operation.activity.contention_stats.counts.conflicts; conflicts > 0)
    add_count("writeConflicts", conflicts);
  if (operation.failure)
    entry.add("ok", 0.0)
        .add("errName", code_name(*operation.failure))
        .add("errCode", static_cast<std::int32_t>(*operation.failure));
  add_count("responseLength", static_cast<std::int64_t>(reply_bytes));
  add_count("millis", micros / 1000);
  if (!trace.plans.empty()) entry.add("planSummary", absl::StrJoin(trace.plans, ", "));
  entry.add("ts", bson::Value(bson::Date{wall_ms()})).add("client", info.client.substr(0, info.client.rfind(':')));
  if (!info.application.empty()) entry.add("appName", info.application);
  const User* user = operation.peer != nullptr ? operation.peer->user() : nullptr;
  return entry.add("user", user != nullptr ? fmt::format("{}@{}", user->name, user->database) : "").finish();
}

bool is_slow_and_sampled(const Instance& instance, std::int64_t micros) {
  return micros / 1000 >= instance.parameters.slow_ms &&
         std::ldexp(static_cast<double>(random_bits() >> 11), -53) < instance.profiler.sample_rate;
}

}  // namespace

void ensure_profile_collection(const WriteContext& context, std::string_view database) {
  context.run([&](txn::Transaction& transaction) { open_profile(context, transaction, database); });
}

void profile(const Operation& operation, std::int64_t micros, std::size_t reply_bytes) try {
  Instance& instance = operation.instance;
  const Profiler::Settings settings = instance.profiler.settings_of(operation.database);
  if (settings.level == Profiler::Level::Off || operation.name == "profile" || operation.name == "dropDatabase" ||
      instance.engine.write_gate().is_closed())
    return;
  const bool selects = settings.level == Profiler::Level::Slow;
  if (selects && settings.filter.empty() && (operation.awaits_data || !is_slow_and_sampled(instance, micros))) return;

  Interrupt interrupt(&instance.shutdown);
  interrupt.set_time_limit(longest_profile_wait_ms);
  const bson::Document entry = make_entry(operation, micros, reply_bytes);
  Environment environment{.interrupt = &interrupt};
  if (selects && !settings.compiled_filter.matches(entry, environment)) return;
  const WriteContext context{.catalog = instance.catalog, .interrupt = interrupt};
  context.run([&](txn::Transaction& transaction) {
    const CollectionPtr collection = open_profile(context, transaction, operation.database);
    RecordWriter writer(context, transaction, *collection);
    writer.insert(writer.prepare(entry));
  });
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the request itself has been done.
}

}  // namespace sheaf::query
