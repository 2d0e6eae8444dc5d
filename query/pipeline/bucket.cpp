#include <algorithm>
#include <cmath>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/exec/sort/sorter.h"
#include "query/lang/expr/granularity.h"
#include "query/lang/match/matcher.h"
#include "query/pipeline/group.h"
#include "query/pipeline/stages.h"

// $bucket and $bucketAuto.
namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

// The lower boundary of a document's bucket.
class BucketKey final : public Expression {
 public:
  BucketKey(ExpressionPtr value, std::vector<Value> boundaries, Value fallback)
      : value_(std::move(value)), boundaries_(std::move(boundaries)), fallback_(std::move(fallback)) {}

  Value evaluate(DocumentView root, Environment& environment) const override {
    const Value value = value_->evaluate(root, environment);
    const auto above = std::upper_bound(boundaries_.begin(), boundaries_.end(), value, ValueLess{environment.collator});
    if (above != boundaries_.begin() && above != boundaries_.end()) return Value::borrow(above[-1]);
    if (fallback_.is_missing()) {
      fail(ErrorCode{7158303}, "no bucket holds {}, and $bucket has no default", bson::describe(value));
    }
    return Value::borrow(fallback_);
  }

 private:
  ExpressionPtr value_;
  std::vector<Value> boundaries_;
  Value fallback_;
};

struct AutoBuckets {
  ExpressionPtr value;
  AccumulatedFields fields;
  std::int64_t count;
  std::optional<Granularity> granularity;
};

// Sorts the inputs by their values, and cuts that order into buckets of about the same size. A key ends with the
// position of its input, by which each bucket is sorted back: $first and $push follow the order of the input.
class BucketAutoStage final : public Stage {
 public:
  BucketAutoStage(const AutoBuckets& buckets, Run& run, StagePtr input)
      : buckets_(buckets), context_(run.context), input_(std::move(input)), sorter_(context_) {}

  Output next() override {
    if (input_) sort_input();
    if (!record_) return std::nullopt;
    const std::optional<Granularity>& granularity = buckets_.granularity;
    const Value min = !previous_max_.is_missing() ? previous_max_
                      : granularity               ? granularity->round_down(value())
                                                  : Value::copy_of(value());
    Sorter members(context_);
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

    AccumulatedFields::States states = buckets_.fields.start({}, context_.environment);
    while (const auto member = members.next()) {
      AccumulatedFields::accumulate_record(DocumentView(member->value.data()), states);
    }
    return buckets_.fields.finish(bson::Builder().add("min", min).add("max", max).finish_value(), states, output_);
  }

 private:
  void sort_input() {
    std::uint64_t count = 0;
    for (const StagePtr input = std::move(input_); const Output document = input->next(); ++count) {
      Value value = buckets_.value->evaluate(*document, context_.environment);
      if (value.is_missing()) value = Value::null();
      if (buckets_.granularity) Granularity::check(value);
      std::string key = bson::sort_key(value, context_.collator());
      append_big_endian(key, count);
      sorter_.add(key, buckets_.fields.record_inputs(value, *document, context_.environment, output_).bytes());
    }
    bucket_size_ =
        std::max<std::int64_t>(std::llround(static_cast<double>(count) / static_cast<double>(buckets_.count)), 1);
    record_ = sorter_.next();
  }

  ValueView value() const { return AccumulatedFields::key_in(DocumentView(record_->value.data())); }
  int compare(ValueView left, ValueView right) const { return bson::compare(left, right, context_.collator()); }

  // Returns the value of the record that it took.
  Value take(Sorter& members) {
    Value taken = Value::copy_of(value());
    members.add(record_->key.substr(record_->key.size() - sizeof(std::uint64_t)), record_->value);
    record_ = sorter_.next();
    return taken;
  }

  const AutoBuckets& buckets_;
  Context& context_;
  StagePtr input_;  // Null once it has been read.
  Sorter sorter_;
  std::optional<Sorter::Pair> record_;  // The first that no bucket has taken.
  std::int64_t bucket_size_ = 1;
  std::int64_t returned_ = 0;
  Value previous_max_;
  bson::Builder output_;
};

ExpressionPtr parse_group_by(ValueView given, Scope& scope, ErrorCode if_constant) {
  const std::string_view text = given.is_string()     ? given.as_string()
                                : given.is_document() ? given.as_document().front().name
                                                      : "";
  if (!text.starts_with('$')) fail(if_constant, "groupBy must be a path or an operator, which start with $");
  return parse_expression(given, scope);
}

