// The operator of $near and $geoNear.

#include <absl/container/flat_hash_set.h>
#include <queue>

#include "query/access/geo/geo_index.h"
#include "query/access/geo/nearest_entries.h"
#include "query/access/record_store.h"
#include "query/exec/operators.h"
#include "query/lang/match/search_operators.h"

namespace sheaf::query {
namespace {

// An entry gives only the least distance that its document can have. A document that proves to be farther than the next
// entry waits for its turn, and is then read again.
class NearestScanOperator final : public Operator {
 public:
  NearestScanOperator(const node::NearestScan& scan, OperatorSite& site)
      : Operator(site),
        scan_(scan),
        proximity_(scan.near->proximity(environment())),
        entries_(scan.path, *GeoIndex::field_at(scan.path.index->spec(), scan.near->path), proximity_,
                 context().transaction),
        may_repeat_(std::ranges::any_of(scan.path.fields, &KeyField::array_parts) ||
                    context().transaction.is_multi_statement()) {}

 private:
  using Waiting = std::pair<double, RecordId>;

  bool fill(RowBatch& batch) override {
    for (std::size_t steps = context().settings.batch_rows; steps > 0 && !batch.is_full(); --steps) {
      if (!waiting_.empty() && (entries_.empty() || waiting_.top().first <= entries_.least_distance())) {
        const RecordId record = waiting_.top().second;
        waiting_.pop();
        measure(record, true, batch);
      } else if (entries_.empty()) {
        return false;
      } else if (const auto found = entries_.step(context().examined.keys, context().interrupt())) {
        if (!may_repeat_ || seen_.insert(found->record).second) measure(found->record, false, batch);
      }
    }
    return true;
  }

  // Between two batches a transaction may change or delete a document that has been queued.
  void measure(RecordId record, bool has_waited, RowBatch& batch) {
    context().interrupt().poll();
    ++context().examined.fetched;
    const SharedSlice stored = RecordStore(context().transaction, *scan_.collection).fetch_in_bulk(record);
    if (!stored) return;
    const bson::DocumentView document(stored.bytes.data());
    const std::optional<geo::Proximity::Nearest> nearest = proximity_.nearest_in(document, scan_.near->path);
    if (!nearest) return;
    const bool is_next = (entries_.empty() || nearest->distance <= entries_.least_distance()) &&
                         (waiting_.empty() || nearest->distance <= waiting_.top().first);
    if (!is_next && !has_waited) {
      waiting_.emplace(nearest->distance, record);
      return;
    }

    metadata_.reset();
    metadata_.add(path_of(Metadata::GeoNearDistance), nearest->distance);
    if (context().scope.wanted_metadata.has(Metadata::GeoNearPoint))
      metadata_.add(path_of(Metadata::GeoNearPoint), nearest->location);
    const MetadataInUse in_use(environment(), metadata_.finish_view());
    if (matches_all(scan_.filter, document, environment()))
      batch.add(stored.bytes, stored.owner, {.record = record, .metadata = environment().metadata});
  }

  const node::NearestScan& scan_;
  const geo::Proximity proximity_;
  NearestEntries entries_;
  const bool may_repeat_;
  absl::flat_hash_set<RecordId> seen_;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
  bson::Builder metadata_;
};

}  // namespace

OperatorPtr open_operator(const node::NearestScan& node, OperatorSite& site) {
  return std::make_unique<NearestScanOperator>(node, site);
}

}  // namespace sheaf::query
