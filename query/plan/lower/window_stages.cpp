// $setWindowFields, and the stages that fill gaps: $fill and $densify.
#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/common/key_tuples.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

// The outputs are written as $addFields would write them.
void compile_amendment(DocumentView outputs, CompileScope& scope, node::Window& windows) {
  const StageSite::LocalVariables results(scope);
  windows.first_slot = scope.variables.size();
  bson::Builder fields;
  for (const bson::Field output : outputs) {
    const std::string variable = fmt::format("output{}", scope.variables.size());
    scope.declare(variable);
    fields.add(checked_path(output.name), "$$" + variable);
  }
  try {
    windows.amendment = parse_reshaping_stage({"$addFields", fields.finish_view().as_value()}, scope);
  } catch (const Error& collision) {
    fail(ErrorCode::WindowOutputPathCollision, "the outputs of $setWindowFields conflict: {}", collision.what());
  }
}

// The partition of $fill, as $setWindowFields takes it.
Value read_partition(Arguments& options) {
  const ValueView expression = options.any("partitionBy");
  const std::optional<bson::ArrayView> fields = options.array("partitionByFields");
  if (!expression.is_nullish() && !expression.is_string() && !expression.is_document()) {
    fail(ErrorCode::TypeMismatch, "the partitionBy of $fill is a string or a document");
  }
  if (!fields) return Value::borrow(expression);
  if (!expression.is_nullish())
    fail(ErrorCode::FillPartitionGivenTwice, "$fill takes partitionBy or partitionByFields, not both");
  bson::Builder partition;
  for (std::size_t count = 0; const ValueView field : *fields) {
    if (!field.is_string()) fail(ErrorCode::TypeMismatch, "partitionByFields holds the names of fields");
    partition.add(fmt::format("field{}", count++), "$" + checked_path(field.as_string()));
  }
  return partition.finish_value();
}

// The order in which a window needs its input, if a plain sort can give it. An index may then do the work.
std::optional<SortPattern> input_order(const node::Window& windows) {
  if (!windows.partition) return windows.order;
  const std::string* partition = windows.partition->path();
  const std::vector<std::string>& sorted = windows.order.paths();
  const auto overlaps = [&](const std::string& path) { return paths_overlap(path, *partition); };
  if (partition == nullptr || partition->empty() || has_array_position(*partition) || sorted.size() == max_key_fields ||
      std::ranges::any_of(sorted, overlaps))
    return std::nullopt;
  SortPattern order;
  order.add(*partition, false);
  for (std::size_t field = 0; field < sorted.size(); ++field)
    order.add(sorted[field], windows.order.is_descending(field));
  return order;
}

void parse_given_bounds(bson::ArrayView bounds, node::Densify& density) {
  if (bounds.size() != 2) fail(ErrorCode::DensifyBoundsWrongLength, "$densify needs exactly two bounds");
  const Value& lower = density.lower = Value::copy_of(bounds[0]);
  const Value& upper = density.upper = Value::copy_of(bounds[1]);
  if (bson::compare(lower, upper) > 0) fail(ErrorCode::DensifyBoundsReversed, "the bounds of $densify must ascend");
  if (lower.is_number()) {
    if (density.unit) fail(ErrorCode::DensifyNumberBoundsWithUnit, "bounds that are numbers take no unit");
    if (!upper.is_number())
      fail(ErrorCode::DensifyUpperBoundNotNumber, "the bounds of $densify are two numbers or two dates");
    if (lower.type() != upper.type() || lower.type() != density.step.type()) {
      fail(ErrorCode::DensifyStepTypeMismatch, "the bounds and the step of $densify must be of one type");
    }
  } else if (lower.type() != bson::Type::Date || upper.type() != bson::Type::Date) {
    fail(lower.type() == bson::Type::Date ? ErrorCode::DensifyUpperBoundNotDate : ErrorCode::DensifyLowerBoundWrongType,
         "the bounds of $densify are two numbers or two dates");
  } else if (!density.unit) {
    fail(ErrorCode::DensifyDateBoundsWithoutUnit, "bounds that are dates need a unit");
  }
}

void parse_range(DocumentView range, node::Densify& density) {
  Arguments options(range, "the range of $densify");
  density.step = Value::copy_of(options.required("step"));
  const ValueView bounds = options.required("bounds");
  if (const auto unit = options.string("unit")) density.unit = parse_time_unit(*unit);
  options.finish();
  if (!density.step.is_number()) fail(ErrorCode::TypeMismatch, "the step of $densify must be a number");
  if (bson::compare(density.step, Value(0)) <= 0)
    fail(ErrorCode::DensifyStepNotPositive, "the step of $densify must be positive");
  if (density.unit && !bson::exact_integer(density.step))
    fail(ErrorCode::DensifyStepNotInteger, "a step in a unit must be whole");

  if (bounds.is_array()) return parse_given_bounds(bounds.as_array(), density);
  const std::string_view span = bounds.is_string() ? bounds.as_string() : "";
  if (span != "full" && span != "partition") {
    fail(bounds.is_string() ? ErrorCode::DensifyUnknownBounds : ErrorCode::DensifyBoundsWrongType,
         "bounds are \"full\", \"partition\" or an array of two");
  }
  density.span = span == "full" ? node::Densify::Span::Full : node::Densify::Span::Partition;
}

}  // namespace