AccumulatedFields parse_output(ValueView given, Scope& scope, ErrorCode if_no_document) {
  if (given.is_missing()) {
    return AccumulatedFields::parse(bson::Builder().open_document("count").add("$sum", 1).close().finish(), scope);
  }
  if (!given.is_document()) fail(if_no_document, "the output of buckets must be a document");
  if (given.as_document().contains("_id")) fail(ErrorCode{15948}, "the output of buckets cannot have an _id");
  return AccumulatedFields::parse(given.as_document(), scope);
}

Value constant_from(ValueView given, Scope& scope, ErrorCode otherwise) {
  const ExpressionPtr expression = parse_expression(given, scope);
  if (expression->constant() == nullptr) fail(otherwise, "$bucket needs a constant, not {}", bson::describe(given));
  return *expression->constant();
}

std::vector<Value> parse_boundaries(ValueView given, Scope& scope) {
  if (!given.is_array()) fail(ErrorCode{40200}, "the boundaries of $bucket must be an array");
  std::vector<Value> boundaries;
  for (const ValueView boundary : given.as_array()) {
    boundaries.push_back(constant_from(boundary, scope, ErrorCode{40191}));
  }
  if (boundaries.size() < 2) fail(ErrorCode{40192}, "$bucket needs at least two boundaries");
  for (std::size_t at = 1; at < boundaries.size(); ++at) {
    if (bson::rank_of(boundaries[at - 1].type()) != bson::rank_of(boundaries[at].type())) {
      fail(ErrorCode{40193}, "the boundaries of $bucket must all be of one type");
    }
    if (bson::compare(boundaries[at - 1], boundaries[at], scope.collator.get()) >= 0) {
      fail(ErrorCode{40194}, "the boundaries of $bucket must ascend");
    }
  }
  return boundaries;
}

}  // namespace

namespace stages {

void parse_bucket(const StageSite& site) {
  Scope& scope = site.scope();
  Arguments options(site.options(ErrorCode{40201}), site.name);
  const ValueView group_by = options.any("groupBy");
  const ValueView given_boundaries = options.any("boundaries");
  const ValueView given_default = options.any("default");
  AccumulatedFields fields = parse_output(options.any("output"), scope, ErrorCode{40196});
  options.finish(ErrorCode{40197});
  if (group_by.is_missing() || given_boundaries.is_missing()) {
    fail(ErrorCode{40198}, "$bucket needs groupBy and boundaries");
  }

  ExpressionPtr value = parse_group_by(group_by, scope, ErrorCode{40202});
  std::vector<Value> boundaries = parse_boundaries(given_boundaries, scope);
  Value fallback = given_default.is_missing() ? Value() : constant_from(given_default, scope, ErrorCode{40195});
  const ValueLess less{scope.collator.get()};
  if (!fallback.is_missing() && !less(fallback, boundaries.front()) && less(fallback, boundaries.back())) {
    fail(ErrorCode{40199}, "the default of $bucket must lie outside its boundaries");
  }
  add_group(site, std::make_shared<BucketKey>(std::move(value), std::move(boundaries), std::move(fallback)),
            std::move(fields));
  site.expand_to(bson::Builder().open_document("$sort").add("_id", 1).close().finish());
}

void parse_bucket_auto(const StageSite& site) {
  Arguments options(site.options(ErrorCode{40240}), site.name);
  const ValueView group_by = options.any("groupBy");
  const ValueView given_count = options.any("buckets");
  const ValueView granularity = options.any("granularity");
  ValueView output = options.any("output");
  options.finish(ErrorCode{40245});
  if (group_by.is_missing() || given_count.is_missing()) {
    fail(ErrorCode{40246}, "$bucketAuto needs groupBy and buckets");
  }
  if (!given_count.is_number()) fail(ErrorCode{40241}, "'buckets' must be a number");
  const std::int64_t count = bson::exact_integer(given_count).value_or(INT64_MAX);
  if (!std::in_range<std::int32_t>(count)) fail(ErrorCode{40242}, "'buckets' must be a 32-bit integer");
  if (count <= 0) fail(ErrorCode{40243}, "'buckets' must be positive");
  if (!granularity.is_missing() && !granularity.is_string()) fail(ErrorCode{40261}, "a granularity is a string");
  if (output.is_document() && output.as_document().empty()) output = {};

  AutoBuckets buckets{.value = parse_group_by(group_by, site.scope(), ErrorCode{40239}),
                      .fields = parse_output(output, site.scope(), ErrorCode{40244}),
                      .count = count};
  if (granularity.is_string()) buckets.granularity.emplace(granularity.as_string());
  site.add_stage<BucketAutoStage>(std::move(buckets), {.fields = FieldUse::only()});
}

}  // namespace stages
}  // namespace sheaf::query
