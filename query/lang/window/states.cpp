#include "query/lang/window/states.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/sort_key.h"
#include "query/lang/expr/accumulator_states.h"
#include "query/lang/window/arithmetic.h"

namespace sheaf::query::window {
namespace {

using namespace arithmetic;
using bson::Decimal;
using bson::Type;
using bson::Value;
using bson::ValueView;
using expr::End;

bool is_finite(ValueView number) {
  return number.type() == Type::Decimal ? number.as_decimal().is_finite() : std::isfinite(bson::to_double(number));
}

// A sum from which numbers can be taken again. Its type is that of the numbers that are in it now.
class MovingSum {
 public:
  // `sign` is 1 to add the number, and -1 to take it out.
  void change(ValueView number, int sign) {
    count_ += sign;
    if (number.type() == Type::Double) doubles_ += sign;
    if (number.type() == Type::Decimal) decimals_ += sign;
    if (is_finite(number)) {
      sum_.add(sign > 0 ? number : times(number, Value(-1)));
    } else {
      // A NaN or an infinity would stay in the sum for good, so they are counted apart.
      (bson::is_nan(number) ? nans_ : bson::to_double(number) > 0 ? infinities_ : negative_infinities_) += sign;
    }
  }

  std::int64_t count() const { return count_; }

  Value total() const {
    if (nans_ + infinities_ + negative_infinities_ > 0) {
      const bool is_nan = nans_ > 0 || (infinities_ > 0 && negative_infinities_ > 0);
      const double special = is_nan ? NAN : infinities_ > 0 ? INFINITY : -INFINITY;
      return decimals_ > 0 ? Value(Decimal::from_double(special)) : Value(special);
    }
    Value total = sum_.total();
    if (decimals_ > 0) return total;
    if (doubles_ > 0) return Value(bson::to_double(total));
    if (total.type() == Type::Double) total = Value(std::round(total.as_double()));
    const auto whole = total.type() == Type::Decimal ? total.as_decimal().to_integer(Decimal::Rounding::TiesToEven)
                                                     : bson::exact_integer(total);
    return whole ? Value::narrowest(*whole) : Value(bson::to_double(total));
  }

  Value mean() const { return count_ == 0 ? Value::null() : over(total(), Value(count_)); }

 private:
  Sum sum_;
  std::int64_t count_ = 0, doubles_ = 0, decimals_ = 0, nans_ = 0, infinities_ = 0, negative_infinities_ = 0;
};

// A state that takes an input out as it put it in.
class ReversibleState : public State {
 public:
  void add(ValueView input, const Inputs&) final { change(input, 1); }
  void remove_oldest(const Inputs& window) final { change(window.front(), -1); }

 private:
  virtual void change(ValueView input, int sign) = 0;
};

class GrowingWindow final : public State {
 public:
  explicit GrowingWindow(std::unique_ptr<AccumulatorState> state) : state_(std::move(state)) {}

  void add(ValueView input, const Inputs&) override { state_->add(input); }
  Value result(const Inputs&) override { return state_->result(); }

 private:
  std::unique_ptr<AccumulatorState> state_;
};

template <Value (MovingSum::*read)() const>
class MovingTotal final : public ReversibleState {
 public:
  Value result(const Inputs&) override { return (sum_.*read)(); }

 private:
  void change(ValueView input, int sign) override {
    if (input.is_number()) sum_.change(input, sign);
  }

  MovingSum sum_;
};

template <bool of_sample>
class MovingDeviation final : public ReversibleState {
 public:
  Value result(const Inputs&) override {
    const std::int64_t divisor = count_ - (of_sample ? 1 : 0);
    if (not_finite_ > 0 || divisor <= 0) return Value::null();
    const double squares = bson::to_double(squares_.total());
    if (squares >= 0 && count_ > 1) return Value(std::sqrt(squares / static_cast<double>(divisor)));
    squares_ = {};
    return Value(0);
  }

 private:
  void change(ValueView input, int sign) override {
    if (!input.is_number()) return;
    if (!is_finite(input)) {
      not_finite_ += sign;
      return;
    }
    const double number = bson::to_double(input);
    const auto before = static_cast<double>(std::exchange(count_, count_ + sign));
    if (count_ == 0) {
      sum_ = squares_ = {};
      return;
    }
    const double distance = before * number - bson::to_double(sum_.total());
    sum_.add(Value(number * sign));
    if (before > 0) squares_.add(Value(distance * distance * sign / (static_cast<double>(count_) * before)));
  }

