#include "query/service/monitor/contention.h"

#include <algorithm>
#include <vector>

#include "query/access/subject.h"

namespace sheaf::query {
namespace {

void add_counts(const Contention::Counts& counts, bson::Builder& out) {
  out.add("conflicts", counts.conflicts).add("aborts", counts.aborts).add("waits", counts.waits);
  out.add("waitMicros", counts.wait_ns / 1000).add("failedGuards", counts.failed_guards);
}

}  // namespace

Contention::Counts& Contention::Counts::operator+=(const Counts& other) {
  for (const auto count : {&Counts::conflicts, &Counts::aborts, &Counts::waits, &Counts::wait_ns,
                           &Counts::failed_guards, &Counts::serialization_failures, &Counts::retries_succeeded}) {
    this->*count += other.*count;
  }
  return *this;
}

// The Space-Saving algorithm: a newcomer takes the place and the weight of the lightest. So any document with more than
// one in max_documents of all events is in the table, however many others there are.
Contention::HotSpot& Contention::spot_of(std::string_view subject) {
  if (const auto found = spots_.find(subject); found != spots_.end()) return found->second;
  HotSpot added;
  if (spots_.size() == max_documents) {
    const auto lightest = std::ranges::min_element(spots_, {}, [](const auto& entry) { return entry.second.weight; });
    added.weight = lightest->second.weight;
    spots_.erase(lightest);
  }
  return spots_.emplace(subject, added).first->second;
}

void Contention::add(std::string_view subject, const Counts& counts) {
  // Those who race for one key of a unique index each bring a document of their own, so the index is the hot spot.
  bson::Document index;
  if (const bson::DocumentView fields = fields_of(subject); fields.contains("index")) {
    index = bson::Builder().add("ns", fields["ns"]).add("index", fields["index"]).finish();
    subject = index.bytes();
  }
  const std::lock_guard lock(mutex_);
  total_ += counts;
  if (subject.empty()) return;
  HotSpot& spot = spot_of(subject);
  spot.counts += counts;
  spot.weight += counts.events();
}

Contention::Counts Contention::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

void Contention::report(std::size_t limit, bson::Builder& out) const {
  std::unique_lock lock(mutex_);
  const Counts total = total_;
  std::vector<std::pair<std::string, HotSpot>> spots(spots_.begin(), spots_.end());
  lock.unlock();

  add_counts(total, out);
  out.add("serializationFailures", total.serialization_failures).add("retriesSucceeded", total.retries_succeeded);
  std::ranges::stable_sort(spots, std::greater(), [](const auto& entry) { return entry.second.counts.events(); });
  spots.resize(std::min(limit, spots.size()));
  out.open_array("hottest");
  for (const auto& [subject, spot] : spots) {
    add_counts(spot.counts, out.open_document().add_fields(fields_of(subject)));
    out.close();
  }
  out.close();
}

}  // namespace sheaf::query
