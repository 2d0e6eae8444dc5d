// The operator that shows a time series as MongoDB's buckets.

#include "query/access/series/bucket_packer.h"
#include "query/exec/operators.h"

namespace sheaf::query {
namespace {

class PackBucketsOperator final : public Operator {
 public:
  PackBucketsOperator(const node::PackBuckets& packing, OperatorSite& site)
      : Operator(site), options_(packing.collection->options) {}

 private:
  bool fill(RowBatch& batch) override {
    if (first_ == nullptr) first_ = input().next(all_rows);
    if (first_ == nullptr) return false;
    BucketPacker packer(*options_.series, options_.collator.get(), first_->document, first_->meta.record);
    do {
      first_ = input().next(all_rows);
    } while (first_ != nullptr && packer.try_add(first_->document));
    batch.add(packer.finish().shared_bytes(), {});
    return true;
  }

  const CollectionOptions& options_;
  const Row* first_ = nullptr;  // Of the next bucket.
};

}  // namespace

OperatorPtr open_operator(const node::PackBuckets& node, OperatorSite& site) {
  return std::make_unique<PackBucketsOperator>(node, site);
}

}  // namespace sheaf::query
