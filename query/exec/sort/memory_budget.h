#pragma once

#include "engine/base/memory_pool.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

// How much of its input one operator may hold in memory before it spills. That has two bounds: the operator's own, in
// QuerySettings, and the working memory that all queries of the store share. A query that may not use the disk is
// bound only by the first, so that it never fails because of what others do.
class MemoryBudget {
 public:
  // Every operator may hold this much, however little is left.
  static constexpr std::size_t guaranteed_bytes = std::size_t{256} << 10;

  explicit MemoryBudget(const QueryContext& context);
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget() { release(); }

  // Whether the operator may hold `bytes` in all. If so, they are counted as its own until release().
  bool admits(std::size_t bytes) { return bytes <= granted_ || try_grow(bytes); }
  std::size_t granted() const { return granted_; }
  void release();

  // Whether an operator that has read its input had better spill it now. Its cursor may stay open for minutes, and
  // running queries need room too.
  bool is_wanted_back() const;

  // Throws unless an operator that has outgrown its budget may go on with a temporary file.
  void require_disk_use() const;

 private:
  bool try_grow(std::size_t bytes);

  const QueryContext& context_;
  MemoryPool& pool_;
  std::size_t granted_ = 0;
};

}  // namespace sheaf::query
