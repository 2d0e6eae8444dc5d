// The operator that chooses between plans by running them.
#include <algorithm>

#include "engine/base/fail.h"
#include "query/access/record_store.h"
#include "query/exec/access_count.h"
#include "query/exec/operators.h"
#include "query/plan/candidates.h"

namespace sheaf::query {
namespace {

// A plan that gives this many rows has shown its worth.
constexpr std::size_t rows_to_win = 101;

// In steps of an index scan.
constexpr std::int64_t cost_of_scanned = 3;
constexpr std::int64_t cost_of_fetched = 12;

// Most trials end before any plan has cost this much. The others go on in rounds, each twice as long as the last.
constexpr std::int64_t first_round = 2000;

std::int64_t cost_of(const Examined& examined) {
  return examined.keys + cost_of_scanned * examined.scanned + cost_of_fetched * examined.fetched;
}

// Counts the keys that a plan's index scans will meet, which is far cheaper than running the plan.
class KeyCounter {
 public:
  explicit KeyCounter(const Plan& plan) : waiting_(index_scans_of(plan)) {}

  bool is_done() const { return waiting_.empty(); }
  std::int64_t count() const { return count_; }

  void count_up_to(std::int64_t most, QueryContext& context) {
    const txn::Transaction::Unrecorded unrecorded(context.transaction);
    while (count_ < most && !is_done()) {
      context.interrupt().poll();
      const node::IndexScan& scan = *waiting_.back();
      if (!cursor_) cursor_ = type_of(*scan.path.index).open(scan.path, context.transaction);
      const IndexCursor::Step step = cursor_->next();
      ++count_;
      if (step == IndexCursor::Step::Entry && scan.skipping.fields > 0) cursor_->skip_past(scan.skipping.fields);
      if (step != IndexCursor::Step::End) continue;
      cursor_.reset();
      waiting_.pop_back();
    }
  }

 private:
  std::vector<const node::IndexScan*> waiting_;
  std::unique_ptr<IndexCursor> cursor_;
  std::int64_t count_ = 0;
};

// Runs the candidates side by side, always advancing the one that has cost least. The first to end wins, and unless all
// rows will be read, so does the first to fill a batch. There are no statistics to go stale, and the cost is a small
// multiple of the winner's own first steps. The winner keeps its rows, and goes on from where it is.
//
// Once a trial has become long, it also counts the keys in each candidate's ranges, to tell which is cheapest to
// finish. A scan of the collection takes part only if that is the scan.
class TrialOperator final : public Operator {
 public:
  TrialOperator(const node::Trial& trial, OperatorSite& site) : Operator(site), reads_all_(trial.reads_all) {
    runners_.reserve(site.node->branches.size());
    for (const Plan& branch : site.node->branches)
      runners_.push_back({.plan = branch, .is_racing = !branch[0].is<node::CollectionScan>()});
  }

  bool is_exhausted() override {
    return winner_ != nullptr && winner_->results.empty() && !winner_->failure && winner_->rows &&
           winner_->rows->is_exhausted();
  }

  void choose_plan() override { decide(all_rows); }

 private:
  struct Runner {
    const Plan& plan;
    bool is_racing = true;
    OperatorPtr rows;
    std::vector<RowBatch> batches;  // They hold the results.
    std::vector<Row> results;       // The winner's are reversed, and taken from the back.
    Examined examined;
    std::int64_t turns = 0;
    bool has_ended = false;
    std::exception_ptr failure;
    std::optional<KeyCounter> keys;
  };

  static std::int64_t cost_so_far(const Runner& runner) { return std::max(cost_of(runner.examined), runner.turns); }

  bool fill(RowBatch& batch) override {
    decide(batch.still_wanted());
    context().examined = context().examined + std::exchange(winner_->examined, {});
    std::vector<Row>& results = winner_->results;
    if (results.empty()) {
      if (winner_->failure) std::rethrow_exception(winner_->failure);
      if (!winner_->rows) winner_->rows = execution().open(winner_->plan);
      return !winner_->has_ended && winner_->rows->next(batch, batch.still_wanted());
    }
    for (; !results.empty() && !batch.is_full(); results.pop_back()) batch.add_view(results.back());
    return true;
  }

  void decide(std::size_t wanted) {
    if (winner_ != nullptr) return;
    const Examined examined = context().examined;
    {
      const txn::Transaction::Unrecorded unrecorded(context().transaction);
      winner_ = &run_trial();
    }
    context().examined = examined;  // Only the winner's work is reported.
    count_accesses(winner_->plan, execution());
    const std::size_t position = winner_ - runners_.data();
    if (execution().repeats_trials) execution().latest_trial = {position, cost_so_far(*winner_)};
    if (statistics() != nullptr) {
      statistics()->winner = position;
      statistics()->rivals =
          runners_.size() - (runners_.back().plan[0].is<node::CollectionScan>() && !runners_.back().is_racing ? 1 : 0);
    }
    // A serializable transaction must record the winner's reads and no others. And any transaction may change documents
    // between two batches, so there rows cannot be kept waiting. In those cases the winner starts again.
    const txn::Transaction& transaction = context().transaction;
    const bool restarts =
        transaction.is_serializable() || (transaction.is_multi_statement() && winner_->results.size() > wanted);
    for (Runner& runner : runners_) {
      runner.keys.reset();
      if (&runner != winner_ || restarts) forget(runner);
    }
    std::ranges::reverse(winner_->results);
  }

