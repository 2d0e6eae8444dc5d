#pragma once

#include <deque>
#include <memory>

#include "query/lang/expr/accumulator.h"

// What the functions of $setWindowFields keep while their window moves.
namespace sheaf::query::window {

// The inputs in a window, oldest first. A window that never loses an input keeps only its first and its last.
using Inputs = std::deque<bson::Value>;

class State {
 public:
  virtual ~State() = default;

  // add() and remove_oldest() are called before `window` changes.
  virtual void add(bson::ValueView /*input*/, const Inputs& /*window*/) {}
  virtual void remove_oldest(const Inputs& /*window*/) {}

  virtual bson::Value result(const Inputs& window) = 0;
};

using StatePtr = std::unique_ptr<State>;

// Makes an accumulator's state for a window that never loses an input.
StatePtr start_growing(const Accumulator& accumulator, Environment& environment);

// Makes an accumulator's state for any window. A step takes constant or logarithmic time, apart from the size of the
// result. Only the percentiles shift a sorted array.
struct MovingAccumulator {
  std::string_view name;
  // `limit` is the accumulator's n, or 1.
  StatePtr (*start)(const Accumulator& accumulator, std::size_t limit, Environment& environment);
};
const MovingAccumulator* find_moving_accumulator(std::string_view name);

// The state of $shift gives the first input, or `fallback` if there is none or it is missing.
StatePtr start_shift(bson::Value fallback);

// The inputs of the next three states are arrays [x, y]. `unit_ms` is given if x is a date.
StatePtr start_covariance(bool of_sample);
StatePtr start_derivative(std::optional<std::int64_t> unit_ms);
StatePtr start_integral(std::optional<std::int64_t> unit_ms);

// The states of $locf and $expMovingAvg need a window that only grows.
StatePtr start_last_observation();
StatePtr start_exponential_average(bson::Decimal alpha);

}  // namespace sheaf::query::window
