#include "query/exec/sort/sort.h"

#include <random>

#include "engine/base/random.h"
#include "engine/bson/builder.h"
#include "query/exec/operators.h"
#include "query/exec/sort/sorter.h"

namespace sheaf::query {
namespace {

class SortOperator final : public Operator {
 public:
  SortOperator(OperatorSite& site, SortKeyFunction key_of, std::optional<std::size_t> limit,
               const Projection* narrowing)
      : Operator(site), key_of_(std::move(key_of)), narrowing_(narrowing), sorter_(context(), limit) {}

 private:
  bool fill(RowBatch& batch) override {
    if (input().load(all_rows)) {
      while (input().has_row()) add(input().take());
      return true;
    }
    return give_sorted(batch);
  }

  [[gnu::noinline]] bool give_sorted(RowBatch& batch) {
    input().release();
    if (statistics() != nullptr) statistics()->has_spilled = sorter_.has_spilled();
    while (!batch.is_full()) {
      const std::optional<Sorter::Pair> pair = sorter_.next();
      if (!pair) return false;
      const bson::DocumentView document(pair->value.data());
      const std::string_view meta = pair->value.substr(document.bytes().size());
      const bson::DocumentView metadata(meta.data() + sizeof(RecordId));
      batch.add(document,
                {load<RecordId>(meta.data()), meta.substr(sizeof(RecordId) + metadata.bytes().size()), metadata});
    }
    return true;
  }

  // The sorter's value is the document, and then its RowMeta.
  [[gnu::noinline]] void add(const Row& given) {
    Row row = given;
    if (narrowing_ != nullptr) {
      narrowed_.reset();
      narrowing_->apply(row.document, environment(), narrowed_);
      row.document = narrowed_.finish_view();
    }
    key_.clear();
    key_of_(row, key_);
    if (!sorter_.may_keep(key_)) return;
    value_ = row.document.bytes();
    append_little_endian(value_, row.meta.record);
    sorter_.add(key_, value_.append(row.meta.metadata.bytes()).append(row.meta.key));
  }

  SortKeyFunction key_of_;
  const Projection* narrowing_;
  Sorter sorter_;
  bson::Builder narrowed_;
  std::string key_;
  std::string value_;
};

}  // namespace

OperatorPtr open_sort(OperatorSite& site, SortKeyFunction key_of, std::optional<std::size_t> limit,
                      const Projection* narrowing) {
  return std::make_unique<SortOperator>(site, std::move(key_of), limit, narrowing);
}

OperatorPtr open_operator(const node::Sort& node, OperatorSite& site) {
  const auto key_of = [&node, collator = site.execution.context.collator()](const Row& row, std::string& key) {
    node.order.append_key(row.document, collator, key, row.meta.metadata);
    if (node.breaks_ties_by_id) append_big_endian(key, row.meta.record);
  };
  return open_sort(site, key_of, node.limit, node.narrowing.get());
}

// The first rows in a random order: the sort keeps no more than those.
OperatorPtr open_operator(const node::Sample& node, OperatorSite& site) {
  const auto random_key = [generator = std::mt19937_64(random_bits())](const Row& /*row*/, std::string& key) mutable {
    append_big_endian(key, generator());
  };
  return open_sort(site, random_key, node.count);
}

}  // namespace sheaf::query
