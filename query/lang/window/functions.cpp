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

// One function as it is written.
struct Use {
  DocumentView options() const {
    if (!argument.is_document()) fail(malformed, "{} needs a document, not {}", name, bson::describe(argument));
    return argument.as_document();
  }

  void refuse_window(ErrorCode code = malformed) const {
    if (!window.is_missing()) fail(code, "{} takes no window", name);
  }

  // The only field of sortBy, as an expression is written.
  Value sort_field(ErrorCode otherwise) const {
    if (sort.paths().size() != 1) fail(otherwise, "{} needs a sortBy of exactly one field", name);
    return Value("$" + sort.paths()[0]);
  }

  std::string_view name;
  ValueView argument;
  ValueView window;
  const SortPattern& sort;
  Scope& scope;
};

Value parse_bound(ValueView given, bool is_whole, Scope& scope) {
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

Bounds parse_bounds(const Use& use) {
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
  Bounds bounds{.lower = parse_bound(pair.as_array()[0], is_whole, use.scope),
                .upper = parse_bound(pair.as_array()[1], is_whole, use.scope)};
  if (unit.is_string()) bounds.unit = parse_time_unit(unit.as_string());
  if (!bounds.lower.is_missing() && !bounds.upper.is_missing() && bson::compare(bounds.lower, bounds.upper) > 0) {
    fail(ErrorCode{5339900}, "the lower bound of a window cannot be above the upper");
  }
  if (!range.is_missing()) {
    bounds.range_of = parse_expression(use.sort_field(ErrorCode{5339902}), use.scope);
    if (use.sort.is_descending(0)) fail(ErrorCode{8947401}, "a range needs an ascending sortBy");
  } else if (use.sort.empty() && !(bounds.lower.is_missing() && bounds.upper.is_missing())) {
    fail(ErrorCode{5339901}, "a window of documents needs a sortBy");
  }
  return bounds;
}

Input parse_input(ValueView specification, Scope& scope) {
  return [input = parse_expression(specification, scope)](DocumentView row, Environment& environment) {
    return input->evaluate(row, environment);
  };
}

Function moving(Bounds bounds, Input input, std::function<StatePtr(Environment&)> start) {
  return [bounds = std::move(bounds), input = std::move(input), start = std::move(start)](const Spool& partition,
                                                                                          Environment& environment) {
    return make_moving_column(partition, environment, bounds, input, start(environment));
  };
}

Bounds up_to_current() { return {.upper = Value(0)}; }

Function parse_accumulator(const Use& use, const MovingAccumulator& kind) {
  Bounds bounds = parse_bounds(use);
  if (use.name == "$count" && !(use.argument.is_document() && use.argument.as_document().empty())) {
    fail(malformed, "$count takes an empty document");
  }
  const Accumulator accumulator = Accumulator::parse(use.name, use.argument, use.scope);
  Input input = [accumulator](DocumentView row, Environment& environment) {
    return accumulator.input(row, environment);
  };
  const bool only_grows = bounds.lower.is_missing();
  return moving(std::move(bounds), std::move(input), [accumulator, &kind, only_grows](Environment& environment) {
    return only_grows ? start_growing(accumulator, environment)
                      : kind.start(accumulator, accumulator.limit({}, environment), environment);
  });
}

template <Ranking ranking>
Function parse_rank(const Use& use) {
  use.refuse_window(ErrorCode{5371601});
  if (!use.argument.is_document() || !use.argument.as_document().empty()) {
    fail(ErrorCode{5371603}, "{} takes an empty document", use.name);
  }
  use.sort_field(ErrorCode{5371602});
  return [sort = use.sort](const Spool&, Environment& environment) {
    return make_rank_column(sort, environment.collator, ranking);
  };
}

Function parse_shift(const Use& use) {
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
  return moving({.lower = Value(offset), .upper = Value(offset)}, parse_input(output, use.scope),
                [fallback](Environment&) { return start_shift(*fallback->constant()); });
}

template <bool of_sample>
Function parse_covariance(const Use& use) {
  return moving(parse_bounds(use), parse_input(use.argument, use.scope),
                [](Environment&) { return start_covariance(of_sample); });
}

std::optional<std::int64_t> parse_unit_length(ValueView given) {
  if (given.is_missing()) return std::nullopt;
  if (!given.is_string()) fail(malformed, "a unit is a string");
  const TimeUnit unit = parse_time_unit(given.as_string());
  if (unit > TimeUnit::Week) fail(ErrorCode{5490710}, "the unit must have a fixed length: a week or less");
  return add_units({0}, unit, 1).milliseconds;
}

template <StatePtr (*start)(std::optional<std::int64_t>)>
Function parse_calculus(const Use& use) {
  Arguments options(use.options(), use.name);
  const ValueView input = options.any("input");
  const std::optional<std::int64_t> unit_ms = parse_unit_length(options.any("unit"));
  options.finish(malformed);
  if (input.is_missing()) fail(malformed, "{} needs an input", use.name);
  if (use.name == "$derivative" && use.window.is_missing()) fail(malformed, "$derivative needs a window");
  const Value point = bson::Builder(bson::Type::Array).push(use.sort_field(malformed)).push(input).finish_value();
  return moving(parse_bounds(use), parse_input(point, use.scope), [unit_ms](Environment&) { return start(unit_ms); });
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

Function parse_exponential_average(const Use& use) {
  use.refuse_window();
  Arguments options(use.options(), use.name);
  const ValueView input = options.any("input");
  const ValueView rows = options.any("N");
  const Decimal alpha = parse_alpha(rows, options.any("alpha"));
  options.finish(malformed);
  if (input.is_missing() || use.sort.empty()) fail(malformed, "$expMovingAvg needs an input and a sortBy");
  return moving(up_to_current(), parse_input(input, use.scope),
                [alpha](Environment&) { return start_exponential_average(alpha); });
}

Function parse_last_observation(const Use& use) {
  use.refuse_window();
  return moving(up_to_current(), parse_input(use.argument, use.scope),
                [](Environment&) { return start_last_observation(); });
}

Function parse_linear_fill(const Use& use) {
  use.refuse_window();
  return [x = parse_expression(use.sort_field(ErrorCode{605001}), use.scope),
          y = parse_expression(use.argument, use.scope)](const Spool& partition, Environment& environment) {
    return make_interpolating_column(partition, environment, *x, *y);
  };
}

// The functions that are no accumulators of $group.
struct Kind {
  std::string_view name;
  Function (*parse)(const Use&);
};

constexpr Kind kinds[] = {
    {"$covariancePop", parse_covariance<false>},
    {"$covarianceSamp", parse_covariance<true>},
    {"$denseRank", parse_rank<Ranking::Dense>},
    {"$derivative", parse_calculus<start_derivative>},
    {"$documentNumber", parse_rank<Ranking::ByPosition>},
    {"$expMovingAvg", parse_exponential_average},
    {"$integral", parse_calculus<start_integral>},
    {"$linearFill", parse_linear_fill},
    {"$locf", parse_last_observation},
    {"$rank", parse_rank<Ranking::WithGaps>},
    {"$shift", parse_shift},
};

}  // namespace

Function parse_function(ValueView specification, const SortPattern& sort, Scope& scope) {
  if (!specification.is_document()) fail(malformed, "an output of $setWindowFields is a document");
  Use use{.sort = sort, .scope = scope};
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
  const Kind* kind = std::ranges::find(kinds, use.name, &Kind::name);
  if (kind == std::end(kinds)) fail(malformed, "there is no window function '{}'", use.name);
  return kind->parse(use);
}

}  // namespace sheaf::query::window
