#include "query/plan/rules/condition_passage.h"

#include <algorithm>
#include <map>

#include "query/lang/match/parser.h"
#include "query/plan/node_properties.h"

namespace sheaf::query {
namespace {

using Likeness = Origin::Likeness;
using FindOrigin = std::function<std::optional<Origin>(std::string_view path)>;

// Whether all that it reads of a document, it reads through expressions.
bool is_expression(const Predicate& test) {
  return test.path.empty() && (test.kind == Predicate::Kind::Expr ||
                               (!test.children.empty() && std::ranges::all_of(test.children, is_expression)));
}

std::optional<Passage> trace(const Filter& condition, const Dependencies& dependencies, const FindOrigin& origin_of) {
  std::map<std::string_view, std::string> sources;
  Likeness likeness = Likeness::Exact;
  bool is_renamed = false;
  for (const std::string& path : dependencies.paths) {
    std::optional<Origin> origin = origin_of(path);
    if (!origin) return std::nullopt;
    likeness = std::max(likeness, origin->likeness);
    is_renamed = is_renamed || origin->path != path;
    sources[path] = std::move(origin->path);
  }
  const bool is_equivalent =
      likeness == Likeness::Exact || (likeness == Likeness::SameValue && is_expression(condition.root()));
  // A number in a path may be a position, and the node may have moved the elements.
  if (!is_equivalent &&
      (!seeks_scalars(condition.root()) || std::ranges::any_of(dependencies.paths, has_array_position)))
    return std::nullopt;
  return Passage{
      is_renamed ? with_paths(condition, [&](std::string_view path) { return sources.at(path); }) : condition,
      is_equivalent};
}

// The part of `path` after `prefix`, with its leading dot.
std::optional<std::string_view> below(std::string_view path, std::string_view prefix) {
  return starts_with_path(path, prefix) ? std::optional(path.substr(prefix.size())) : std::nullopt;
}

std::optional<Origin> origin_in_key(const node::Group& group, std::string_view path) {
  for (const node::KeyPart& part : group.key_parts) {
    const std::optional<std::string_view> rest = below(path, part.name.empty() ? "_id" : "_id." + part.name);
    if (rest && !part.path.empty()) return Origin::of_copy(part.path, *rest);
  }
  return std::nullopt;
}

// A partition's key cannot be an array, but a field of that key can.
std::optional<Origin> origin_in_partition(const node::Window& window, std::string_view path) {
  const auto is_whole_part = [&](const node::KeyPart& part) {
    return !part.path.empty() && starts_with_path(path, part.path) &&
           (part.name.empty() || PathView(part.path).is_last());
  };
  return std::ranges::any_of(window.partition_parts, is_whole_part) ? window.amendment->origin_of(path) : std::nullopt;
}

}  // namespace

std::optional<Passage> pass_before(const PlanNode& node, const Filter& condition, const bson::Collator* collator) {
  const Dependencies dependencies = dependencies_of(condition.root());
  if (node.is<node::Sort, node::UnionWith>()) return Passage{condition};
  if (dependencies.can_fail && !is_one_to_one(node) && !node.is<node::AddImages>()) return std::nullopt;

  // A condition on a key must keep or drop each group whole.
  const auto* group = node.as<node::Group>();
  const auto* window = node.as<node::Window>();
  if (group != nullptr || window != nullptr) {
    if (!treats_equal_values_alike(condition.root(), collator)) return std::nullopt;
    return trace(condition, dependencies, [&](std::string_view path) {
      return group != nullptr ? origin_in_key(*group, path) : origin_in_partition(*window, path);
    });
  }
  if (dependencies.paths.empty() && !node.is<node::Project, node::Join, node::Unwind>()) return std::nullopt;
  return trace(condition, dependencies, [&](std::string_view path) { return origin_of(node, path); });
}

std::optional<Filter> pass_inside(const node::Join& join, const Filter& condition) {
  if (join.graph || !join.unwind || join.unwind->preserves_empty || !join.unwind->position_path.empty())
    return std::nullopt;
  const std::vector<std::string> paths = dependencies_of(condition.root()).paths;
  const auto is_inside = [&](const std::string& path) { return below(path, join.as).value_or("").size() > 1; };
  if (paths.empty() || !std::ranges::all_of(paths, is_inside)) return std::nullopt;
  return with_paths(condition, [&](std::string_view path) { return std::string(path.substr(join.as.size() + 1)); });
}

}  // namespace sheaf::query