namespace stages {

void parse_set_window_fields(const StageSite& site) {
  CompileScope& scope = site.scope();
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const ValueView partition = options.any("partitionBy");
  const DocumentView sort = options.document_or_empty("sortBy");
  const DocumentView outputs = options.required("output", &Arguments::document);
  options.finish();

  node::Window windows{.order = SortPattern::parse(sort)};
  scope.want_for(windows.order);
  if (!partition.is_missing()) windows.partition = parse_expression(partition, scope);
  if (const Value* constant = windows.partition ? windows.partition->constant() : nullptr) {
    if (constant->is_array()) fail(ErrorCode::TypeMismatch, "partitionBy cannot be an array");
    windows.partition = nullptr;
  }
  for (const bson::Field output : outputs) {
    windows.functions.push_back(window::parse_function(output.value, windows.order, scope, windows.dependencies));
  }
  compile_amendment(outputs, scope, windows);
  windows.dependencies.add({.paths = windows.order.paths()});
  if (windows.partition) {
    windows.dependencies.add(windows.partition->dependencies());
    windows.partition_parts = key_parts_of(*windows.partition);
  }
  const std::optional<SortPattern> order = input_order(windows);
  windows.is_input_sorted = order.has_value();
  if (order && !order->empty()) site.expand_to(bson::Builder().add("$sort", order->to_bson()).finish());
  site.add(std::move(windows));
}

void parse_fill(const StageSite& site) {
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const Value partition = read_partition(options);
  const DocumentView sort = options.document_or_empty("sortBy");
  const DocumentView outputs = options.required("output", &Arguments::document);
  options.finish();

  if (outputs.empty()) fail(ErrorCode::FillOutputEmpty, "$fill needs at least one output");
  bson::Builder by_method;
  bson::Builder by_value;
  for (const auto [path, rule] : outputs) {
    if (!rule.is_document()) fail(ErrorCode::FillOutputNotDocument, "each output of $fill is a document");
    Arguments choice(rule.as_document(), "an output of $fill");
    const std::optional<std::string_view> method = choice.string("method");
    const ValueView value = choice.any("value");
    choice.finish();
    if (!method && value.is_missing()) continue;
    if (method && !value.is_missing())
      fail(ErrorCode::FillMethodWithValue, "an output of $fill has a method or a value, not both");
    const std::string field = fmt::format("${}", path);
    if (!method) {
      by_value.open_document(path).open_array("$ifNull").push(field).push(value).close().close();
    } else if (*method == "locf" || *method == "linear") {
      by_method.open_document(path).add(*method == "locf" ? "$locf" : "$linearFill", field).close();
    } else {
      fail(ErrorCode::FillUnknownMethod, "the method of $fill is locf or linear, not '{}'", *method);
    }
  }
  if (const DocumentView functions = by_method.finish_view(); !functions.empty()) {
    bson::Builder stage;
    stage.open_document("$setWindowFields").add("partitionBy", partition).add("sortBy", sort).add("output", functions);
    site.expand_to(stage.close().finish_view());
  }
  site.expand_to(bson::Builder().add("$addFields", by_value.finish_view()).finish());
}

void parse_densify(const StageSite& site) {
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  node::Densify density{.path = checked_path(options.required("field", &Arguments::string))};
  const DocumentView range = options.required("range", &Arguments::document);
  for (const ValueView field : options.array("partitionByFields").value_or(bson::ArrayView())) {
    if (!field.is_string()) fail(ErrorCode::TypeMismatch, "partitionByFields holds the names of fields");
    const std::string& path = density.partition_paths.emplace_back(checked_path(field.as_string()));
    if (starts_with_path(path, density.path) || starts_with_path(density.path, path)) {
      fail(starts_with_path(path, density.path) ? ErrorCode::DensifyPartitionInsideField
                                                : ErrorCode::DensifyFieldInsidePartition,
           "$densify cannot partition by the field that it fills");
    }
  }
  options.finish();
  parse_range(range, density);
  if (density.span == node::Densify::Span::Partition && density.partition_paths.empty()) {
    fail(ErrorCode::DensifyMissingPartitionFields, "the bounds \"partition\" need partitionByFields");
  }

  // The full span is only known from the least value of all, so that has to come first.
  bson::Builder sort;
  sort.open_document("$sort");
  for (const std::string& path : density.partition_paths) {
    if (density.span != node::Densify::Span::Full) sort.add(path, 1);
  }
  site.expand_to(sort.add(density.path, 1).close().finish_view());
  site.add(std::move(density));
}

}  // namespace stages

}  // namespace sheaf::query
