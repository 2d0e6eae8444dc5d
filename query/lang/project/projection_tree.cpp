#include "query/lang/project/projection_tree.h"

#include <absl/container/fixed_array.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "query/lang/common/path.h"
#include "query/lang/common/stack.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::DocumentView;
using bson::Field;
using bson::ValueView;
using Action = ProjectionNode::Action;

constexpr std::size_t max_children_to_scan = 8;

// Projects one document.
class Projector {
 public:
  Projector(ProjectionMode mode, DocumentView root, Environment& environment, Builder& out)
      : keeps_unnamed_(mode == ProjectionMode::Amendment), root_(root), environment_(environment), out_(out) {}

  // $slice does not reach into an array that is an element of another, and `slices` is false there.
  void write_fields(const ProjectionNode& parent, DocumentView input, bool slices = true) {
    const std::vector<ProjectionNode>& children = parent.children();
    absl::FixedArray<bool> is_written(children.size(), false);
    std::size_t unmet = children.size();
    for (auto field = input.begin(); field != input.end() && (keeps_unnamed_ || unmet != 0); ++field) {
      const std::size_t child = parent.find(field->name);
      if (child == children.size()) {
        if (keeps_unnamed_) out_.add(*field);
      } else if (!is_written[child]) {
        --unmet;
        if (children[child].action == Action::Compute && !keeps_unnamed_) continue;
        is_written[child] = true;
        write_field(children[child], *field, slices);
      }
    }
    if (!parent.computes) return;
    for (std::size_t child = 0; child < children.size(); ++child) {
      if (children[child].computes && !is_written[child]) {
        write_field(children[child], {children[child].name, {}}, slices);
      }
    }
  }

 private:
  void write_field(const ProjectionNode& node, Field field, bool slices) {
    switch (node.action) {
      case Action::Descend:
        return descend(node, field, slices);
      case Action::Compute:
        out_.add(field.name, node.expression->evaluate(root_, environment_));
        return;
      case Action::Slice:
        if (slices && field.value.is_array()) return write_slice(node.slice, field);
        [[fallthrough]];
      case Action::Include:
        out_.add(field);
        return;
      case Action::Exclude:
        return;
    }
  }

  // A computed field needs a document to be in, which takes the place of a scalar or of a missing value.
  void descend(const ProjectionNode& node, Field field, bool slices) {
    check_stack_for_parsing();
    if (field.value.is_array()) {
      out_.open_array(field.name);
      for (const Field element : field.value.as_document()) {
        environment_.interrupt->poll();
        descend(node, element, slices && !element.value.is_array());
      }
      out_.close();
    } else if (field.value.is_document() || node.computes) {
      out_.open_document(field.name);
      write_fields(node, field.value.is_document() ? field.value.as_document() : DocumentView(), slices);
      out_.close();
    } else if (keeps_unnamed_) {
      out_.add(field);
    }
  }

  void write_slice(ProjectionNode::Slice slice, Field field) {
    const bson::ArrayView array = field.value.as_array();
    if (slice.skip < 0) slice.skip += static_cast<std::int64_t>(array.size());
    out_.open_array(field.name);
    for (const ValueView element : array) {
      if (slice.skip-- > 0) continue;
      if (slice.limit-- == 0) break;
      out_.push(element);
    }
    out_.close();
  }

  bool keeps_unnamed_;
  DocumentView root_;
  Environment& environment_;
  Builder& out_;
};

void add_included_paths(const ProjectionNode& node, const std::string& path, std::vector<std::string>& paths) {
  if (node.action == Action::Include || node.action == Action::Slice) paths.push_back(path);
  for (const ProjectionNode& child : node.children()) add_included_paths(child, path + "." + child.name, paths);
}

Dependencies dependencies_below(const ProjectionNode& node) {
  Dependencies all = node.expression ? node.expression->dependencies() : Dependencies();
  for (const ProjectionNode& child : node.children()) {
    if (child.computes) all.add(dependencies_below(child));
  }
  return all;
}

// The origin of a path in a top-level field that is computed. `below` is the rest of the path, with its leading dot.
std::optional<Origin> origin_of_computed(const Expression& expression, std::string_view below) {
  const std::string* source = expression.path();
  if (source == nullptr || source->empty()) return std::nullopt;
  return Origin::of_copy(*source, below);
}

class TreeProjection final : public Projection {
 public:
  TreeProjection(ProjectionNode root, ProjectionMode mode) : root_(std::move(root)), mode_(mode) {}

  void apply(DocumentView input, Environment& environment, Builder& out) const override {
    Projector(mode_, input, environment, out).write_fields(root_, input);
  }

