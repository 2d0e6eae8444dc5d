#include <cmath>

#include "engine/bson/order.h"
#include "engine/bson/sort_key.h"
#include "query/exec/operators.h"
#include "query/exec/sort/sorter.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

// Sorts the inputs by their values, and cuts that order into buckets of about the same size. A key ends with the
// position of its input, by which each bucket is sorted back: $first and $push follow the order of the input.
class BucketAutoOperator final : public Operator {
 public:
  BucketAutoOperator(const node::BucketAuto& buckets, OperatorSite& site)
      : Operator(site), buckets_(buckets), sorter_(context()) {}

 private:
  bool fill(RowBatch& batch) override {
    if (input().is_open()) sort_input();
    return fill_with(batch, [&] { return next_document(); });
  }

  // Its large frame stays out of fill(), which is on the stack while all the earlier stages run.
  [[gnu::noinline]] std::optional<DocumentView> next_document() {
    if (!record_) return std::nullopt;
    const std::optional<Granularity>& granularity = buckets_.granularity;
    const Value min = !previous_max_.is_missing() ? previous_max_
                      : granularity               ? granularity->round_down(value())
                                                  : Value::copy_of(value());
    Sorter members(context());
    const bool is_last = ++returned_ == buckets_.count;
    Value max;
    for (std::int64_t taken = 0; record_ && (is_last || taken < bucket_size_); ++taken) max = take(members);

    if (granularity) {
      max = granularity->round_up(max);
      while (record_ && compare(value(), max) < 0) take(members);
      // Zero rounds to itself, and a bucket's maximum lies outside it.
      while (record_ && !max.is_truthy() && !value().is_truthy()) take(members);
      if (record_ && !max.is_truthy()) max = granularity->round_down(value());
    } else {
      while (record_ && compare(value(), max) == 0) take(members);
      if (record_) max = Value::copy_of(value());
    }
    previous_max_ = max;

    AccumulatedFields::States states = buckets_.fields.start({}, context().environment);
    while (const auto member = members.next()) {
      AccumulatedFields::accumulate_record(DocumentView(member->value.data()), states);
    }
    return buckets_.fields.finish(bson::Builder().add("min", min).add("max", max).finish_value(), states, output_);
  }

  void sort_input() {
    std::uint64_t count = 0;
    for (; const Row* row = input().next(all_rows); ++count) {
      const MetadataInUse metadata(environment(), row->meta.metadata);
      Value value = buckets_.value->evaluate(row->document, context().environment);
      if (value.is_missing()) value = Value::null();
      if (buckets_.granularity) Granularity::check(value);
      std::string key = bson::sort_key(value, context().collator());
      append_big_endian(key, count);
      sorter_.add(key, buckets_.fields.record_inputs(value, row->document, context().environment, output_).bytes());
    }
    input().release();
    bucket_size_ =
        std::max<std::int64_t>(std::llround(static_cast<double>(count) / static_cast<double>(buckets_.count)), 1);
    record_ = sorter_.next();
  }

  ValueView value() const { return AccumulatedFields::key_in(DocumentView(record_->value.data())); }
  int compare(ValueView left, ValueView right) const { return bson::compare(left, right, context().collator()); }

  // Returns the value of the record that it took.
  Value take(Sorter& members) {
    Value taken = Value::copy_of(value());
    members.add(record_->key.substr(record_->key.size() - sizeof(std::uint64_t)), record_->value);
    record_ = sorter_.next();
    return taken;
  }

  const node::BucketAuto& buckets_;
  Sorter sorter_;
  std::optional<Sorter::Pair> record_;  // The first that no bucket has taken.
  std::int64_t bucket_size_ = 1;
  std::int64_t returned_ = 0;
  Value previous_max_;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::BucketAuto& node, OperatorSite& site) {
  return std::make_unique<BucketAutoOperator>(node, site);
}

}  // namespace sheaf::query
