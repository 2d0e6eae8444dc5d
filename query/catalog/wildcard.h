#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/catalog/index_spec.h"

namespace sheaf::query {

// The paths that a wildcard index covers. It holds an entry for each scalar under them, and none for documents and
// arrays as wholes.
class WildcardPaths {
 public:
  // The path has no array positions.
  using Visit = std::function<void(std::string_view path, bson::ValueView scalar)>;

  // Throws if the wildcardProjection is malformed.
  WildcardPaths(const IndexSpec& spec, std::size_t field);

  bool covers(std::string_view path) const;
  void for_each_scalar(bson::DocumentView document, const Visit& visit) const;

 private:
  void add_projection(bson::DocumentView fields, const std::string& prefix);
  void walk(bson::ValueView value, std::string& path, const Visit& visit) const;

  std::vector<std::string> included_;  // If there are none, everything but excluded_.
  std::vector<std::string> excluded_;
  bool covers_id_ = false;
};

}  // namespace sheaf::query
