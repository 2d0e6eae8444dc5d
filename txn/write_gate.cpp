#include "txn/write_gate.h"

#include "txn/wait.h"

namespace sheaf::txn {

void WriteGate::pass(const Interrupt& interrupt) {
  if (!is_closed()) return;
  Lock lock(mutex_);
  wait_until(changed_, lock, interrupt, [&] { return !is_closed(); });
}

void WriteGate::set_closings(std::int64_t count) {
  const Lock lock(mutex_);
  closings_ = count;
  changed_.notify_all();
}

}  // namespace sheaf::txn
