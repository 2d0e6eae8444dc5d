#include "query/catalog/collection_state.h"

#include <algorithm>

#include "txn/transaction.h"

namespace sheaf::query {

void ChangeCapture::add(txn::Timestamp committed, RecordId record) {
  const std::lock_guard lock(mutex_);
  changes_.emplace_back(committed, record);
}

std::vector<RecordId> ChangeCapture::take_until(txn::Timestamp time) {
  std::vector<RecordId> records;
  {
    const std::lock_guard lock(mutex_);
    auto change = changes_.begin();
    for (; change != changes_.end() && change->first <= time; ++change) records.push_back(change->second);
    changes_.erase(changes_.begin(), change);
  }
  std::ranges::sort(records);
  records.erase(std::unique(records.begin(), records.end()), records.end());
  return records;
}

std::shared_ptr<ChangeCapture> CollectionState::start_capture() {
  std::erase_if(captures_, [](const auto& capture) { return capture.expired(); });
  auto capture = std::make_shared<ChangeCapture>();
  captures_.push_back(capture);
  return capture;
}

void CollectionState::note_change(txn::Transaction& writer, RecordId record) const {
  for (const auto& weak : captures_) {
    if (auto capture = weak.lock()) writer.on_commit([capture, record](auto time) { capture->add(time, record); });
  }
}

}  // namespace sheaf::query
