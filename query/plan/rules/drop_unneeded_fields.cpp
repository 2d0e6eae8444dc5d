// Drops the fields that nothing needs right after the search, so that later nodes hold and copy less.
//
// MongoDB does the same, and results show it: a field that $set overwrites unread is added at the end, and an array on
// the way to a dotted path loses its scalars, which would have sorted as null.
#include <algorithm>

#include "engine/bson/builder.h"
#include "query/lang/project/projection_tree.h"
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// None of the paths lies below another, but they may repeat.
ProjectionPtr keeping(const std::vector<std::string>& paths) {
  ProjectionNode root;
  for (const std::string& path : std::set(paths.begin(), paths.end())) {
    root.add_leaf(path, ProjectionNode::Action::Include, ErrorCode::InternalError);
  }
  return make_tree_projection(std::move(root), ProjectionMode::Inclusion);
}

bson::Document specification_keeping(const std::vector<std::string>& paths) {
  bson::Builder stage;
  stage.open_document("$project");
  for (const std::string& path : paths) stage.add(path, true);
  if (std::ranges::none_of(paths, [](const std::string& path) { return starts_with_path(path, "_id"); }))
    stage.add("_id", false);
  return stage.close().finish();
}

// MongoDB sorts after the projection if that keeps every sorted path. Otherwise only whole fields may go.
void narrow(node::Sort& sort, std::vector<std::string> needed) {
  const auto is_needed = [&](std::string_view path) {
    return std::ranges::any_of(needed, [&](const std::string& kept) { return starts_with_path(path, kept); });
  };
  const std::vector<std::string>& sorted = sort.order.paths();
  if (!sort.narrowing_may_show || !std::ranges::all_of(sorted, is_needed)) {
    needed.insert(needed.end(), sorted.begin(), sorted.end());
    for (std::string& path : needed) path.resize(PathView(path).head().size());
  }
  sort.narrowing = keeping(needed);
  sort.narrowing_shows =
      !std::ranges::all_of(sorted, [&](const std::string& path) { return is_needed(PathView(path).head()); });
}

}  // namespace

bool rules::drop_unneeded_fields(Plan& plan, const RuleContext& /*context*/) {
  if (plan.size() < 2 || !plan[0].is<node::Search>()) return false;
  const SearchHead head(plan);
  const std::size_t rest = head.size + (head.size < plan.size() && plan[head.size].is<node::Sample>() ? 1 : 0);
  if (rest == plan.size()) return false;
  const std::size_t after_sort = head.size - head.slice.node_count;
  const bool holds_documents = head.sort != nullptr && !rows_needed(Nodes(plan).subspan(after_sort));
  const bool copies_documents =
      plan[rest].is<node::Facet>() || (rest + 1 < plan.size() && !field_use_of(plan[rest]).drops_rest);
  const auto needed = holds_documents || copies_documents ? fields_needed(Nodes(plan).subspan(rest)) : std::nullopt;
  if (!needed) return false;
  if (holds_documents) narrow(*plan[after_sort - 1].as<node::Sort>(), *needed);
  if (copies_documents)
    plan.emplace(node_at(plan, rest), node::Project{keeping(*needed)}, specification_keeping(*needed));
  return true;
}

}  // namespace sheaf::query
