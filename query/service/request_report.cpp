#include "query/service/request_report.h"

#include "engine/base/clock.h"
#include "query/catalog/collection_state.h"
#include "query/service/contention_log.h"
#include "query/service/operation.h"
#include "query/service/profile_entry.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t invalid_lines_per_second = 100;

CollectionUsage::Access access_of(const Operation& operation) {
  using enum CollectionUsage::Access;
  if (operation.in_transaction) return Transactions;
  if (operation.activity.info.is_write()) return Writes;
  return operation.row->has(Command::Reads) ? Reads : Commands;
}

// A request that waits for data is slow by design, so its time is left out.
void count_use(const Operation& operation, std::int64_t micros) {
  const Activity::RequestInfo& info = operation.activity.info;
  if (const CollectionPtr collection = operation.instance.catalog.recently_used(info.target())) {
    collection->state->usage().count_request(info.kind(), access_of(operation), operation.awaits_data ? 0 : micros);
  }
}

// Of a document, a line has only the _id.
void log_invalid_documents(const Operation& operation) {
  Instance& instance = operation.instance;
  const RequestTrace& trace = operation.trace;
  for (const auto& [collection, id] : trace.invalid) {
    const auto dropped = instance.invalid_log_limit.admit(steady_ms(), invalid_lines_per_second);
    if (!dropped) continue;
    bson::Builder line;
    line.add("namespace", collection).add("failingDocumentId", id).add("failingInRequest", trace.invalid_count);
    if (*dropped > 0) line.add("droppedBefore", *dropped);
    instance.log(log_line(Severity::Warning, "STORAGE", "Document would fail validation", line.finish_view()));
  }
}

}  // namespace

void report_request(const Operation& operation, std::size_t reply_bytes) {
  const std::int64_t micros = (steady_ns() - operation.activity.started_ns) / 1000;
  count_use(operation, micros);
  log_contention(operation);
  log_invalid_documents(operation);
  if (operation.instance.profiler.may_be_on()) profile(operation, micros, reply_bytes);
}

}  // namespace sheaf::query
