#include "query/exec/sort/memory_budget.h"

#include "engine/base/fail.h"
#include "txn/transaction.h"

namespace sheaf::query {

MemoryBudget::MemoryBudget(const QueryContext& context)
    : context_(context), pool_(context.transaction.engine().working_memory()) {}

// It asks for an eighth more than is needed, so that it seldom has to ask.
bool MemoryBudget::try_grow(std::size_t bytes) {
  const std::size_t limit = context_.settings.memory_budget;
  if (bytes > limit) return false;
  const std::size_t growth = std::min(bytes + bytes / 8, limit) - granted_;
  if (bytes <= guaranteed_bytes || !context_.allow_disk_use) {
    pool_.take(growth);
  } else if (!pool_.try_take(growth)) {
    return false;
  }
  granted_ += growth;
  return true;
}

void MemoryBudget::release() { pool_.give_back(std::exchange(granted_, 0)); }

bool MemoryBudget::is_wanted_back() const {
  return context_.allow_disk_use && granted_ > guaranteed_bytes && pool_.used() - granted_ > pool_.capacity() / 4;
}

void MemoryBudget::require_disk_use() const {
  if (context_.allow_disk_use) return;
  fail(ErrorCode::QueryExceededMemoryLimitNoDiskUseAllowed,
       "a stage needs more than {} bytes of memory, and allowDiskUse is false", context_.settings.memory_budget);
}

}  // namespace sheaf::query
