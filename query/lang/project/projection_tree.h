#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "query/lang/expr/expression.h"
#include "query/lang/project/projection.h"

namespace sheaf::query {

// What a projection does to one field.
class ProjectionNode {
 public:
  enum class Action { Descend, Include, Exclude, Compute, Slice };

  // The part of an array that $slice keeps. A negative `skip` counts from the end.
  struct Slice {
    std::int64_t skip = 0;
    std::int64_t limit = 0;
  };

  explicit ProjectionNode(std::string_view name = {}) : name(name) {}

  // Adds a leaf at a valid path below this node, and any parents that it lacks.
  // Throws `on_collision` if the path holds another leaf's, or lies below one.
  ProjectionNode& add_leaf(std::string_view path, Action action, ErrorCode on_collision);

  // The position in children() of the child with this name, or the number of children if there is none.
  std::size_t find(std::string_view child) const;
  // The children are in the order in which they were written.
  const std::vector<ProjectionNode>& children() const { return children_; }

  std::string name;
  Action action = Action::Descend;
  bool computes = false;  // Whether this node or one below it computes a value.
  ExpressionPtr expression;
  Slice slice;

 private:
  ProjectionNode& add_child(std::string_view child);

  std::vector<ProjectionNode> children_;
  // Finds a child by its name. It is null unless there are many children.
  std::unique_ptr<absl::flat_hash_map<std::string, std::size_t>> positions_;
};

enum class ProjectionMode {
  Inclusion,  // Drops the fields that the tree does not name. Computed fields go after the included ones.
  // Keeps those fields, as exclusions and $addFields do. A computed field takes the place of the stored one.
  Amendment,
};

ProjectionPtr make_tree_projection(ProjectionNode root, ProjectionMode mode);

// Makes an inclusion that first cuts the first array on `path` down to the element that `filter` matched.
ProjectionPtr make_positional_projection(ProjectionNode root, std::string path, Filter filter);

}  // namespace sheaf::query
