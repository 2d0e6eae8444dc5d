#pragma once

#include <functional>
#include <optional>

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

// Work on many items, each of which is atomic by itself. Its address serves as its txn::BulkJob.
struct BatchedWork {
  // Starts an attempt at a batch, before any item. Forgets whatever an earlier attempt counted.
  std::function<void(txn::Transaction&)> begin;
  // An item that throws anything but Conflict must have written nothing.
  std::function<void(txn::Transaction&, std::size_t item)> apply;
  // Optional: runs before the commit of a batch, which did `count` items from `first` on.
  std::function<void(txn::Transaction&, std::size_t first, std::size_t count)> finish;
  // Optional: runs once the batch can no longer be undone by a conflict.
  std::function<void()> committed;

  // Whether an item may take long and write little, as a search does. A batch then also ends after some milliseconds.
  bool has_slow_items = false;

  // Whether one item can affect another only through keys that both claim, or by making it fail. A second thread then
  // commits each batch while the next is filled, so `committed` may come after the next batch's `begin` and `apply`.
  bool has_independent_items = false;
};

// Does the items from `next` up to `end`, and advances `next` past those that are done. If an item throws, those before
// it are kept and `next` names it.
//
// Outside a transaction, items share commits, which is several times faster than one each. A batch is small, so memory
// is bounded and claims are held briefly. One that meets a conflict is done again up to that item, so the items before
// it are committed before anything waits.
void run_in_batches(const WriteContext& context, std::size_t& next, std::size_t end, const BatchedWork& work);

}  // namespace sheaf::query
