#include "query/pipeline/needed_fields.h"

#include "query/lang/common/path.h"
#include "query/lang/project/projection_tree.h"

namespace sheaf::query {
namespace {

using Paths = std::set<std::string, std::less<>>;

// Whether `path` lies below one of `paths`.
bool has_parent_in(const Paths& paths, std::string_view path) {
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    if (paths.contains(path.substr(0, dot))) return true;
  }
  return !path.empty() && paths.contains("");
}

bool is_within(const Paths& paths, std::string_view path) { return paths.contains(path) || has_parent_in(paths, path); }

void add_tested_paths(const Predicate& node, std::vector<std::string>& paths) {
  using enum Predicate::Kind;
  if (node.kind == And || node.kind == Or || node.kind == Not) {
    for (const Predicate& child : node.children) add_tested_paths(child, paths);
  } else if (node.kind != Expr) {
    paths.push_back(before_array_position(node.path));
  }
}

}  // namespace

NeededFields::NeededFields(std::span<const Step> steps) {
  Paths overwritten;
  for (const Step& step : steps) {
    const FieldUse& use = step.effect.fields;
    for (const std::string& path : use.reads) {
      if (!is_within(overwritten, path)) paths_.insert(path);
    }
    if (use.drops_rest) return;
    overwritten.insert(use.overwrites.begin(), use.overwrites.end());
  }
  paths_ = {""};
}

bool NeededFields::includes(std::string_view path) const { return is_within(paths_, path); }

std::vector<std::string> NeededFields::paths() const {
  std::vector<std::string> outermost;
  for (const std::string& path : paths_) {
    if (!has_parent_in(paths_, path)) outermost.push_back(path);
  }
  return outermost;
}

ProjectionPtr NeededFields::projection() const {
  if (includes("")) return nullptr;
  ProjectionNode root;
  for (const std::string& path : paths())
    root.add_leaf(path, ProjectionNode::Action::Include, ErrorCode::InternalError);
  return make_tree_projection(std::move(root), ProjectionMode::Inclusion);
}

std::string before_array_position(std::string_view path) {
  PathView rest(path);
  // A filter's path may be of any length, and a projection's may not.
  for (int depth = 1; depth < bson::max_depth && !rest.is_last() && !array_position(rest.tail().head()); ++depth) {
    rest = rest.tail();
  }
  return std::string(path.substr(0, path.size() - rest.text().size() + rest.head().size()));
}

std::vector<std::string> paths_tested_by(const Filter& filter) {
  std::vector<std::string> paths;
  add_tested_paths(filter.root(), paths);
  return paths;
}

}  // namespace sheaf::query
