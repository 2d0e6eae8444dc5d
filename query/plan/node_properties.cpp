#include "query/plan/node_properties.h"

#include <algorithm>
#include <set>

#include "query/lang/common/stack.h"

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

// The part of a path that is sure to name fields: that before a number, which may be a position in an array.
std::string before_array_position(std::string_view path) {
  PathView rest(path);
  // A filter's path may be of any length, and a projection's may not.
  for (int depth = 1; depth < bson::max_depth && !rest.is_last() && !array_position(rest.tail().head()); ++depth) {
    rest = rest.tail();
  }
  return std::string(path.substr(0, path.size() - rest.text().size() + rest.head().size()));
}

// What a node's own expressions and paths depend on, without its branches.
struct OwnDependencies {
  Dependencies operator()(const auto& /*other*/) const { return {}; }
  Dependencies operator()(const node::Documents& documents) const { return documents.list->dependencies(); }
  Dependencies operator()(const node::Project& project) const { return project.projection->dependencies(); }
  Dependencies operator()(const node::Sort& sort) const { return {.paths = sort.order.paths()}; }
  Dependencies operator()(const node::Sample& /*sample*/) const { return {.is_random = true}; }
  Dependencies operator()(const node::Unwind& unwind) const { return {.paths = {unwind.path}}; }
  Dependencies operator()(const node::Window& window) const { return window.dependencies; }
  Dependencies operator()(const node::Group& group) const { return both(*group.key, group.fields); }
  Dependencies operator()(const node::BucketAuto& buckets) const { return both(*buckets.value, buckets.fields); }

  Dependencies operator()(const node::Match& match) const {
    Dependencies all = dependencies_of(match.conditions);
    for (std::string& path : all.paths) path = before_array_position(path);
    return all;
  }

  Dependencies operator()(const node::Redact& redact) const {
    Dependencies all;
    all.add(redact.verdict->dependencies(), redact.current_slot);
    return all;
  }

  Dependencies operator()(const node::Densify& densify) const {
    Dependencies all{.paths = densify.partition_paths};
    all.paths.push_back(densify.path);
    return all;
  }

  Dependencies operator()(const node::Join& join) const {
    Dependencies all = join.variables.dependencies_with({});
    if (!join.local_path.empty()) all.paths.push_back(before_array_position(join.local_path));
    if (join.graph) all.add(join.graph->start->dependencies());
    return all;
  }

  static Dependencies both(const Expression& key, const AccumulatedFields& fields) {
    Dependencies all = key.dependencies();
    all.add(fields.dependencies());
    return all;
  }
};

// What a node does with its input, apart from what its dependencies read.
FieldUse shape_of(const PlanNode& node) {
  if (const auto* project = node.as<node::Project>()) return project->projection->field_use();
  if (const auto* window = node.as<node::Window>()) return window->amendment->field_use();
  if (const auto* unwind = node.as<node::Unwind>(); unwind != nullptr && !unwind->position_path.empty()) {
    return FieldUse::passing({}, {unwind->position_path});
  }
  if (const auto* join = node.as<node::Join>()) {
    if (!join->unwind || join->unwind->position_path.empty()) return FieldUse::passing({}, {join->as});
    return FieldUse::passing({}, {join->as, join->unwind->position_path});
  }
  if (node.is<node::Facet>()) {
    FieldUse use = FieldUse::only();
    for (const Plan& facet : node.branches) {
      const std::vector<std::string> read =
          fields_needed(Nodes(facet).subspan(1)).value_or(std::vector<std::string>{""});
      use.reads.insert(use.reads.end(), read.begin(), read.end());
    }
    return use;
  }
  if (node.is<node::Count, node::Group, node::BucketAuto>()) return FieldUse::only();
  const bool passes_rows = node.is<node::Match, node::Sort, node::Skip, node::Limit, node::Sample, node::Unwind,
                                   node::Densify, node::UnionWith>();
  return passes_rows ? FieldUse::passing() : FieldUse();
}

std::optional<Origin> origin_beside(std::string_view path, const node::Unwind& unwind) {
  std::optional<Origin> origin = Origin::beside(path, unwind.path);
  if (!origin || unwind.position_path.empty()) return origin;
  const std::optional<Origin> other = Origin::beside(path, unwind.position_path);
  return other && other->likeness < origin->likeness ? origin : other;
}