  Sum sum_;
  Sum squares_;  // The sum of the squared distances from the mean.
  std::int64_t count_ = 0;
  std::int64_t not_finite_ = 0;
};

// Gives a new state of the accumulator just the inputs that can show in its result.
class SelectingState : public State {
 public:
  SelectingState(const Accumulator& accumulator, std::size_t limit, Environment& environment)
      : accumulator_(accumulator), limit_(limit), environment_(environment) {}

 protected:
  // The result for the first or the last `limit_` elements of a range. `input_of` reads an element.
  template <class Range, class Read>
  Value accumulate_end(const Range& range, End end, Read input_of) {
    const auto state = accumulator_.start({}, environment_);
    const std::size_t count = std::min(limit_, range.size());
    environment_.interrupt->poll(count);
    auto element = end == End::Front ? range.begin() : std::prev(range.end(), static_cast<std::ptrdiff_t>(count));
    for (std::size_t taken = 0; taken < count; ++taken, ++element) state->add(input_of(*element));
    return state->result();
  }

  const Accumulator& accumulator_;
  std::size_t limit_;
  Environment& environment_;
};

template <End end>
class MovingFirstOrLast final : public SelectingState {
 public:
  using SelectingState::SelectingState;

  Value result(const Inputs& window) override { return accumulate_end(window, end, std::identity()); }
};

class WholeWindow final : public SelectingState {
 public:
  WholeWindow(const Accumulator& accumulator, std::size_t /*limit*/, Environment& environment)
      : SelectingState(accumulator, SIZE_MAX, environment) {}

  Value result(const Inputs& window) override { return accumulate_end(window, End::Front, std::identity()); }
};

enum class OrderOf { Values, SortBy };

template <End end, OrderOf order>
class MovingMinOrMax final : public SelectingState {
 public:
  using SelectingState::SelectingState;

  void add(ValueView input, const Inputs&) override {
    if (!input.is_nullish()) ordered_.emplace(key_of(input), Value::copy_of(input));
  }
  // Among equal keys the oldest comes first.
  void remove_oldest(const Inputs& window) override {
    if (!window.front().is_nullish()) ordered_.erase(ordered_.lower_bound(key_of(window.front())));
  }
  Value result(const Inputs&) override {
    return accumulate_end(ordered_, end, [](const auto& entry) -> ValueView { return entry.second; });
  }

 private:
  std::string key_of(ValueView input) const {
    if (order == OrderOf::SortBy) return std::string(expr::TopOrBottom::key_in(input));
    return bson::sort_key(input, environment_.collator);
  }

  std::multimap<std::string, Value> ordered_;
};

class MovingDistinctValues final : public ReversibleState {
 public:
  MovingDistinctValues(const Accumulator&, std::size_t /*limit*/, Environment& environment)
      : environment_(environment) {}

  Value result(const Inputs&) override {
    environment_.interrupt->poll(counted_.size());
    bson::Builder values(Type::Array);
    for (const auto& [key, entry] : counted_) values.push(entry.first);
    return values.finish_value();
  }

 private:
  void change(ValueView input, int sign) override {
    if (input.is_missing()) return;
    const auto entry =
        counted_.try_emplace(bson::sort_key(input, environment_.collator), Value::copy_of(input), 0).first;
    entry->second.second += sign;
    if (entry->second.second == 0) counted_.erase(entry);
  }

  Environment& environment_;
  std::map<std::string, std::pair<Value, std::int64_t>> counted_;
};

class MovingPercentiles final : public State {
 public:
  MovingPercentiles(const Accumulator& accumulator, std::size_t /*limit*/, Environment& environment)
      : state_(accumulator.start({}, environment)) {}

  void add(ValueView input, const Inputs&) override { state_->add(input); }
  void remove_oldest(const Inputs& window) override { static_cast<expr::Percentiles&>(*state_).remove(window.front()); }
  Value result(const Inputs&) override { return state_->result(); }

 private:
  std::unique_ptr<AccumulatorState> state_;
};

class Shift final : public State {
 public:
  explicit Shift(Value fallback) : fallback_(std::move(fallback)) {}

  Value result(const Inputs& window) override {
    return window.empty() || window.front().is_missing() ? fallback_ : window.front();
  }

