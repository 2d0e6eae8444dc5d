#include "query/exec/modify/batches.h"

#include <exception>

namespace sheaf::query {
namespace {

constexpr std::size_t max_batch_items = 512;
constexpr std::size_t max_batch_bytes = std::size_t{1} << 20;

struct ItemBatch {
  std::size_t first = 0;
  std::size_t count = 0;       // The items that are done.
  std::exception_ptr failure;  // Of the item after them.
};

void fill(ItemBatch& batch, std::size_t end, txn::Transaction& transaction, const BatchedWork& work,
          Interrupt& interrupt) {
  const bool is_plain = !transaction.is_multi_statement();
  std::size_t wanted = is_plain ? std::min(end - batch.first, max_batch_items) : end - batch.first;
  for (;;) {
    batch = {.first = batch.first};
    work.begin(transaction);
    try {
      for (; batch.count < wanted && (!is_plain || transaction.written_bytes() < max_batch_bytes); ++batch.count) {
        interrupt.poll();
        work.apply(transaction, batch.first + batch.count);
      }
      return;
    } catch (const txn::Conflict&) {
      if (!is_plain || batch.count == 0) throw;
      wanted = batch.count;
      transaction.restart();
    } catch (const Error&) {
      if (batch.count == 0) throw;
      batch.failure = std::current_exception();
      return;
    }
  }
}

}  // namespace

void run_in_batches(const WriteContext& context, std::size_t& next, std::size_t end, const BatchedWork& work) {
  for (const std::size_t first = next; next < end;) {
    // Otherwise each item of an unordered request would fill a whole batch, only to be refused.
    const bool goes_singly = next == first && context.catalog.engine().store().is_refusing();
    ItemBatch batch{.first = next};
    context.run([&](txn::Transaction& transaction) {
      fill(batch, goes_singly ? next + 1 : end, transaction, work, context.interrupt);
      if (work.finish) work.finish(transaction, batch.first, batch.count);
    });
    next += batch.count;
    if (work.committed) work.committed();
    if (batch.failure) std::rethrow_exception(batch.failure);
  }
}

}  // namespace sheaf::query
