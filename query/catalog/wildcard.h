#pragma once

#include <string>
#include <vector>

#include "query/catalog/index_spec.h"

namespace sheaf::query {

// The paths that a wildcard index covers. It holds an entry for each scalar under them, and none for documents and
// arrays as wholes.
class WildcardPaths {
 public:
  struct Leaf {
    std::string path;  // Without array positions.
    bson::ValueView value;
  };

  // Throws if the wildcardProjection is malformed.
  WildcardPaths(const IndexSpec& spec, std::size_t field);

  bool covers(std::string_view path) const;
  std::vector<Leaf> leaves_of(bson::DocumentView document) const;

 private:
  void add_projection(bson::DocumentView fields, const std::string& prefix);
  void collect(bson::ValueView value, std::string& path, std::vector<Leaf>& leaves) const;

  std::vector<std::string> included_;  // If there are none, everything but excluded_.
  std::vector<std::string> excluded_;
  bool covers_id_ = false;
};

}  // namespace sheaf::query