 private:
  Value fallback_;
};

struct Point {
  explicit Point(ValueView pair) : x(pair.as_array()[0]), y(pair.as_array()[1]) {}

  ValueView x, y;
};

class Covariance final : public ReversibleState {
 public:
  explicit Covariance(bool of_sample) : of_sample_(of_sample) {}

  Value result(const Inputs&) override {
    const std::int64_t divisor = xs_.count() - (of_sample_ ? 1 : 0);
    if (divisor <= 0) return Value::null();
    if (xs_.count() == 1) return Value(0.0);
    return not_finite_ > 0 ? Value(double{NAN}) : over(products_.total(), Value(divisor));
  }

 private:
  // One distance is from the mean without the point, and the other from the mean with it.
  void change(ValueView input, int sign) override {
    if (!input.is_array() || input.as_array().size() != 2) return;
    const auto [x, y] = Point(input);
    if (!x.is_number() || !y.is_number()) return;
    if (!is_finite(x) || !is_finite(y)) {
      not_finite_ += sign;
      return;
    }
    (sign > 0 ? ys_ : xs_).change(sign > 0 ? y : x, sign);
    if (xs_.count() > 0) products_.change(times(minus(x, xs_.mean()), minus(y, ys_.mean())), sign);
    (sign > 0 ? xs_ : ys_).change(sign > 0 ? x : y, sign);
    if (xs_.count() == 0) xs_ = ys_ = products_ = {};
  }

  bool of_sample_;
  MovingSum xs_, ys_, products_;
  std::int64_t not_finite_ = 0;
};

// What $derivative and $integral share: y is a function of the sort key x.
class Calculus : public State {
 public:
  explicit Calculus(std::optional<std::int64_t> unit_ms) : unit_ms_(unit_ms) {}

 protected:
  void check_x(ValueView x, ErrorCode if_no_date, ErrorCode if_no_number) const {
    if (unit_ms_ ? x.type() == Type::Date : x.is_number()) return;
    fail(unit_ms_ ? if_no_date : if_no_number,
         "sortBy must be a date if there is a unit, and otherwise a number, not {}", bson::describe(x));
  }

  std::optional<std::int64_t> unit_ms_;
};

class Derivative final : public Calculus {
 public:
  using Calculus::Calculus;

  Value result(const Inputs& window) override {
    if (window.empty()) return Value::null();
    const Point first(window.front());
    const Point last(window.back());
    for (const Point& point : {first, last}) {
      check_x(point.x, ErrorCode::DerivativeSortValueNotDate,
              point.x.type() == Type::Date ? ErrorCode::DerivativeDateWithoutUnit
                                           : ErrorCode::DerivativeSortValueNotNumber);
      if (point.y.is_nullish()) {
        fail(ErrorCode::DerivativeInputNull, "the input of $derivative cannot be null or missing");
      }
      if ((!point.y.is_number() && point.y.type() != Type::Date) || point.y.is_number() != first.y.is_number()) {
        fail(ErrorCode::TypeMismatch, "$derivative needs numbers or dates, not {}", bson::describe(point.y));
      }
    }
    const Value run = distance(first.x, last.x);
    if (!run.is_truthy()) return Value::null();
    const Value slope = over(distance(first.y, last.y), run);
    return unit_ms_ ? times(slope, Value(*unit_ms_)) : slope;
  }
};

class Integral final : public Calculus {
 public:
  using Calculus::Calculus;

  void add(ValueView input, const Inputs& window) override {
    const Point point(input);
    if (!point.y.is_number()) {
      fail(ErrorCode::IntegralInputNotNumber, "$integral needs numbers, not {}", bson::describe(point.y));
    }
    check_x(point.x, ErrorCode::IntegralSortValueNotDate, ErrorCode::IntegralSortValueNotNumber);
    if (!window.empty()) area_.change(trapezoid(Point(window.back()), point), 1);
  }
  void remove_oldest(const Inputs& window) override {
    if (window.size() > 1) area_.change(trapezoid(Point(window[0]), Point(window[1])), -1);
  }
  Value result(const Inputs& window) override {
    if (window.empty()) return Value::null();
    if (bson::is_nan(Point(window.front()).y)) return Value(double{NAN});
    return unit_ms_ ? over(area_.total(), Value(*unit_ms_)) : area_.total();
  }