bool is_order_free(const node::Group& group) {
  constexpr std::string_view names[] = {"$sum", "$count", "$avg", "$min", "$max", "$minN", "$maxN"};
  return std::ranges::all_of(group.fields.accumulators(), [&](const Accumulator& accumulator) {
    return std::ranges::find(names, accumulator.name()) != std::end(names);
  });
}

// Set if the key is made of plain fields, and all accumulators take the same one row of a group.
std::optional<Needs::FirstPerGroup> first_per_group(const node::Group& group) {
  Needs::FirstPerGroup first{.tells_missing_from_null = group.key_parts.size() > 1};
  for (const node::KeyPart& part : group.key_parts) {
    if (part.path.empty()) return std::nullopt;
    first.paths.push_back(part.path);
  }
  const std::vector<Accumulator>& accumulators = group.fields.accumulators();
  for (const Accumulator& accumulator : accumulators) {
    const std::string_view name = accumulator.name();
    if (name != "$first" && name != "$last" && name != "$top" && name != "$bottom") return std::nullopt;
    const bool takes_last = name == "$last" || name == "$bottom";
    SortPattern order = accumulator.sort_by() != nullptr ? *accumulator.sort_by() : SortPattern();
    const bool is_first = &accumulator == accumulators.data();
    if (!is_first && (takes_last != first.takes_last || order.to_bson().bytes() != first.order.to_bson().bytes()))
      return std::nullopt;
    first.takes_last = takes_last;
    first.order = std::move(order);
  }
  return first.paths.empty() ? std::nullopt : std::optional(first);
}

// The same demand in terms of the input of a node that maps each row to one row.
std::optional<Needs::FirstPerGroup> before(const PlanNode& node, Needs::FirstPerGroup first) {
  const auto trace = [&](std::string& path) {
    const std::optional<Origin> origin = origin_of(node, path);
    if (origin) path = origin->path;
    return origin && origin->likeness <= (first.is_distinct ? Origin::Likeness::Exact : Origin::Likeness::SameValue);
  };
  if (!std::ranges::all_of(first.paths, trace)) return std::nullopt;
  const SortPattern order = std::exchange(first.order, {});
  for (std::size_t field = 0; field < order.paths().size(); ++field) {
    std::string path = order.paths()[field];
    if (!trace(path) || std::ranges::count(first.order.paths(), path) > 0) return std::nullopt;
    first.order.add(std::move(path), order.is_descending(field));
  }
  return first;
}

// The fields of its input that a projection copies to these paths. It can do without all others, unless it could then
// fail.
std::optional<std::vector<std::string>> fields_copied(const PlanNode& node, std::vector<std::string> paths) {
  if (!node.is<node::Project>() || dependencies_of(node).can_fail) return std::nullopt;
  for (std::string& path : paths) {
    std::optional<Origin> origin = origin_of(node, path);
    if (!origin || origin->likeness != Origin::Likeness::Exact) return std::nullopt;
    path = std::move(origin->path);
  }
  return paths;
}

// Turns what is needed of a node's output into what is needed of its input, apart from the fields.
void hand_down(const PlanNode& node, Needs& needs) {
  if (const auto* group = node.as<node::Group>()) {
    needs = {.reads_all = true, .ignores_order = is_order_free(*group), .first_per = first_per_group(*group)};
  } else if (node.is<node::Count, node::Sample>()) {
    needs = {.reads_all = true, .ignores_order = true};
  } else if (node.is<node::Sort, node::BucketAuto, node::Out, node::MergeInto>()) {
    needs = {.reads_all = true};
  } else if (const auto* present = node.as<node::Present>()) {
    needs.shows_keys = present->shows_key;
  } else if (node.is<node::Annotate>()) {
    needs = {.shows_keys = true};
  } else if (is_one_to_one(node)) {
    if (needs.first_per) needs.first_per = before(node, *std::move(needs.first_per));
  } else if (node.is<node::Match, node::Unwind, node::Join, node::Redact, node::UnionWith>()) {
    needs.first_per.reset();
  } else {
    needs = {};
  }
}

}  // namespace

FieldUse field_use_of(const PlanNode& node) {
  FieldUse use = shape_of(node);
  for (std::string& path : std::visit(OwnDependencies(), node.action).paths) use.reads.push_back(std::move(path));
  return use;
}

