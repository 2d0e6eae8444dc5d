#pragma once

#include <string>
#include <vector>

#include "query/catalog/index_spec.h"

namespace sheaf::query {

// The paths that a wildcard index covers.
class WildcardPaths {
 public:
  // Throws if the wildcardProjection is malformed.
  WildcardPaths(const IndexSpec& spec, std::size_t field);

  bool covers(std::string_view path) const;
  bool covers_all_below(std::string_view path) const;  // And the path itself.

 private:
  void add_projection(bson::DocumentView fields, const std::string& prefix);

  std::vector<std::string> included_;  // If there are none, everything but excluded_.
  std::vector<std::string> excluded_;
  bool covers_id_ = false;
};

}  // namespace sheaf::query
