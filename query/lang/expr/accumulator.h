#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "query/lang/expr/expression.h"

namespace sheaf::query {

class SortPattern;

// What an accumulator has gathered for one group. It borrows nothing from its inputs, and belongs to one thread.
class AccumulatorState {
 public:
  virtual ~AccumulatorState() = default;

  // Adds a value that Accumulator::input() gave. Values must come in the order of their documents.
  // Throws ExceededMemoryLimit if this one state outgrows 100 MB, which spilling cannot help.
  virtual void add(bson::ValueView input) = 0;

  // The result is never missing, and borrows nothing. More inputs may be added afterwards, as a growing window does.
  virtual bson::Value result() = 0;

  // The approximate size of the state in bytes, the object itself included. Takes constant time.
  virtual std::size_t memory_used() const = 0;
};

// A compiled accumulator of $group, such as {$sum: "$price"}. Immutable and cheap to copy.
class Accumulator {
 public:
  // What a state is made from.
  struct Settings {
    const bson::Collator* collator = nullptr;
    std::size_t limit = 1;                                 // The `n` of $firstN and the other N accumulators.
    std::shared_ptr<const std::vector<double>> fractions;  // The `p` of $percentile.
  };

  struct Kind;

  static bool exists(std::string_view name);

  // Compiles {name: argument}. Throws if there is no such accumulator. An array is taken as one expression, as
  // $setWindowFields takes it: $group has to refuse it first (AccumulatorOperandIsArray).
  static Accumulator parse(std::string_view name, bson::ValueView argument, CompileScope& scope);

  std::string_view name() const;
  Dependencies dependencies() const;
  // The sortBy of $top, $bottom and their N forms. It is null for any other accumulator.
  const SortPattern* sort_by() const;

  // Evaluates all that a state needs of a document, so a stage may write it to disk and add it later. The value may be
  // missing, which is not the same as null, and it may borrow from `document`.
  bson::Value input(bson::DocumentView document, Environment& environment) const {
    return input_->evaluate(document, environment);
  }

  // Makes the state for a new group. `n` may refer to the fields of the group's key; pass a missing value if there is
  // no key.
  std::unique_ptr<AccumulatorState> start(bson::ValueView group_key, Environment& environment) const;
  // Evaluates the `n` for a group. It is 1 if the accumulator has none.
  std::size_t limit(bson::ValueView group_key, Environment& environment) const;

 private:
  Accumulator() = default;

  const Kind* kind_ = nullptr;
  ExpressionPtr input_;
  ExpressionPtr limit_;  // Null if the accumulator has no `n`.
  std::shared_ptr<const std::vector<double>> fractions_;
};

}  // namespace sheaf::query
