#include "query/exec/modify/batches.h"

#include <algorithm>
#include <exception>

#include "engine/base/clock.h"
#include "txn/background_commit.h"

namespace sheaf::query {
namespace {

// RocksDB inserts a large batch faster, since its keys lie closer together. But nothing overlaps with filling the first
// batch or with committing the last, so even a small job is cut into several.
constexpr std::size_t least_batch_items = 128;
constexpr std::size_t max_batch_items = 512;
constexpr std::size_t least_batches = 8;
constexpr std::size_t max_batch_bytes = std::size_t{1} << 20;
constexpr std::int64_t max_batch_ms = 20;

// While the batch before is still being written, a batch may as well go on growing, up to this many times its size.
constexpr std::size_t max_batch_growth = 4;

struct ItemBatch {
  std::size_t first = 0;
  std::size_t count = 0;       // The items that are done.
  std::exception_ptr failure;  // Of the item after them.
};

// One call of run_in_batches().
class BatchedRun {
 public:
  BatchedRun(const WriteContext& context, std::size_t& next, std::size_t end, const BatchedWork& work)
      : context_(context), next_(next), end_(end), work_(work) {}

  void run_in(txn::Transaction& open) {
    ItemBatch batch{.first = next_};
    fill(batch, end_ - next_, open);
    report(batch);
  }

  void run_plainly() {
    const std::size_t usual_items = std::clamp((end_ - next_) / least_batches, least_batch_items, max_batch_items);
    // Otherwise each item of an unordered request would fill a whole batch, only to be refused.
    std::size_t items = engine().store().is_refusing() ? 1 : usual_items;
    for (; next_ < end_; items = usual_items) {
      ItemBatch batch{.first = next_};
      auto transaction = std::make_unique<txn::Transaction>(engine());
      for (;;) {
        try {
          fill(batch, items, *transaction);
          is_worth_overlapping(batch, *transaction) ? transaction->stage_commit() : transaction->commit();
          break;
        } catch (const txn::Conflict& conflict) {
          transaction->restart_after(conflict, context_.interrupt);
        }
      }
      transaction->has_ended() ? report(batch) : overlap(batch, usual_items, std::move(transaction));
    }
  }

 private:
  txn::Engine& engine() const { return context_.catalog.engine(); }

  void fill(ItemBatch& batch, std::size_t items, txn::Transaction& transaction) {
    for (std::size_t most_items = std::min(max_batch_growth * items, end_ - batch.first);;) {
      batch = {.first = batch.first};
      if (is_bulk_ && !transaction.is_multi_statement()) transaction.join(&work_);
      work_.begin(transaction);
      try {
        apply_items(batch, items, most_items, transaction);
        break;
      } catch (const txn::Conflict&) {
        if (transaction.is_multi_statement() || batch.count == 0) throw;
        most_items = batch.count;
        transaction.restart();
      } catch (const Error&) {
        if (batch.count == 0) throw;
        batch.failure = std::current_exception();
        break;
      }
    }
    if (work_.finish) work_.finish(transaction, batch.first, batch.count);
  }

  void apply_items(ItemBatch& batch, std::size_t items, std::size_t most_items, txn::Transaction& transaction) {
    const std::int64_t until_ms = work_.has_slow_items ? steady_ms() + max_batch_ms : 0;
    const auto is_full = [&] {
      return (batch.count >= items && !background_.is_busy()) || transaction.written_bytes() >= max_batch_bytes ||
             (work_.has_slow_items && steady_ms() >= until_ms);
    };
    do {
      context_.interrupt.poll();
      work_.apply(transaction, batch.first + batch.count);
    } while (++batch.count < most_items && (transaction.is_multi_statement() || !is_full()));
  }

  bool is_worth_overlapping(const ItemBatch& batch, const txn::Transaction& transaction) const {
    return work_.has_independent_items && !batch.failure && batch.first + batch.count < end_ &&
           !transaction.has_racing_writes();
  }

  // Fills each batch while the one before it is being committed, for as long as that goes well.
  void overlap(ItemBatch batch, std::size_t items, std::unique_ptr<txn::Transaction> transaction) {
    background_.follow_with(std::move(transaction));
    for (bool goes_on = true; goes_on;) {
      ItemBatch following{.first = batch.first + batch.count};
      transaction = fill_ahead(following, items);
      goes_on = transaction != nullptr;
      background_.follow_with(std::move(transaction));
      report(std::exchange(batch, following));
    }
  }

  // The snapshot may lack the batch before. Whatever that batch could change for this one shows here as a Conflict or
  // another Error, which may be spurious. So the batch ends before such an item, and returns null if it is the first.
  std::unique_ptr<txn::Transaction> fill_ahead(ItemBatch& batch, std::size_t items) try {
    if (batch.first == end_) return nullptr;
    auto transaction = std::make_unique<txn::Transaction>(engine());
    fill(batch, items, *transaction);
    batch.failure = nullptr;
    if (transaction->has_racing_writes()) return nullptr;
    transaction->stage_commit();
    return transaction;
  } catch (const Error&) {
    return nullptr;
  }

  void report(const ItemBatch& batch) {
    next_ += batch.count;
    if (work_.committed) work_.committed();
    if (batch.failure) std::rethrow_exception(batch.failure);
  }

  const WriteContext& context_;
  std::size_t& next_;
  const std::size_t end_;
  const BatchedWork& work_;
  const bool is_bulk_ = work_.has_independent_items && end_ - next_ > least_batch_items;
  txn::BackgroundCommit background_;
};

}  // namespace

void run_in_batches(const WriteContext& context, std::size_t& next, std::size_t end, const BatchedWork& work) {
  if (next >= end) return;
  BatchedRun run(context, next, end, work);
  context.open_transaction != nullptr ? run.run_in(*context.open_transaction) : run.run_plainly();
}

}  // namespace sheaf::query