  FieldUse field_use() const override {
    FieldUse use = mode_ == ProjectionMode::Inclusion ? FieldUse::only() : FieldUse::passing();
    for (const ProjectionNode& field : root_.children()) {
      if (field.action == Action::Compute) {
        use.overwrites.push_back(field.name);
      } else if (field.computes) {
        use.reads.push_back(field.name);  // A nested result goes into each element of the arrays on its way.
      } else {
        add_included_paths(field, field.name, use.reads);
      }
    }
    return use;
  }

  Dependencies dependencies() const override { return dependencies_below(root_); }

  std::optional<Origin> origin_of(std::string_view path) const override {
    const ProjectionNode* node = &root_;
    auto likeness = Origin::Likeness::Exact;
    for (PathView rest(path);; rest = rest.tail()) {
      const std::size_t position = node->find(rest.head());
      const bool is_named = position != node->children().size();
      const Action unnamed = mode_ == ProjectionMode::Amendment ? Action::Include : Action::Exclude;
      const Action action = is_named ? node->children()[position].action : unnamed;
      if (action == Action::Include) return Origin{std::string(path), likeness};
      if (action == Action::Compute && node == &root_) {
        return origin_of_computed(*node->children()[position].expression, path.substr(rest.head().size()));
      }
      if (action != Action::Descend || rest.is_last()) return std::nullopt;
      node = &node->children()[position];
      // Projecting inside a field may drop the scalars of an array there, or turn them into documents.
      likeness = std::max(likeness, node->computes ? Origin::Likeness::SameScalars : Origin::Likeness::SameValue);
    }
  }

 private:
  ProjectionNode root_;
  ProjectionMode mode_;
};

class PositionalProjection final : public Projection {
 public:
  PositionalProjection(ProjectionNode root, std::string path, Filter filter)
      : root_(std::move(root)), path_(std::move(path)), filter_(std::move(filter)) {}

  bool is_positional() const override { return true; }

  void apply(DocumentView input, Environment& environment, Builder& out) const override {
    Builder cut;
    cut_array(input, PathView(path_), filter_.matched_position(input, environment), cut);
    Projector(ProjectionMode::Inclusion, input, environment, out).write_fields(root_, cut.finish_view());
  }

 private:
  void cut_array(DocumentView input, const PathView& path, std::optional<std::size_t> position, Builder& out) const {
    for (const auto [name, value] : input) {
      if (name == path.head() && value.is_array()) {
        if (!position) {
          fail(ErrorCode::PositionalProjectionNoMatch, "'{}.$' needs a filter that matches an element of an array",
               path_);
        }
        const ValueView element = value.as_array()[*position];
        if (element.is_missing()) {
          fail(ErrorCode::PositionalProjectionNoElement, "'{}' has no element where the filter matched", path_);
        }
        out.open_array(name).push(element).close();
      } else if (name == path.head() && value.is_document() && !path.is_last()) {
        cut_array(value.as_document(), path.tail(), position, out.open_document(name));
        out.close();
      } else {
        out.add(name, value);
      }
    }
  }

  ProjectionNode root_;
  std::string path_;
  Filter filter_;
};

}  // namespace

ProjectionNode& ProjectionNode::add_leaf(std::string_view path, Action leaf_action, ErrorCode on_collision) {
  ProjectionNode* node = this;
  for (PathView rest(path);; rest = rest.tail()) {
    node->computes = node->computes || leaf_action == Action::Compute;
    const std::size_t child = node->find(rest.head());
    const bool is_new = child == node->children_.size();
    node = is_new ? &node->add_child(rest.head()) : &node->children_[child];
    if (!is_new && (rest.is_last() || node->action != Action::Descend)) {
      fail(on_collision, "the path '{}' collides with another that holds it or lies below it", path);
    }
    if (rest.is_last()) break;
  }
  node->action = leaf_action;
  node->computes = leaf_action == Action::Compute;
  return *node;
}

ProjectionNode& ProjectionNode::add_child(std::string_view child) {
  children_.emplace_back(child);
  if (children_.size() > max_children_to_scan) {
    if (!positions_) positions_ = std::make_unique<decltype(positions_)::element_type>();
    for (std::size_t i = positions_->size(); i < children_.size(); ++i) positions_->emplace(children_[i].name, i);
  }
  return children_.back();
}

std::size_t ProjectionNode::find(std::string_view child) const {
  if (!positions_) return std::ranges::find(children_, child, &ProjectionNode::name) - children_.begin();
  const auto found = positions_->find(absl::string_view(child.data(), child.size()));
  return found == positions_->end() ? children_.size() : found->second;
}

ProjectionPtr make_tree_projection(ProjectionNode root, ProjectionMode mode) {
  return std::make_shared<TreeProjection>(std::move(root), mode);
}

ProjectionPtr make_positional_projection(ProjectionNode root, std::string path, Filter filter) {
  return std::make_shared<PositionalProjection>(std::move(root), std::move(path), std::move(filter));
}

}  // namespace sheaf::query
