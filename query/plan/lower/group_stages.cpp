// $group, and the stages that are kinds of it.
#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"
#include "query/lang/expr/operator.h"
#include "query/lang/match/matcher.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

// The name of the only accumulated field, if that counts documents. Drivers count with such a $group.
std::optional<std::string_view> counted_field(DocumentView fields) {
  if (fields.size() != 2) return std::nullopt;
  for (const bson::Field field : fields) {
    if (field.name == "_id") continue;
    const auto [name, argument] = field.value.as_document().front();
    if (name == "$count" || (name == "$sum" && argument.is_identical_to(Value(1)))) return field.name;
  }
  return std::nullopt;
}

// Like a key that is no document, a key of one field has null in place of a missing value.
class OneFieldKey final : public Expression {
 public:
  OneFieldKey(std::string_view name, ExpressionPtr key)
      : key_(std::move(key)), with_null_(bson::Builder().add(name, bson::null).finish_value()) {}

  Value evaluate(DocumentView root, Environment& environment) const override {
    Value key = key_->evaluate(root, environment);
    return key.as_document().empty() ? with_null_ : key;
  }

  Dependencies dependencies() const override { return key_->dependencies(); }
  std::string_view operator_name() const override { return key_->operator_name(); }
  std::span<const ExpressionPtr> operands() const override { return key_->operands(); }

 private:
  ExpressionPtr key_;
  Value with_null_;
};

ExpressionPtr parse_group_key(DocumentView fields, CompileScope& scope) {
  ValueView key;
  for (const auto [name, value] : fields) {
    if (name != "_id") continue;
    if (!key.is_missing()) fail(ErrorCode::GroupIdRepeated, "$group has two _id fields");
    key = value;
  }
  if (key.is_missing()) fail(ErrorCode::GroupMissingId, "$group needs an _id");
  if (key.is_document() && !key.as_document().front().name.starts_with('$')) {
    for (const auto [name, value] : key.as_document()) {
      if (value.is_number() || value.is_bool()) {
        fail(ErrorCode::GroupIdIsProjection, "the _id of $group is no projection: write \"${}\", or use $literal",
             name);
      }
    }
    if (const bson::Field only = key.as_document().front(); key.as_document().size() == 1) {
      return std::make_shared<OneFieldKey>(only.name, parse_expression(key, scope));
    }
  }
  return parse_expression(key, scope);
}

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
      fail(ErrorCode::BucketNoMatch, "no bucket holds {}, and $bucket has no default", bson::describe(value));
    }
    return Value::borrow(fallback_);
  }

  Dependencies dependencies() const override { return value_->dependencies(); }

 private:
  ExpressionPtr value_;
  std::vector<Value> boundaries_;
  Value fallback_;
};

ExpressionPtr parse_group_by(ValueView given, CompileScope& scope, ErrorCode if_constant) {
  const std::string_view text = given.is_string()     ? given.as_string()
                                : given.is_document() ? given.as_document().front().name
                                                      : "";
  if (!text.starts_with('$')) fail(if_constant, "groupBy must be a path or an operator, which start with $");
  return parse_expression(given, scope);
}

AccumulatedFields parse_output(ValueView given, CompileScope& scope, ErrorCode if_no_document) {
  if (given.is_missing()) {
    return AccumulatedFields::parse(bson::Builder().open_document("count").add("$sum", 1).close().finish(), scope);
  }
  if (!given.is_document()) fail(if_no_document, "the output of buckets must be a document");
  if (given.as_document().contains("_id")) fail(ErrorCode::GroupIdRepeated, "the output of buckets cannot have an _id");
  return AccumulatedFields::parse(given.as_document(), scope);
}

Value constant_from(ValueView given, CompileScope& scope, ErrorCode otherwise) {
  const ExpressionPtr expression = parse_expression(given, scope);
  if (expression->constant() == nullptr) fail(otherwise, "$bucket needs a constant, not {}", bson::describe(given));
  return *expression->constant();
}

std::vector<Value> parse_boundaries(ValueView given, CompileScope& scope) {
  if (!given.is_array()) fail(ErrorCode::BucketBoundariesNotArray, "the boundaries of $bucket must be an array");
  std::vector<Value> boundaries;
  for (const ValueView boundary : given.as_array()) {
    boundaries.push_back(constant_from(boundary, scope, ErrorCode::BucketBoundaryNotConstant));
  }
  if (boundaries.size() < 2) fail(ErrorCode::BucketTooFewBoundaries, "$bucket needs at least two boundaries");
  for (std::size_t at = 1; at < boundaries.size(); ++at) {
    if (bson::rank_of(boundaries[at - 1].type()) != bson::rank_of(boundaries[at].type())) {
      fail(ErrorCode::BucketBoundariesMixedTypes, "the boundaries of $bucket must all be of one type");
    }
    if (bson::compare(boundaries[at - 1], boundaries[at], scope.collator.get()) >= 0) {
      fail(ErrorCode::BucketBoundariesNotAscending, "the boundaries of $bucket must ascend");
    }
  }
  return boundaries;
}

}  // namespace

