#include "query/write/batches.h"

#include <exception>

namespace sheaf::query {
namespace {

constexpr std::size_t max_batch_items = 512;
constexpr std::size_t max_batch_bytes = std::size_t{1} << 20;

}  // namespace

void run_in_batches(const WriteContext& context, std::size_t& next, std::size_t end, const BatchedWork& work) {
  const bool in_transaction = context.open_transaction != nullptr;
  std::size_t batch_items = in_transaction ? SIZE_MAX : max_batch_items;
  while (next < end) {
    std::size_t count = 0;
    std::exception_ptr failure;
    context.run([&](txn::Transaction& transaction) {
      count = 0;
      failure = nullptr;
      work.begin(transaction);
      try {
        while (count < std::min(batch_items, end - next) &&
               (in_transaction || transaction.written_bytes() < max_batch_bytes)) {
          context.interrupt.poll();
          work.apply(transaction, next + count);
          ++count;
        }
      } catch (const txn::Conflict&) {
        batch_items = std::max<std::size_t>(batch_items / 2, 1);
        throw;
      } catch (const Error&) {
        if (count == 0) throw;
        failure = std::current_exception();
      }
      if (work.finish) work.finish(transaction, next, count);
    });
    next += count;
    if (work.committed) work.committed();
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace sheaf::query
