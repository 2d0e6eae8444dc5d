#include "query/lang/expr/accumulator.h"

#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/sort_pattern.h"
#include "query/lang/expr/accumulator_states.h"
#include "query/lang/expr/operator.h"

// The table of accumulators, and the expression operators that run one over an array.
namespace sheaf::query {
namespace expr {
namespace {

struct AccumulatorArguments {
  ExpressionPtr input;
  ExpressionPtr limit;
  std::shared_ptr<const std::vector<double>> fractions;
};

std::size_t to_limit(std::string_view name, ValueView n) {
  const auto refuse = [&](ErrorCode code) {
    fail(code, "the n of {} must be a positive whole number, not {}", name, bson::describe(n));
  };
  if (!n.is_number()) refuse(ErrorCode::AccumulatorCountNotNumber);
  const std::optional<std::int64_t> limit = bson::exact_integer(n);
  if (!limit) refuse(ErrorCode::AccumulatorCountNotInteger);
  if (*limit <= 0) refuse(ErrorCode::AccumulatorCountNotPositive);
  return static_cast<std::size_t>(*limit);
}

std::vector<double> to_fractions(const Value* p) {
  const auto refuse = [](ErrorCode code) {
    fail(code, "the p of $percentile must be a constant array of numbers from 0 to 1");
  };
  if (p == nullptr) refuse(ErrorCode::PercentilesNotConstant);
  if (!p->is_array() || p->as_array().empty()) refuse(ErrorCode::PercentilesNotArray);
  std::vector<double> fractions;
  for (const ValueView element : p->as_array()) {
    if (!element.is_number()) refuse(ErrorCode::PercentileNotNumber);
    const double fraction = fractions.emplace_back(bson::to_double(element));
    if (fraction < 0 || fraction > 1 || bson::is_nan(element)) refuse(ErrorCode::PercentileOutOfRange);
  }
  return fractions;
}

AccumulatorArguments parse_plain(std::string_view, ValueView argument, CompileScope& scope) {
  return {.input = parse_expression(argument, scope)};
}

AccumulatorArguments parse_count(std::string_view, ValueView argument, CompileScope&) {
  if (!argument.is_document() || !argument.as_document().empty()) {
    fail(ErrorCode::TypeMismatch, "$count takes an empty document, not {}", bson::describe(argument));
  }
  return {.input = make_constant(Value(1))};
}

AccumulatorArguments parse_limited(std::string_view name, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"n", ErrorCode::AccumulatorMissingCount},
                                             {"input", ErrorCode::AccumulatorMissingInput}};
  const std::vector<ValueView> fields = match_parameters(
      name, named(parameters, ErrorCode::AccumulatorArgumentNotDocument, ErrorCode::AccumulatorUnknownParameter),
      argument);
  return {.input = parse_expression(fields[1], scope), .limit = parse_expression(fields[0], scope)};
}

template <Shape shape>
AccumulatorArguments parse_percentiles(std::string_view name, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"input", ErrorCode::IDLFailedToParse},
                                             {"method", ErrorCode::IDLFailedToParse},
                                             {"p", ErrorCode::IDLFailedToParse}};
  const auto taken = std::span(parameters).first(shape == Shape::Array ? 3 : 2);
  const std::vector<ValueView> fields = match_parameters(
      name, named(taken, ErrorCode::PercentileArgumentNotDocument, ErrorCode::IDLUnknownField), argument);
  const ValueView method = fields[1];
  if (!method.is_string() || method.as_string() != "approximate") {
    const ErrorCode if_no_string = method.is_nullish() ? ErrorCode::IDLFailedToParse : ErrorCode::TypeMismatch;
    fail(method.is_string() ? ErrorCode::BadValue : if_no_string, "the method of {} must be 'approximate'", name);
  }
  AccumulatorArguments arguments{.input = parse_expression(fields[0], scope)};
  if (shape == Shape::Array) {
    arguments.fractions =
        std::make_shared<std::vector<double>>(to_fractions(parse_expression(fields[2], scope)->constant()));
  }
  return arguments;
}

// Makes the input of a TopOrBottom state.
class RankedOutput final : public Expression {
 public:
  RankedOutput(SortPattern order, ExpressionPtr output) : order_(std::move(order)), output_(std::move(output)) {}

  const SortPattern& order() const { return order_; }

  Dependencies dependencies() const override {
    Dependencies all{.paths = order_.paths(), .can_fail = true};
    all.add(output_->dependencies());
    return all;
  }

