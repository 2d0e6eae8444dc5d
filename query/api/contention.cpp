#include "sheaf/client.h"

namespace sheaf {
namespace {

ContentionCounts counts_in(const Document& fields) {
  return {.conflicts = fields["conflicts"].as_int64(),
          .aborts = fields["aborts"].as_int64(),
          .waits = fields["waits"].as_int64(),
          .wait_us = fields["waitMicros"].as_int64(),
          .failed_guards = fields["failedGuards"].as_int64()};
}

}  // namespace

ContentionReport Client::contention(std::int32_t hot_spots) const {
  const Document reply = (*this)["admin"].run_command({{"contention", 1}, {"limit", hot_spots}});
  ContentionReport report{.total = counts_in(reply),
                          .serialization_failures = reply["serializationFailures"].as_int64(),
                          .retries_succeeded = reply["retriesSucceeded"].as_int64(),
                          .expired_transactions = reply["expiredTransactions"].as_int64()};
  for (const Value& entry : reply["hottest"].as_array()) {
    const Document spot = entry.as_document();
    report.hottest.push_back({.collection = std::string(spot["ns"].as_string()),
                              .id = spot["_id"],
                              .index = spot.contains("index") ? std::string(spot["index"].as_string()) : "",
                              .counts = counts_in(spot)});
  }
  return report;
}

}  // namespace sheaf
