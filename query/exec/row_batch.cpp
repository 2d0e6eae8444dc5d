#include "query/exec/row_batch.h"

#include <algorithm>

namespace sheaf::query {
namespace {

// Both are the most that the allocator serves from its fastest cache.
constexpr std::size_t least_block_size = 1000;
constexpr std::size_t least_rows = 32;

// Room for one row is built in, which is all that a lookup needs. Past that, doubling would allocate again and again.
template <class List>
void make_room(List& list) {
  if (list.size() == 1) list.reserve(least_rows);
}

}  // namespace

// Blocks double until one holds a whole batch, and that one is used again.
void RowBatch::reset(std::size_t wanted, std::size_t max_rows, std::size_t max_bytes) {
  if (!rows_.empty()) rows_.erase(rows_.begin(), rows_.end());  // clear() would give up the memory.
  if (!shared_.empty()) shared_.erase(shared_.begin(), shared_.end());
  if (block_size_ > 4 * max_bytes) {
    blocks_.clear();
    block_size_ = 0;
  } else if (blocks_.size() > 1) {
    blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  }
  block_used_ = bytes_ = 0;
  wanted_ = wanted;
  max_rows_ = std::min(wanted, max_rows);
  max_bytes_ = max_bytes;
}

std::string_view RowBatch::keep(std::string_view bytes) {
  if (block_size_ - block_used_ < bytes.size()) {
    const std::size_t size = std::max({bytes.size(), 2 * block_size_, least_block_size});
    blocks_.push_back(std::make_unique_for_overwrite<char[]>(size));
    block_size_ = size;
    block_used_ = 0;
  }
  char* const at = blocks_.back().get() + block_used_;
  block_used_ += bytes.size();
  bytes_ += bytes.size();
  return {at, bytes.copy(at, bytes.size())};
}

inline void RowBatch::keep(RowMeta& meta) {
  if (!meta.key.empty()) meta.key = keep(meta.key);
  meta.metadata = meta.metadata.empty() ? bson::DocumentView() : bson::DocumentView(keep(meta.metadata.bytes()).data());
}

void RowBatch::add(bson::DocumentView document, RowMeta meta) {
  make_room(rows_);
  keep(meta);
  rows_.push_back({document.empty() ? bson::DocumentView() : bson::DocumentView(keep(document.bytes()).data()), meta});
}

void RowBatch::add(std::string_view document, const SharedBytes& owner, RowMeta meta) {
  make_room(rows_);
  keep(meta);
  if (shared_.empty() || shared_.back() != owner) {
    make_room(shared_);
    shared_.push_back(owner);
  }
  bytes_ += document.size();
  rows_.push_back({bson::DocumentView(document.data()), meta});
}

}  // namespace sheaf::query