 private:
  static Value trapezoid(Point left, Point right) {
    return over(times(plus(left.y, right.y), distance(left.x, right.x)), Value(2.0));
  }

  MovingSum area_;
};

class LastObservation final : public State {
 public:
  void add(ValueView input, const Inputs&) override {
    if (!input.is_nullish()) last_ = Value::copy_of(input);
  }
  Value result(const Inputs&) override { return last_; }

 private:
  Value last_ = Value::null();
};

// The state of $expMovingAvg. It computes in decimals, whatever the type of the result.
class ExponentialAverage final : public State {
 public:
  explicit ExponentialAverage(Decimal alpha) : alpha_(alpha) {}

  void add(ValueView input, const Inputs&) override {
    if (!input.is_number()) return;
    has_decimals_ = has_decimals_ || input.type() == Type::Decimal;
    const Decimal number = bson::to_decimal(input);
    average_ = average_ ? number * alpha_ + *average_ * (Decimal::from_integer(1) - alpha_) : number;
  }
  Value result(const Inputs&) override {
    if (!average_) return Value::null();
    return has_decimals_ ? Value(*average_) : Value(average_->to_double());
  }

 private:
  Decimal alpha_;
  std::optional<Decimal> average_;
  bool has_decimals_ = false;
};

template <class Moving>
StatePtr start(const Accumulator& accumulator, std::size_t limit, Environment& environment) {
  if constexpr (std::is_default_constructible_v<Moving>) {
    return std::make_unique<Moving>();
  } else {
    return std::make_unique<Moving>(accumulator, limit, environment);
  }
}

constexpr MovingAccumulator moving_accumulators[] = {
    {"$sum", start<MovingTotal<&MovingSum::total>>},
    {"$count", start<MovingTotal<&MovingSum::total>>},
    {"$avg", start<MovingTotal<&MovingSum::mean>>},
    {"$stdDevPop", start<MovingDeviation<false>>},
    {"$stdDevSamp", start<MovingDeviation<true>>},
    {"$first", start<MovingFirstOrLast<End::Front>>},
    {"$firstN", start<MovingFirstOrLast<End::Front>>},
    {"$last", start<MovingFirstOrLast<End::Back>>},
    {"$lastN", start<MovingFirstOrLast<End::Back>>},
    {"$push", start<WholeWindow>},
    {"$addToSet", start<MovingDistinctValues>},
    {"$min", start<MovingMinOrMax<End::Front, OrderOf::Values>>},
    {"$minN", start<MovingMinOrMax<End::Front, OrderOf::Values>>},
    {"$max", start<MovingMinOrMax<End::Back, OrderOf::Values>>},
    {"$maxN", start<MovingMinOrMax<End::Back, OrderOf::Values>>},
    {"$top", start<MovingMinOrMax<End::Front, OrderOf::SortBy>>},
    {"$topN", start<MovingMinOrMax<End::Front, OrderOf::SortBy>>},
    {"$bottom", start<MovingMinOrMax<End::Back, OrderOf::SortBy>>},
    {"$bottomN", start<MovingMinOrMax<End::Back, OrderOf::SortBy>>},
    {"$median", start<MovingPercentiles>},
    {"$percentile", start<MovingPercentiles>},
};

}  // namespace

const MovingAccumulator* find_moving_accumulator(std::string_view name) {
  const MovingAccumulator* found = std::ranges::find(moving_accumulators, name, &MovingAccumulator::name);
  return found == std::end(moving_accumulators) ? nullptr : found;
}

StatePtr start_growing(const Accumulator& accumulator, Environment& environment) {
  return std::make_unique<GrowingWindow>(accumulator.start({}, environment));
}

StatePtr start_shift(Value fallback) { return std::make_unique<Shift>(std::move(fallback)); }
StatePtr start_covariance(bool of_sample) { return std::make_unique<Covariance>(of_sample); }
StatePtr start_derivative(std::optional<std::int64_t> unit_ms) { return std::make_unique<Derivative>(unit_ms); }
StatePtr start_integral(std::optional<std::int64_t> unit_ms) { return std::make_unique<Integral>(unit_ms); }
StatePtr start_last_observation() { return std::make_unique<LastObservation>(); }
StatePtr start_exponential_average(Decimal alpha) { return std::make_unique<ExponentialAverage>(alpha); }

}  // namespace sheaf::query::window
