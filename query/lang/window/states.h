#pragma once

#include <deque>
#include <memory>

#include "query/lang/expr/accumulator.h"

// What the functions of $setWindowFields keep while their window moves.
namespace sheaf::query::window {

// The inputs in a window, oldest first. Of one that never loses any, only the first and the last.
using Inputs = std::deque<bson::Value>;

class State {
 public:
  virtual ~State() = default;

  // Each is called before `window` changes.
  virtual void add(bson::ValueView /*input*/, const Inputs& /*window*/) {}
  virtual void remove_oldest(const Inputs& /*window*/) {}

  virtual bson::Value result(const Inputs& window) = 0;
};

using StatePtr = std::unique_ptr<State>;

// For a window that never loses an input.
StatePtr start_growing(const Accumulator& accumulator, Environment& environment);

// For any window. A step takes constant or logarithmic time, apart from the size of the result. Only the percentiles
// shift a sorted array.
struct MovingAccumulator {
  std::string_view name;
  // `limit` is the accumulator's n, or 1.
  StatePtr (*start)(const Accumulator& accumulator, std::size_t limit, Environment& environment);
};
const MovingAccumulator* find_moving_accumulator(std::string_view name);

// The first input, or `fallback` if there is none or it is missing.
StatePtr start_shift(bson::Value fallback);

// These take arrays [x, y]. `unit_ms` is given if x is a date.
StatePtr start_covariance(bool of_sample);
StatePtr start_derivative(std::optional<std::int64_t> unit_ms);
StatePtr start_integral(std::optional<std::int64_t> unit_ms);

// These two need a window that only grows.
StatePtr start_last_observation();
StatePtr start_exponential_average(bson::Decimal alpha);

}  // namespace sheaf::query::window
