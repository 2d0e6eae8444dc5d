#include "query/lang/window/functions.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query::window {
namespace {

using bson::Decimal;
using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr ErrorCode malformed = ErrorCode::FailedToParse;

// One use of a window function, as it is written.
struct FunctionUse {
  DocumentView options() const {
    if (!argument.is_document()) fail(malformed, "{} needs a document, not {}", name, bson::describe(argument));
    return argument.as_document();
  }

  void refuse_window(ErrorCode code = malformed) const {
    if (!window.is_missing()) fail(code, "{} takes no window", name);
  }

  // Returns the only field of sortBy, in the form of an expression. Throws `otherwise` unless there is exactly one.
  Value sort_field(ErrorCode otherwise) const {
    if (sort.paths().size() != 1) fail(otherwise, "{} needs a sortBy of exactly one field", name);
    if (sort.reads_metadata()) return bson::Builder().add("$meta", sort.paths()[0].substr(1)).finish_value();
    return Value("$" + sort.paths()[0]);
  }

  ExpressionPtr compile(ValueView specification) const {
    ExpressionPtr expression = parse_expression(specification, scope);
    dependencies.add(expression->dependencies());
    return expression;
  }

  std::string_view name;
  ValueView argument;
  ValueView window;
  const SortPattern& sort;
  CompileScope& scope;
  Dependencies& dependencies;
};

Value parse_bound(ValueView given, bool is_whole, CompileScope& scope) {
  if (given.is_string()) {
    if (given.as_string() == "unbounded") return {};
    if (given.as_string() == "current") return Value(0);
    fail(malformed, "a bound is \"unbounded\", \"current\" or a number, not {}", bson::describe(given));
  }
  const ExpressionPtr expression = parse_expression(given, scope);
  const Value* offset = expression->constant();
  if (offset == nullptr || !offset->is_number()) fail(malformed, "a bound must be a constant number");
  if (is_whole && !std::in_range<std::int32_t>(bson::exact_integer(*offset).value_or(INT64_MAX))) {
    fail(malformed, "a bound in documents or in a unit must be a 32-bit integer");
  }
  return *offset;
}

Frame parse_bounds(const FunctionUse& use) {
  if (use.window.is_missing()) return {};
  if (!use.window.is_document()) fail(malformed, "a window is a document");
  Arguments options(use.window.as_document(), "window");
  const ValueView documents = options.any("documents");
  const ValueView range = options.any("range");
  const ValueView unit = options.any("unit");
  options.finish(malformed);
  if (!unit.is_missing() && (range.is_missing() || !unit.is_string())) {
    fail(malformed, "a unit is a string, and needs a range");
  }
  if (documents.is_missing() && range.is_missing()) return {};
  if (!documents.is_missing() && !range.is_missing()) fail(malformed, "a window has documents or a range, not both");
  const ValueView pair = range.is_missing() ? documents : range;
  if (!pair.is_array() || pair.as_array().size() != 2) fail(malformed, "a window needs an array of two bounds");

  const bool is_whole = range.is_missing() || !unit.is_missing();
  Frame bounds{.lower = parse_bound(pair.as_array()[0], is_whole, use.scope),
               .upper = parse_bound(pair.as_array()[1], is_whole, use.scope)};
  if (unit.is_string()) bounds.unit = parse_time_unit(unit.as_string());
  if (!bounds.lower.is_missing() && !bounds.upper.is_missing() && bson::compare(bounds.lower, bounds.upper) > 0) {
    fail(ErrorCode::WindowBoundsReversed, "the lower bound of a window cannot be above the upper");
  }
  if (!range.is_missing()) {
    bounds.range_of = parse_expression(use.sort_field(ErrorCode::RangeWindowNeedsOneSortField), use.scope);
    if (use.sort.is_descending(0)) fail(ErrorCode::RangeWindowSortDescending, "a range needs an ascending sortBy");
  } else if (use.sort.empty() && !(bounds.lower.is_missing() && bounds.upper.is_missing())) {
    fail(ErrorCode::DocumentWindowMissingSortBy, "a window of documents needs a sortBy");
  }
  return bounds;
}

InputReader parse_input(ValueView specification, const FunctionUse& use) {
  return [input = use.compile(specification)](DocumentView row, Environment& environment) {
    return input->evaluate(row, environment);
  };
}

Function moving(Frame bounds, InputReader input, std::function<StatePtr(Environment&)> start) {
  return [bounds = std::move(bounds), input = std::move(input), start = std::move(start)](
             const PartitionRows& partition, Environment& environment) {
    return make_moving_column(partition, environment, bounds, input, start(environment));
  };
}

Frame up_to_current() { return {.upper = Value(0)}; }

Function parse_accumulator(const FunctionUse& use, const MovingAccumulator& kind) {
  Frame bounds = parse_bounds(use);
  if (use.name == "$count" && !(use.argument.is_document() && use.argument.as_document().empty())) {
    fail(malformed, "$count takes an empty document");
  }
  const Accumulator accumulator = Accumulator::parse(use.name, use.argument, use.scope);
  use.dependencies.add(accumulator.dependencies());
  InputReader input = [accumulator](DocumentView row, Environment& environment) {
    return accumulator.input(row, environment);
  };
  const bool only_grows = bounds.lower.is_missing();
  return moving(std::move(bounds), std::move(input), [accumulator, &kind, only_grows](Environment& environment) {
    return only_grows ? start_growing(accumulator, environment)
                      : kind.start(accumulator, accumulator.limit({}, environment), environment);
  });
}

template <RankKind ranking>
Function parse_rank(const FunctionUse& use) {
  use.refuse_window(ErrorCode::RankWithWindow);
  if (!use.argument.is_document() || !use.argument.as_document().empty()) {
    fail(ErrorCode::RankArgumentNotEmpty, "{} takes an empty document", use.name);
  }
  use.sort_field(ErrorCode::RankNeedsOneSortField);
  return [sort = use.sort](const PartitionRows&, Environment& environment) {
    return make_rank_column(sort, environment.collator, ranking);
  };
}

Function parse_shift(const FunctionUse& use) {
  use.refuse_window();
  Arguments options(use.options(), use.name);
  const ValueView output = options.any("output");
  const ValueView by = options.any("by");
  const ValueView given_default = options.any("default");
  options.finish(malformed);
  if (output.is_missing()) fail(malformed, "$shift needs an output");
  const std::int64_t offset = bson::exact_integer(by).value_or(INT64_MAX);
  if (!std::in_range<std::int32_t>(offset)) fail(malformed, "$shift needs 'by', a 32-bit integer");
  if (use.sort.empty()) fail(malformed, "$shift needs a sortBy");
  const ExpressionPtr fallback = parse_expression(given_default.is_missing() ? bson::null : given_default, use.scope);
  if (fallback->constant() == nullptr) fail(malformed, "the default of $shift must be a constant");
  return moving({.lower = Value(offset), .upper = Value(offset)}, parse_input(output, use),
                [fallback](Environment&) { return start_shift(*fallback->constant()); });
}

template <bool of_sample>
Function parse_covariance(const FunctionUse& use) {
  return moving(parse_bounds(use), parse_input(use.argument, use),
                [](Environment&) { return start_covariance(of_sample); });
}

std::optional<std::int64_t> parse_unit_length(ValueView given) {
  if (given.is_missing()) return std::nullopt;
  if (!given.is_string()) fail(malformed, "a unit is a string");
  const TimeUnit unit = parse_time_unit(given.as_string());
  if (unit > TimeUnit::Week) fail(ErrorCode::WindowUnitTooLong, "the unit must have a fixed length: a week or less");
  return add_units({0}, unit, 1).milliseconds;
}

template <StatePtr (*start)(std::optional<std::int64_t>)>
Function parse_calculus(const FunctionUse& use) {
  Arguments options(use.options(), use.name);
  const ValueView input = options.any("input");
  const std::optional<std::int64_t> unit_ms = parse_unit_length(options.any("unit"));
  options.finish(malformed);
  if (input.is_missing()) fail(malformed, "{} needs an input", use.name);
  if (use.name == "$derivative" && use.window.is_missing()) fail(malformed, "$derivative needs a window");
  const Value point = bson::Builder(bson::Type::Array).push(use.sort_field(malformed)).push(input).finish_value();
  return moving(parse_bounds(use), parse_input(point, use), [unit_ms](Environment&) { return start(unit_ms); });
}

Decimal parse_alpha(ValueView rows, ValueView alpha) {
  if (rows.is_missing() == alpha.is_missing()) fail(malformed, "$expMovingAvg needs either N or alpha");
  if (alpha.is_missing()) {
    const std::int64_t count = bson::exact_integer(rows).value_or(0);
    if (count <= 0) fail(malformed, "the N of $expMovingAvg must be a positive whole number");
    return Decimal::from_integer(2) / (Decimal::from_integer(count) + Decimal::from_integer(1));
  }
  const Decimal fraction = alpha.is_number() ? bson::to_decimal(alpha) : Decimal();
  const bool is_between = fraction > Decimal() && fraction < Decimal::from_integer(1);
  if (!is_between) fail(malformed, "the alpha of $expMovingAvg must lie strictly between 0 and 1");
  return fraction;
}

Function parse_exponential_average(const FunctionUse& use) {
  use.refuse_window();
  Arguments options(use.options(), use.name);
  const ValueView input = options.any("input");
  const ValueView rows = options.any("N");
  const Decimal alpha = parse_alpha(rows, options.any("alpha"));
  options.finish(malformed);
  if (input.is_missing() || use.sort.empty()) fail(malformed, "$expMovingAvg needs an input and a sortBy");
  return moving(up_to_current(), parse_input(input, use),
                [alpha](Environment&) { return start_exponential_average(alpha); });
}

Function parse_last_observation(const FunctionUse& use) {
  use.refuse_window();
  return moving(up_to_current(), parse_input(use.argument, use), [](Environment&) { return start_last_observation(); });
}

Function parse_linear_fill(const FunctionUse& use) {
  use.refuse_window();
  return [x = parse_expression(use.sort_field(ErrorCode::LinearFillNeedsOneSortField), use.scope),
          y = use.compile(use.argument)](const PartitionRows& partition, Environment& environment) {
    return make_interpolating_column(partition, environment, *x, *y);
  };
}

// A window function that is not an accumulator of $group.
struct FunctionSpec {
  std::string_view name;
  Function (*parse)(const FunctionUse&);
};

constexpr FunctionSpec function_specs[] = {
    {"$covariancePop", parse_covariance<false>},
    {"$covarianceSamp", parse_covariance<true>},
    {"$denseRank", parse_rank<RankKind::Dense>},
    {"$derivative", parse_calculus<start_derivative>},
    {"$documentNumber", parse_rank<RankKind::ByPosition>},
    {"$expMovingAvg", parse_exponential_average},
    {"$integral", parse_calculus<start_integral>},
    {"$linearFill", parse_linear_fill},
    {"$locf", parse_last_observation},
    {"$rank", parse_rank<RankKind::WithGaps>},
    {"$shift", parse_shift},
};

}  // namespace

Function parse_function(ValueView specification, const SortPattern& sort, CompileScope& scope,
                        Dependencies& dependencies) {
  if (!specification.is_document()) fail(malformed, "an output of $setWindowFields is a document");
  FunctionUse use{.sort = sort, .scope = scope, .dependencies = dependencies};
  for (const auto [name, value] : specification.as_document()) {
    if (name == "window") {
      use.window = value;
    } else if (use.argument.is_missing()) {
      use.name = name;
      use.argument = value;
    } else {
      fail(malformed, "an output has one function and a window, not both {} and {}", use.name, name);
    }
  }
  if (const MovingAccumulator* accumulator = find_moving_accumulator(use.name)) {
    return parse_accumulator(use, *accumulator);
  }
  const FunctionSpec* kind = std::ranges::find(function_specs, use.name, &FunctionSpec::name);
  if (kind == std::end(function_specs)) fail(malformed, "there is no window function '{}'", use.name);
  return kind->parse(use);
}

}  // namespace sheaf::query::window