Dependencies dependencies_of(const PlanNode& node) {
  check_stack_for_parsing();
  Dependencies inner;
  for (const Plan& branch : node.branches) {
    for (const PlanNode& other : branch) inner.add(dependencies_of(other));
  }
  inner.paths.clear();
  Dependencies all = std::visit(OwnDependencies(), node.action);
  all.add(node.is<node::Join>() ? node.as<node::Join>()->variables.dependencies_with(inner) : inner);
  return all;
}

bool varies(const Dependencies& dependencies) { return dependencies.reads_variables() || dependencies.is_random; }

bool is_one_to_one(const PlanNode& node) {
  return node.is<node::Project>() || (node.is<node::Join>() && !node.as<node::Join>()->unwind);
}

std::optional<Origin> origin_of(const PlanNode& node, std::string_view path) {
  if (node.is<node::Match>()) return Origin{std::string(path)};
  if (path.empty()) return std::nullopt;
  if (const auto* project = node.as<node::Project>()) return project->projection->origin_of(path);
  if (const auto* unwind = node.as<node::Unwind>()) return origin_beside(path, *unwind);
  if (const auto* join = node.as<node::Join>()) {
    return join->unwind ? origin_beside(path, *join->unwind) : Origin::beside(path, join->as);
  }
  if (node.is<node::Redact>()) return Origin{std::string(path), Origin::Likeness::SameScalars};
  const std::string_view field = PathView(path).head();
  if (node.is<node::AddImages>() && field != "fullDocument" && field != "fullDocumentBeforeChange")
    return Origin{std::string(path)};
  return std::nullopt;
}

RowSlice::RowSlice(Nodes nodes) {
  const auto advanced_by = [&](std::size_t count) {
    return std::min<std::size_t>(begin + std::min<std::size_t>(count, INT64_MAX), INT64_MAX);
  };
  for (; node_count < nodes.size(); ++node_count) {
    if (const auto* skip = nodes[node_count].as<node::Skip>()) {
      begin = advanced_by(skip->count);
    } else if (const auto* limit = nodes[node_count].as<node::Limit>()) {
      end = std::min(end.value_or(SIZE_MAX), advanced_by(limit->count));
    } else {
      break;
    }
  }
}

// Like MongoDB, it looks for nothing but $skip and $limit past an $unwind. Whether a sort has a limit can show.
std::optional<std::size_t> rows_needed(Nodes nodes) {
  std::size_t skipped = 0;
  for (bool has_unwound = false; !nodes.empty();) {
    const RowSlice slice(nodes);
    if (slice.end) return std::min<std::size_t>(skipped + *slice.end, INT64_MAX);
    skipped = std::min<std::size_t>(skipped + slice.begin, INT64_MAX);
    if (slice.node_count == 0) {
      const auto* unwind = nodes[0].as<node::Unwind>();
      if (unwind != nullptr ? !unwind->preserves_empty : has_unwound || !is_one_to_one(nodes[0])) break;
      has_unwound = unwind != nullptr;
    }
    nodes = nodes.subspan(std::max<std::size_t>(slice.node_count, 1));
  }
  return std::nullopt;
}

std::optional<std::vector<std::string>> fields_needed(Nodes nodes, const Needs& of_output) {
  if (nodes.empty()) return of_output.fields;
  Paths needed;
  Paths overwritten;
  const auto add = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (!is_within(overwritten, path)) needed.insert(path);
    }
  };
  bool reaches_output = true;
  for (auto node = nodes.begin(); reaches_output && node != nodes.end(); ++node) {
    const FieldUse use = field_use_of(*node);
    add(use.reads);
    reaches_output = !use.drops_rest;
    overwritten.insert(use.overwrites.begin(), use.overwrites.end());
  }
  if (reaches_output && of_output.fields) add(*of_output.fields);
  if ((reaches_output && !of_output.fields) || needed.contains("")) return std::nullopt;
  std::vector<std::string> outermost;
  std::ranges::copy_if(needed, std::back_inserter(outermost),
                       [&](const std::string& path) { return !has_parent_in(needed, path); });
  return outermost;
}

Needs needs_of(Nodes nodes, const Needs& of_output) {
  Needs needs = of_output;
  for (std::size_t at = nodes.size(); at-- > 0;) {
    auto fields = needs.fields ? fields_copied(nodes[at], *needs.fields) : std::nullopt;
    if (!fields) fields = fields_needed(nodes.subspan(at, 1), needs);
    hand_down(nodes[at], needs);
    needs.fields = std::move(fields);
  }
  return needs;
}

}  // namespace sheaf::query
