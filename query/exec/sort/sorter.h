#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "query/plan/query_context.h"

namespace sheaf::query {

// Sorts pairs of bytes by their keys, keeping equal keys in the order in which they were added. Past its
// MemoryBudget it writes sorted runs to a temporary file, or throws if the context may not use the disk.
class Sorter {
 public:
  struct Pair {
    std::string_view key;
    std::string_view value;
  };

  // With a limit only that many come out, and memory stays in proportion to it.
  explicit Sorter(QueryContext& context, std::optional<std::size_t> limit = {});
  ~Sorter();

  bool may_keep(std::string_view key) const;  // False if enough pairs are known to come before it.
  void add(std::string_view key, std::string_view value);

  // The first call ends the input. A pair is valid until the next call.
  std::optional<Pair> next();

  bool has_spilled() const;

 private:
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace sheaf::query