  void forget(Runner& runner) {
    runner.results.clear();
    runner.batches.clear();
    runner.rows.reset();
    runner.examined = {};
    runner.has_ended = false;
    runner.failure = nullptr;
    if (statistics() != nullptr) forget_statistics(runner.plan);
  }

  void forget_statistics(const Plan& plan) {
    for (const PlanNode& node : plan) {
      *execution().statistics_of(node) = {};
      for (const Plan& branch : node.branches) forget_statistics(branch);
    }
  }

  Runner& run_trial() {
    if (const auto& latest = execution().latest_trial; latest && latest->winner < runners_.size()) {
      Runner& favourite = runners_[latest->winner];
      while (can_advance(favourite) &&
             cost_so_far(favourite) < std::min(2 * latest->cost + 4 * cost_of_fetched, first_round)) {
        if (advance(favourite, 4)) return favourite;
      }
    }
    bool knows_cheapest = false;
    for (std::int64_t budget = first_round;; budget *= 2) {
      if (Runner* winner = race(budget)) return *winner;
      Runner* cheapest = knows_cheapest ? nullptr : cheapest_to_finish(budget);
      if (cheapest == nullptr) continue;
      cheapest->is_racing = knows_cheapest = true;
      if (reads_all_) return *cheapest;
    }
  }

  static bool can_advance(const Runner& runner) {
    return runner.is_racing && !runner.failure && runner.results.size() < rows_to_win;
  }

  // Null if none has won by the time that each has cost `budget`.
  Runner* race(std::int64_t budget) {
    for (;;) {
      Runner* next = nullptr;
      for (Runner& runner : runners_) {
        if (can_advance(runner) && (next == nullptr || cost_so_far(runner) < cost_so_far(*next))) next = &runner;
      }
      if (next == nullptr || cost_so_far(*next) >= budget) return nullptr;
      // Steps start small, so that the plan that reads least wins, and grow, so that they cost little.
      const bool is_alone = std::ranges::count_if(runners_, &Runner::is_racing) == 1;
      if (advance(*next, is_alone ? rows_to_win : 1 + cost_so_far(*next) / (8 * cost_of_fetched))) return next;
    }
  }

  // Returns whether the runner has won. An error may be one that another plan would never meet, so it only ends this
  // one.
  bool advance(Runner& runner, std::size_t steps) {
    const Examined before = context().examined;
    std::size_t& batch_rows = context().settings.batch_rows;
    const std::size_t usual_rows = std::exchange(batch_rows, std::min(batch_rows, steps));
    try {
      if (!runner.rows) runner.rows = execution().open(runner.plan);
      RowBatch batch;
      runner.has_ended = !runner.rows->next(batch, rows_to_win - runner.results.size());
      runner.results.insert(runner.results.end(), batch.rows().begin(), batch.rows().end());
      if (!batch.rows().empty()) runner.batches.push_back(std::move(batch));
    } catch (const Error&) {
      runner.failure = std::current_exception();
    }
    batch_rows = usual_rows;
    ++runner.turns;
    runner.examined = runner.examined + (context().examined - before);
    if (runner.failure) {
      context().interrupt().check();
      return std::ranges::all_of(runners_, [](const Runner& other) { return other.failure || !other.is_racing; });
    }
    // A sort gives rows only once it has read everything.
    return runner.has_ended || runner.rows->is_exhausted() || (!runner.results.empty() && is_blocking(runner.plan)) ||
           (!reads_all_ && runner.results.size() >= rows_to_win);
  }

  // The cost of reading all of a plan, if that is known to be less than `most`.
  std::optional<std::int64_t> cost_to_finish(Runner& runner, std::int64_t most) {
    if (const auto* scan = runner.plan[0].as<node::CollectionScan>()) {
      const std::int64_t cost = cost_of_scanned * RecordStore(context().transaction, *scan->collection).size().count;
      return cost < most ? std::optional(cost) : std::nullopt;
    }
    const std::int64_t per_key =
        std::max<std::int64_t>(1, cost_of(runner.examined) / std::max<std::int64_t>(1, runner.examined.keys));
    if (!runner.keys) runner.keys.emplace(runner.plan);
    runner.keys->count_up_to(most / per_key, context());
    return runner.keys->is_done() ? std::optional(runner.keys->count() * per_key) : std::nullopt;
  }

  // Null if counting for about as long as a round lasts does not tell.
  Runner* cheapest_to_finish(std::int64_t budget) {
    Runner* cheapest = nullptr;
    std::int64_t least = budget * cost_of_fetched / 2;
    for (Runner& runner : runners_) {
      const std::optional<std::int64_t> cost = runner.failure ? std::nullopt : cost_to_finish(runner, least);
      if (!cost || *cost >= least) continue;
      cheapest = &runner;
      least = *cost;
    }
    return cheapest;
  }

  bool reads_all_;
  std::vector<Runner> runners_;
  Runner* winner_ = nullptr;
};

}  // namespace

OperatorPtr open_operator(const node::Trial& node, OperatorSite& site) {
  return std::make_unique<TrialOperator>(node, site);
}

}  // namespace sheaf::query
