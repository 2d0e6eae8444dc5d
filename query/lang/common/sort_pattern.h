#pragma once

#include <string>
#include <vector>

#include "engine/bson/order.h"

namespace sheaf::query {

// An order of documents, such as {level: -1, name: 1}.
class SortPattern {
 public:
  SortPattern() = default;  // No order.

  // Throws unless each field is a valid path with the direction 1 or -1.
  static SortPattern parse(bson::DocumentView specification);

  bool empty() const { return paths_.empty(); }
  const std::vector<std::string>& paths() const { return paths_; }
  bool is_descending(std::size_t field) const { return (descending_ >> field & 1) != 0; }

  // Bytes that sort as the documents should. A missing field counts as null, and an array as whichever of its elements
  // comes first in this order.
  std::string key_of(bson::DocumentView document, const bson::Collator* collator) const;

 private:
  std::vector<std::string> paths_;
  std::uint32_t descending_ = 0;  // A bit for each path.
};

}  // namespace sheaf::query