  Value evaluate(bson::DocumentView root, Environment& environment) const override {
    const std::string key = order_.key_of(root, environment.collator, environment.metadata);
    Builder pair(Type::Array);
    pair.push(Value(bson::Binary{0, key})).push(null_if_missing(output_->evaluate(root, environment)));
    return pair.finish_value();
  }

 private:
  SortPattern order_;
  ExpressionPtr output_;
};

template <Shape shape>
AccumulatorArguments parse_ranking(std::string_view name, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"output", ErrorCode::TopBottomMissingOutput},
                                             {"sortBy", ErrorCode::TopBottomMissingSortBy},
                                             {"n", ErrorCode::TopBottomMissingCount}};
  const auto taken = std::span(parameters).first(shape == Shape::Array ? 3 : 2);
  const std::vector<ValueView> fields = match_parameters(
      name, named(taken, ErrorCode::TopBottomArgumentNotDocument, ErrorCode::TopBottomUnknownParameter), argument);
  if (!fields[1].is_container()) fail(ErrorCode::ExpectedDocument, "the sortBy of {} must be a document", name);
  const SortPattern order = SortPattern::parse(fields[1].as_document());
  scope.want_for(order);
  return {.input = std::make_shared<RankedOutput>(order, parse_expression(fields[0], scope)),
          .limit = shape == Shape::Array ? parse_expression(fields[2], scope) : nullptr};
}

template <class State, auto... options>
State make_state(const AccumulatorSettings& settings) {
  if constexpr (std::is_constructible_v<State, const AccumulatorSettings&, decltype(options)...>) {
    return State(settings, options...);
  } else {
    return State(options...);
  }
}

template <class State, auto... options>
std::unique_ptr<AccumulatorState> start(const AccumulatorSettings& settings) {
  return std::make_unique<State>(make_state<State, options...>(settings));
}

void add_elements(const Call& call, ValueView array, AccumulatorState& state) {
  for (const ValueView element : array.as_array()) {
    call.poll();
    state.add(element);
  }
}

// One operand that is an array stands for its elements. Among several operands an array is just a value.
template <class State, auto... options>
Value over_operands(const Call& call) {
  State state = make_state<State, options...>({.collator = call.collator()});
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value operand = call[i];
    if (call.size() == 1 && operand.is_array()) {
      add_elements(call, operand, state);
    } else {
      state.add(operand);
    }
  }
  return state.result();
}

template <class State, End end>
Value over_array(const Call& call) {
  State state({.collator = call.collator(), .limit = to_limit(call.name(), call[1])}, end);
  const Value input = call[0];
  if (!input.is_array()) call.refuse(ErrorCode::AccumulatorInputNotArray, "an array as its input", input);
  add_elements(call, input, state);
  return state.result();
}

Operands parse_over_array(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  const AccumulatorArguments arguments = parse_limited(op.name, argument, scope);
  return {arguments.input, arguments.limit};
}

template <Shape shape>
Value percentiles_of(const Call& call) {
  AccumulatorSettings settings;
  if (shape == Shape::Array) {
    const Value p = call[1];
    settings.fractions = std::make_shared<std::vector<double>>(to_fractions(&p));
  }
  Percentiles state(settings, shape);
  if (const Value input = call[0]; input.is_array()) {
    add_elements(call, input, state);
  } else if (input.is_number()) {
    state.add_number(bson::to_double(input));
  }
  return state.result();
}

template <Shape shape>
Operands parse_percentiles_of(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  ExpressionPtr input = parse_percentiles<shape>(op.name, argument, scope).input;
  return {std::move(input), parse_optional(argument.as_document()["p"], scope)};
}

constexpr OperatorSpec accumulator_table[] = {
    {"$sum", over_operands<Total>, any_count, Folding::Commutative},
    {"$avg", over_operands<Average>, any_count},
    {"$min", over_operands<MinOrMax, End::Front>, any_count, Folding::Commutative},
    {"$max", over_operands<MinOrMax, End::Back>, any_count, Folding::Commutative},
    {"$stdDevPop", over_operands<Deviation, Deviation::Of::Population>, any_count},
    {"$stdDevSamp", over_operands<Deviation, Deviation::Of::Sample>, any_count},
    {"$mergeObjects", over_operands<MergedDocument>, any_count},
    {.name = "$firstN", .evaluate = over_array<FirstOrLastN, End::Front>, .parse = parse_over_array},
    {.name = "$lastN", .evaluate = over_array<FirstOrLastN, End::Back>, .parse = parse_over_array},
    {.name = "$minN", .evaluate = over_array<MinOrMaxN, End::Front>, .parse = parse_over_array},
    {.name = "$maxN", .evaluate = over_array<MinOrMaxN, End::Back>, .parse = parse_over_array},
    {.name = "$median", .evaluate = percentiles_of<Shape::Single>, .parse = parse_percentiles_of<Shape::Single>},
    {.name = "$percentile", .evaluate = percentiles_of<Shape::Array>, .parse = parse_percentiles_of<Shape::Array>},
};

}  // namespace

