#pragma once

#include <span>
#include "query/exec/row_batch.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

class Execution;
class Operator;
struct PlanNode;

using OperatorPtr = std::unique_ptr<Operator>;

// Reads an operator row by row, and owns it.
class RowReader {
 public:
  explicit RowReader(OperatorPtr source = nullptr) : source_(std::move(source)) {}

  // Null at the end. The row is valid until the next call. `wanted` counts this one: see Operator::next().
  const Row* next(std::size_t wanted) {
    while (!has_row()) {
      if (!load(wanted)) return nullptr;
    }
    return &take();
  }

  // The same in steps, for an operator that must do bounded work in each call. load() asks the source once, if no row
  // is waiting, and returns false at the end.
  bool load(std::size_t wanted);
  bool has_row() { return position_ < batch_.rows().size(); }
  std::span<const Row> waiting() { return std::span(batch_.rows()).subspan(position_); }
  const Row& take() { return batch_.rows()[position_++]; }

  bool is_exhausted();
  bool is_open() const { return source_ != nullptr; }
  Operator& source() const { return *source_; }
  OperatorPtr release();

 private:
  OperatorPtr source_;
  RowBatch batch_;
  std::size_t position_ = 0;
};

// What explain reports of one node. Each figure but `rows` includes the work of the nodes that feed it.
struct NodeStatistics {
  std::int64_t rows = 0;
  std::int64_t nanoseconds = 0;
  Examined examined;
  std::size_t winner = 0;  // The branch that a Trial chose.
  std::size_t rivals = 0;  // How many of its branches took part.
  bool has_spilled = false;
  std::int64_t collection_scans = 0;  // For a Probe, whose plans for each row are not kept.
  std::vector<std::string> indexes_used;
};

// What an operator is made from.
struct OperatorSite {
  Execution& execution;
  const PlanNode* node;  // Null for an operator that only helps another, and has no statistics of its own.
  OperatorPtr input;     // Null for a source.
};

// Runs one node of a plan, which outlives it. It pulls what it needs from its input, so results stream.
class Operator {
 public:
  explicit Operator(OperatorSite& site);
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator();

  // Replaces the batch's rows by the next ones, and returns false if there are none left. It may return true with no
  // rows, after a bounded amount of work. Asking again after the end does no harm.
  //
  // `wanted` is how many rows the caller is sure to read. No operator does work for any more than that: it could raise
  // an error that a limit would have hidden, or widen what a serializable transaction has read.
  bool next(RowBatch& batch, std::size_t wanted);

  // Whether next() is sure to find nothing, as far as that is known without looking. It lets a cursor close together
  // with a batch that is exactly full.
  virtual bool is_exhausted() { return false; }

  // Makes the choices that are left until the plan runs, so that explain can show them.
  virtual void choose_plan();

 protected:
  // Adds rows to an empty batch. Returns false if no more will follow them. A pipeline recurses through this, so work
  // that needs much room on the stack is kept out of line.
  virtual bool fill(RowBatch& batch) = 0;

  // For an operator that makes one document or one Row at a time, which `produce` gives until it has no more.
  template <class Produce>
  bool fill_with(RowBatch& batch, Produce produce) {
    while (!batch.is_full()) {
      const auto made = produce();
      if (!made) return false;
      batch.add(*made);
    }
    return true;
  }

  // What to ask of the input if one of its rows may give any number of outputs.
  static std::size_t wanted_singly(const RowBatch& batch) { return batch.still_wanted() == all_rows ? all_rows : 1; }

  bool is_input_exhausted();

  Execution& execution() const { return execution_; }
  QueryContext& context() const { return context_; }
  Environment& environment() const { return context_.environment; }
  RowReader& input() { return input_; }
  NodeStatistics* statistics() const { return statistics_; }  // Null unless the query is being explained.

 private:
  [[gnu::noinline]] bool fill_and_measure(RowBatch& batch);

  Execution& execution_;
  QueryContext& context_;
  NodeStatistics* statistics_;
  std::size_t depth_;  // How many operators are chained up to this one.
  RowReader input_;
};

}  // namespace sheaf::query