std::vector<node::KeyPart> key_parts_of(const Expression& key) {
  const auto path_of = [](const Expression& part) { return part.path() != nullptr ? *part.path() : ""; };
  if (key.operator_name() != expr::document_literal_name) return {{.path = path_of(key)}};
  std::vector<node::KeyPart> parts;
  for (std::span<const ExpressionPtr> rest = key.operands(); !rest.empty(); rest = rest.subspan(2)) {
    parts.push_back({.name = std::string(rest[0]->constant()->as_string()), .path = path_of(*rest[1])});
  }
  return parts;
}

namespace stages {

void parse_group(const StageSite& site) {
  const DocumentView specification = site.options(ErrorCode::GroupArgumentNotDocument);
  AccumulatedFields fields = AccumulatedFields::parse(specification, site.scope());
  ExpressionPtr key = parse_group_key(specification, site.scope());
  const Value* id = key->constant();
  if (const auto counted = counted_field(specification); counted && id != nullptr && !id->is_missing()) {
    site.add(node::Count{.fields = bson::Builder().add("_id", *id).finish(), .name = std::string(*counted)});
    return;
  }
  site.add(node::Group{key, key_parts_of(*key), std::move(fields)});
}

void parse_sort_by_count(const StageSite& site) {
  const ValueView key = site.argument;
  if (!key.is_string() && !key.is_document())
    fail(ErrorCode::SortByCountArgumentWrongType, "$sortByCount needs a path or an operator");
  if (!(key.is_string() ? key.as_string() : key.as_document().front().name).starts_with('$')) {
    fail(key.is_string() ? ErrorCode::SortByCountStringNotPath : ErrorCode::SortByCountDocumentNotOperator,
         "$sortByCount needs a path or an operator, which start with $");
  }
  bson::Builder group;
  group.open_document("$group").add("_id", key).open_document("count").add("$sum", 1).close().close();
  site.expand_to(group.finish_view());
  site.expand_to(bson::Builder().open_document("$sort").add("count", -1).close().finish());
}

void parse_bucket(const StageSite& site) {
  CompileScope& scope = site.scope();
  Arguments options(site.options(ErrorCode::BucketArgumentNotDocument), site.name);
  const ValueView group_by = options.any("groupBy");
  const ValueView given_boundaries = options.any("boundaries");
  const ValueView given_default = options.any("default");
  AccumulatedFields fields = parse_output(options.any("output"), scope, ErrorCode::BucketOutputNotDocument);
  options.finish(ErrorCode::BucketUnknownOption);
  if (group_by.is_missing() || given_boundaries.is_missing()) {
    fail(ErrorCode::BucketMissingOption, "$bucket needs groupBy and boundaries");
  }

  ExpressionPtr value = parse_group_by(group_by, scope, ErrorCode::BucketGroupByInvalid);
  std::vector<Value> boundaries = parse_boundaries(given_boundaries, scope);
  Value fallback =
      given_default.is_missing() ? Value() : constant_from(given_default, scope, ErrorCode::BucketDefaultNotConstant);
  const ValueLess less{scope.collator.get()};
  if (!fallback.is_missing() && !less(fallback, boundaries.front()) && less(fallback, boundaries.back())) {
    fail(ErrorCode::BucketDefaultInsideBoundaries, "the default of $bucket must lie outside its boundaries");
  }
  site.add(node::Group{.key = std::make_shared<BucketKey>(std::move(value), std::move(boundaries), std::move(fallback)),
                       .fields = std::move(fields)});
  site.expand_to(bson::Builder().open_document("$sort").add("_id", 1).close().finish());
}

void parse_bucket_auto(const StageSite& site) {
  Arguments options(site.options(ErrorCode::BucketAutoArgumentNotDocument), site.name);
  const ValueView group_by = options.any("groupBy");
  const ValueView given_count = options.any("buckets");
  const ValueView granularity = options.any("granularity");
  ValueView output = options.any("output");
  options.finish(ErrorCode::BucketAutoUnknownOption);
  if (group_by.is_missing() || given_count.is_missing()) {
    fail(ErrorCode::BucketAutoMissingOption, "$bucketAuto needs groupBy and buckets");
  }
  if (!given_count.is_number()) fail(ErrorCode::BucketAutoCountNotNumber, "'buckets' must be a number");
  const std::int64_t count = bson::exact_integer(given_count).value_or(INT64_MAX);
  if (!std::in_range<std::int32_t>(count))
    fail(ErrorCode::BucketAutoCountNotInt32, "'buckets' must be a 32-bit integer");
  if (count <= 0) fail(ErrorCode::BucketAutoCountNotPositive, "'buckets' must be positive");
  if (!granularity.is_missing() && !granularity.is_string())
    fail(ErrorCode::GranularityNotString, "a granularity is a string");
  if (output.is_document() && output.as_document().empty()) output = {};

  node::BucketAuto buckets{.value = parse_group_by(group_by, site.scope(), ErrorCode::BucketAutoGroupByInvalid),
                           .fields = parse_output(output, site.scope(), ErrorCode::BucketAutoOutputNotDocument),
                           .count = count};
  if (granularity.is_string()) buckets.granularity.emplace(granularity.as_string());
  site.add(std::move(buckets));
}

}  // namespace stages

}  // namespace sheaf::query