std::span<const OperatorSpec> accumulator_operators() { return accumulator_table; }

}  // namespace expr

struct Accumulator::Kind {
  std::string_view name;
  std::unique_ptr<AccumulatorState> (*start)(const Settings&);
  expr::AccumulatorArguments (*parse)(std::string_view name, bson::ValueView argument,
                                      CompileScope&) = expr::parse_plain;
};

namespace expr {
namespace {

constexpr Accumulator::Kind kinds[] = {
    {"$sum", start<Total>},
    {"$count", start<Total>, parse_count},
    {"$avg", start<GroupAverage>},
    {"$stdDevPop", start<Deviation, Deviation::Of::Population>},
    {"$stdDevSamp", start<Deviation, Deviation::Of::Sample>},
    {"$first", start<FirstOrLast, End::Front>},
    {"$last", start<FirstOrLast, End::Back>},
    {"$min", start<MinOrMax, End::Front>},
    {"$max", start<MinOrMax, End::Back>},
    {"$push", start<List>},
    {"$addToSet", start<DistinctList>},
    {"$mergeObjects", start<MergedDocument>},
    {"$firstN", start<FirstOrLastN, End::Front>, parse_limited},
    {"$lastN", start<FirstOrLastN, End::Back>, parse_limited},
    {"$minN", start<MinOrMaxN, End::Front>, parse_limited},
    {"$maxN", start<MinOrMaxN, End::Back>, parse_limited},
    {"$top", start<TopOrBottom, End::Front, Shape::Single>, parse_ranking<Shape::Single>},
    {"$bottom", start<TopOrBottom, End::Back, Shape::Single>, parse_ranking<Shape::Single>},
    {"$topN", start<TopOrBottom, End::Front, Shape::Array>, parse_ranking<Shape::Array>},
    {"$bottomN", start<TopOrBottom, End::Back, Shape::Array>, parse_ranking<Shape::Array>},
    {"$median", start<Percentiles, Shape::Single>, parse_percentiles<Shape::Single>},
    {"$percentile", start<Percentiles, Shape::Array>, parse_percentiles<Shape::Array>},
};

const Accumulator::Kind* find_kind(std::string_view name) {
  for (const Accumulator::Kind& kind : kinds) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

}  // namespace
}  // namespace expr

bool Accumulator::exists(std::string_view name) { return expr::find_kind(name) != nullptr; }

Accumulator Accumulator::parse(std::string_view name, bson::ValueView argument, CompileScope& scope) {
  if (name == "$accumulator") fail(ErrorCode::NotImplemented, "$accumulator is not supported");
  Accumulator accumulator;
  accumulator.kind_ = expr::find_kind(name);
  if (accumulator.kind_ == nullptr) fail(ErrorCode::UnknownAccumulator, "there is no accumulator {}", name);
  expr::AccumulatorArguments arguments = accumulator.kind_->parse(name, argument, scope);
  if (const bson::Value* limit = expr::constant_of(arguments.limit)) expr::to_limit(name, *limit);
  accumulator.input_ = std::move(arguments.input);
  accumulator.limit_ = std::move(arguments.limit);
  accumulator.fractions_ = std::move(arguments.fractions);
  return accumulator;
}

std::unique_ptr<AccumulatorState> Accumulator::start(bson::ValueView group_key, Environment& environment) const {
  return kind_->start(
      {.collator = environment.collator, .limit = limit(group_key, environment), .fractions = fractions_});
}

std::string_view Accumulator::name() const { return kind_->name; }

// The paths in `n` are those of the group's key, and not of the document.
Dependencies Accumulator::dependencies() const {
  Dependencies all = limit_ ? limit_->dependencies() : Dependencies();
  all.paths.clear();
  all.add(input_->dependencies());
  return all;
}

const SortPattern* Accumulator::sort_by() const {
  const auto* ranked = dynamic_cast<const expr::RankedOutput*>(input_.get());
  return ranked != nullptr ? &ranked->order() : nullptr;
}

std::size_t Accumulator::limit(bson::ValueView group_key, Environment& environment) const {
  if (!limit_) return 1;
  const bson::DocumentView key_fields = group_key.is_document() ? group_key.as_document() : bson::DocumentView();
  return expr::to_limit(kind_->name, limit_->evaluate(key_fields, environment));
}

}  // namespace sheaf::query
