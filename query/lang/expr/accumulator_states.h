#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/lang/expr/accumulator.h"
#include "query/lang/expr/sum.h"

// The state of each accumulator. $group keeps them on the heap, and the expressions of the same names on the stack.
namespace sheaf::query::expr {

using AccumulatorSettings = Accumulator::Settings;

// Which end of a sequence or an order an accumulator keeps.
enum class End : bool { Front, Back };

// Counts the memory of a state that grows with its input.
class GrowingState : public AccumulatorState {
 public:
  std::size_t memory_used() const final { return object_size + held_; }

 protected:
  void hold(std::size_t bytes);
  void release(std::size_t bytes) { held_ -= bytes; }

 private:
  static constexpr std::size_t object_size = 128;

  std::size_t held_ = 0;
};

class Total final : public AccumulatorState {
 public:
  void add(bson::ValueView input) override {
    if (input.is_number()) sum_.add(input);
  }
  bson::Value result() override { return sum_.total(); }
  std::size_t memory_used() const override { return sizeof *this; }

 private:
  Sum sum_;
};

class Average : public AccumulatorState {
 public:
  void add(bson::ValueView input) override;
  bson::Value result() override { return count_ == 0 ? bson::Value::null() : sum_.divided_by(count_); }
  std::size_t memory_used() const override { return sizeof *this; }

 protected:
  Sum sum_;
  std::int64_t count_ = 0;
};

class GroupAverage final : public Average {
 public:
  bson::Value result() override { return count_ == 0 ? bson::Value::null() : sum_.exactly_divided_by(count_); }
};

// The state of $stdDevPop and $stdDevSamp. It uses Welford's method, which needs one pass and does not subtract large
// squares.
class Deviation final : public AccumulatorState {
 public:
  enum class Of : bool { Population, Sample };

  explicit Deviation(Of of) : of_(of) {}

  void add(bson::ValueView input) override;
  bson::Value result() override;
  std::size_t memory_used() const override { return sizeof *this; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;  // The sum of the squared distances from the mean.
  Of of_;
};

class SingleValueState : public AccumulatorState {
 public:
  bson::Value result() final { return value_.is_missing() ? bson::Value::null() : value_; }
  std::size_t memory_used() const final { return sizeof *this + value_.bytes().size(); }

 protected:
  bson::Value value_;
};

// The state of $first and $last.
class FirstOrLast final : public SingleValueState {
 public:
  explicit FirstOrLast(End end) : end_(end) {}

  void add(bson::ValueView input) override;

 private:
  End end_;
};

// The state of $min and $max.
class MinOrMax final : public SingleValueState {
 public:
  MinOrMax(const AccumulatorSettings& settings, End end) : collator_(settings.collator), end_(end) {}

  void add(bson::ValueView input) override;

 private:
  const bson::Collator* collator_;
  End end_;
};

class List : public GrowingState {
 public:
  void add(bson::ValueView input) override;
  bson::Value result() final { return bson::Builder(elements_).finish_value(); }

 private:
  bson::Builder elements_{bson::Type::Array};
};

class DistinctList final : public List {
 public:
  explicit DistinctList(const AccumulatorSettings& settings) : collator_(settings.collator) {}

  void add(bson::ValueView input) override;

 private:
  const bson::Collator* collator_;
  absl::flat_hash_set<std::string> keys_;
};

// The state of $mergeObjects. A field keeps the place where its name first came, and the value that came last.
class MergedDocument final : public GrowingState {
 public:
  void add(bson::ValueView input) override;
  void set(std::string_view name, bson::ValueView value);
  bson::Value result() override;

 private:
  absl::flat_hash_map<std::string, std::size_t> positions_;
  std::vector<bson::Value> values_;
};

// The state of $firstN and $lastN.
class FirstOrLastN final : public GrowingState {
 public:
  FirstOrLastN(const AccumulatorSettings& settings, End end) : limit_(settings.limit), end_(end) {}

  void add(bson::ValueView input) override;
  bson::Value result() override;

 private:
  std::vector<bson::Value> ring_;
  std::size_t oldest_ = 0;
  std::size_t limit_;
  End end_;
};

// Keeps the values whose keys are at one end of the order. Equal keys are ordered by arrival, but never displace.
class Selection : public GrowingState {
 protected:
  Selection(const AccumulatorSettings& settings, End end) : limit_(settings.limit), end_(end) {}

  void offer(std::string_view key, bson::ValueView value);
  std::vector<bson::ValueView> values(End first) const;

  End end() const { return end_; }

 private:
  struct Entry {
    std::size_t memory_used() const { return sizeof *this + key.size() + value.bytes().size(); }

    std::string key;
    std::size_t arrival;
    bson::Value value;
  };

  static bool precedes(const Entry& left, const Entry& right, End first);

  std::vector<Entry> heap_;  // The entry to give up next is on top.
  std::size_t arrivals_ = 0;
  std::size_t limit_;
  End end_;
};

// The state of $minN and $maxN.
class MinOrMaxN final : public Selection {
 public:
  MinOrMaxN(const AccumulatorSettings& settings, End end) : Selection(settings, end), collator_(settings.collator) {}

  void add(bson::ValueView input) override;
  bson::Value result() override;

 private:
  const bson::Collator* collator_;
};

enum class Shape : bool { Single, Array };

// The state of $top, $bottom and their N forms. An input is an array: the document's sort key as binary data, and the
// output.
class TopOrBottom final : public Selection {
 public:
  TopOrBottom(const AccumulatorSettings& settings, End end, Shape shape) : Selection(settings, end), shape_(shape) {}

  static std::string_view key_in(bson::ValueView input) { return input.as_array()[0].as_binary().bytes; }

  void add(bson::ValueView input) override;
  bson::Value result() override;

 private:
  Shape shape_;
};

// The state of $percentile and $median. Results are exact: each is the least input that has the fraction of all inputs
// at or below it.
class Percentiles final : public GrowingState {
 public:
  Percentiles(const AccumulatorSettings& settings, Shape shape) : fractions_(settings.fractions), shape_(shape) {}

  void add(bson::ValueView input) override;
  void add_number(double number);      // NaN, which add() skips, may only be added alone.
  void remove(bson::ValueView input);  // Takes out an input that was added before.
  bson::Value result() override;

 private:
  void sort();

  std::shared_ptr<const std::vector<double>> fractions_;
  std::vector<double> numbers_;
  std::size_t sorted_ = 0;  // How many of the first numbers are in order.
  Shape shape_;
};

}  // namespace sheaf::query::expr
