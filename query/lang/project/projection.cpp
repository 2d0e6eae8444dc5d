#include "query/lang/project/projection.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/common/stack.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"
#include "query/lang/project/projection_tree.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Field;
using bson::Value;
using bson::ValueView;
using Action = ProjectionNode::Action;

constexpr ErrorCode path_collision = ErrorCode::ProjectionPathCollision;

std::string join_path(std::string_view parent, std::string_view name) {
  return parent.empty() ? std::string(name) : std::string(parent).append(".").append(name);
}

bool is_operator(ValueView value) {
  if (!value.is_document()) return false;
  const std::string_view first = value.as_document().front().name;
  return first.starts_with('$') && !is_dbref_name(first);
}

// The first element of a top-level array that passes an $elemMatch, in an array of its own.
class FirstMatch final : public Expression {
 public:
  explicit FirstMatch(Predicate elem_match) : elem_match_(std::move(elem_match)) {}

  Value evaluate(DocumentView root, Environment& environment) const override {
    const ValueView field = root[elem_match_.path];
    if (!field.is_array()) return {};
    const auto position = first_matching_element(elem_match_, field.as_array(), environment);
    if (!position) return {};
    return bson::Builder(bson::Type::Array).push(field.as_array()[*position]).finish_value();
  }

  Dependencies dependencies() const override { return {.paths = {elem_match_.path}}; }

 private:
  Predicate elem_match_;
};

// Reads the argument of find's $slice: a count, or a skip and a positive count. Returns nothing for any other.
std::optional<ProjectionNode::Slice> parse_slice(ValueView argument) {
  const auto clamped = [](ValueView number) {
    constexpr double limit = std::numeric_limits<std::int32_t>::max();
    return bson::is_nan(number) ? 0 : static_cast<std::int64_t>(std::clamp(bson::to_double(number), -limit, limit));
  };
  if (argument.is_number()) {
    const std::int64_t count = clamped(argument);
    return ProjectionNode::Slice{.skip = std::min<std::int64_t>(count, 0), .limit = std::abs(count)};
  }
  if (!argument.is_array() || argument.as_array().size() != 2) return std::nullopt;
  const ValueView skip = argument.as_array()[0];
  const ValueView limit = argument.as_array()[1];
  if (!skip.is_number() || !limit.is_number()) return std::nullopt;
  if (clamped(limit) <= 0) fail(ErrorCode::SliceInputInvalid, "the count after the skip of $slice must be positive");
  return ProjectionNode::Slice{.skip = clamped(skip), .limit = clamped(limit)};
}

// Reads the argument of $project, or with a filter the projection of find. An object parses one projection.
class ProjectionParser {
 public:
  ProjectionParser(const Filter* find_filter, CompileScope& scope) : find_filter_(find_filter), scope_(scope) {}

  ProjectionPtr parse(DocumentView specification) {
    parse_fields({}, specification);
    const std::size_t id = root_.find("_id");
    const bool names_id = id != root_.children().size();
    const bool includes_id = names_id && root_.children()[id].action == Action::Include;
    if (!includes_.value_or(includes_id || (has_elem_match_ && !has_slice_) ||
                            (has_meta_ && find_filter_ == nullptr))) {
      return make_tree_projection(std::move(root_), ProjectionMode::Amendment);
    }
    if (!names_id) root_.add_leaf("_id", Action::Include, path_collision);
    if (positional_path_.empty()) return make_tree_projection(std::move(root_), ProjectionMode::Inclusion);
    if (has_elem_match_) fail(ErrorCode::PositionalWithElemMatch, "a projection cannot have both $ and $elemMatch");
    return make_positional_projection(std::move(root_), std::move(positional_path_), *find_filter_);
  }

 private:
  void parse_fields(std::string_view parent, DocumentView fields) {
    check_stack_for_parsing();
    for (const auto [name, value] : fields) {
      const std::string path = join_path(parent, name);
      if (name.ends_with(".$")) {
        parse_positional(std::string_view(path).substr(0, path.size() - 2), value);
        continue;
      }
      check_field_path(path);
      if (value.is_bool() || value.is_number()) {
        parse_flag(path, value.is_truthy());
      } else if (is_operator(value)) {
        parse_operator(path, value);
      } else if (value.is_document()) {
        if (value.as_document().empty()) {
          fail(ErrorCode::NestedProjectionEmpty, "the projection of '{}' is empty", path);
        }
        parse_fields(path, value.as_document());
      } else {
        parse_computed(path, value);
      }
    }
  }

  // Only _id may be included in an exclusion, or excluded from an inclusion.
  void parse_flag(std::string_view path, bool includes) {
    root_.add_leaf(path, includes ? Action::Include : Action::Exclude, path_collision);
    if (path != "_id") {
      decide(includes, path,
             includes ? ErrorCode::InclusionInExclusionProjection : ErrorCode::ExclusionInInclusionProjection);
    }
  }

  void parse_computed(std::string_view path, ValueView expression) {
    root_.add_leaf(path, Action::Compute, path_collision).expression = parse_expression(expression, scope_);
    decide(
        true, path,
        expression.is_document() ? ErrorCode::ExpressionInExclusionProjection : ErrorCode::ValueInExclusionProjection);
  }

  void parse_positional(std::string_view path, ValueView value) {
    if (find_filter_ == nullptr) {
      fail(ErrorCode::PositionalProjectionOutsideFind, "only the projection of find can use $");
    }
    if (!value.is_bool() && !value.is_number()) {
      fail(ErrorCode::PositionalProjectionComputed, "'{}.$' can only be included", path);
    }
    if (!value.is_truthy()) fail(ErrorCode::PositionalProjectionExcluded, "'{}.$' cannot be excluded", path);
    if (!positional_path_.empty()) fail(ErrorCode::PositionalProjectionRepeated, "a projection can use $ only once");
    check_field_path(path);
    root_.add_leaf(path, Action::Include, path_collision);
    decide(true, path, ErrorCode::InclusionInExclusionProjection);
    positional_path_ = path;
  }

  // $slice, $elemMatch and $meta go with either kind. Left to themselves, $slice excludes, $elemMatch alone includes,
  // and $meta includes in a pipeline but not in find.
  void parse_operator(std::string_view path, ValueView value) {
    const auto [name, argument] = value.as_document().front();
    const bool may_be_of_find = find_filter_ != nullptr && value.as_document().size() == 1;
    if (name == "$meta" && value.as_document().size() == 1) {
      root_.add_leaf(path, Action::Compute, path_collision).expression = parse_expression(value, scope_);
      has_meta_ = true;
    } else if (may_be_of_find && name == "$elemMatch") {
      if (!PathView(path).is_last()) {
        fail(ErrorCode::ElemMatchProjectionNested, "$elemMatch projects only top-level fields, not '{}'", path);
      }
      if (!argument.is_document()) fail(ErrorCode::ElemMatchProjectionNotDocument, "$elemMatch needs a document");
      Predicate condition = parse_condition(path, value, scope_);
      if (any_node(condition, tests_document)) {
        fail(ErrorCode::QueryFeatureNotAllowed, "a projection cannot use $jsonSchema");
      }
      root_.add_leaf(path, Action::Compute, path_collision).expression =
          std::make_shared<FirstMatch>(std::move(condition));
      has_elem_match_ = true;
    } else if (const auto slice = may_be_of_find && name == "$slice" ? parse_slice(argument) : std::nullopt) {
      root_.add_leaf(path, Action::Slice, path_collision).slice = *slice;
      has_slice_ = true;
    } else {
      parse_computed(path, value);
    }
  }

  void decide(bool includes, std::string_view path, ErrorCode on_mix) {
    if (includes_.value_or(includes) != includes) {
      fail(on_mix, "a projection either excludes fields or includes and computes them, and '{}' does the other", path);
    }
    includes_ = includes;
  }

  const Filter* find_filter_;
  CompileScope& scope_;
  ProjectionNode root_;
  std::optional<bool> includes_;
  bool has_elem_match_ = false;
  bool has_meta_ = false;
  bool has_slice_ = false;
  std::string positional_path_;
};

class RootReplacement final : public Projection {
 public:
  explicit RootReplacement(ExpressionPtr new_root) : new_root_(std::move(new_root)) {}

  void apply(DocumentView input, Environment& environment, bson::Builder& out) const override {
    const Value root = new_root_->evaluate(input, environment);
    if (!root.is_document()) {
      fail(ErrorCode::NewRootNotDocument, "the new root must be a document, but is of type {}",
           bson::type_name(root.type()));
    }
    out.add_fields(root.as_document());
  }

  FieldUse field_use() const override { return FieldUse::only(); }

  Dependencies dependencies() const override {
    Dependencies all{.can_fail = true};
    all.add(new_root_->dependencies());
    return all;
  }

  // A root that is reached through an array is an error, so there is no array to look through.
  std::optional<Origin> origin_of(std::string_view path) const override {
    const std::string* root = new_root_->path();
    return root != nullptr ? std::optional(Origin{join_path(*root, path)}) : std::nullopt;
  }

 private:
  ExpressionPtr new_root_;
};

ProjectionPtr parse_project(Field stage, CompileScope& scope) {
  if (!stage.value.is_document()) fail(ErrorCode::ProjectArgumentNotDocument, "$project needs a document");
  if (stage.value.as_document().empty()) fail(ErrorCode::ProjectEmpty, "$project needs at least one field");
  return ProjectionParser(nullptr, scope).parse(stage.value.as_document());
}

void add_computed_fields(ProjectionNode& root, std::string_view parent, DocumentView fields, CompileScope& scope) {
  check_stack_for_parsing();
  for (const auto [name, value] : fields) {
    const std::string path = join_path(parent, name);
    check_field_path(path);
    if (!parent.empty() && !PathView(name).is_last()) {
      fail(ErrorCode::NestedFieldNameHasDot, "the name '{}' inside '{}' cannot have a dot", name, parent);
    }
    if (value.is_document() && !value.as_document().empty() && !is_operator(value)) {
      add_computed_fields(root, path, value.as_document(), scope);
    } else {
      root.add_leaf(path, Action::Compute, ErrorCode::AddFieldsPathCollision).expression =
          parse_expression(value, scope);
    }
  }
}

ProjectionPtr parse_add_fields(Field stage, CompileScope& scope) {
  if (!stage.value.is_document()) fail(ErrorCode::AddFieldsArgumentNotDocument, "{} needs a document", stage.name);
  ProjectionNode root;
  add_computed_fields(root, {}, stage.value.as_document(), scope);
  return make_tree_projection(std::move(root), ProjectionMode::Amendment);
}

ProjectionPtr parse_unset(Field stage, CompileScope&) {
  ProjectionNode root;
  const auto exclude = [&](ValueView path, ErrorCode if_no_string) {
    if (!path.is_string()) fail(if_no_string, "$unset needs a path or an array of paths, not {}", bson::describe(path));
    check_field_path(path.as_string());
    root.add_leaf(path.as_string(), Action::Exclude, path_collision);
  };
  if (stage.value.is_array()) {
    if (stage.value.as_array().empty()) fail(ErrorCode::UnsetEmpty, "$unset needs at least one path");
    for (const ValueView path : stage.value.as_array()) exclude(path, ErrorCode::UnsetPathNotString);
  } else {
    exclude(stage.value, ErrorCode::UnsetArgumentWrongType);
  }
  return make_tree_projection(std::move(root), ProjectionMode::Amendment);
}

ProjectionPtr parse_replace_with(Field stage, CompileScope& scope) {
  return std::make_shared<RootReplacement>(parse_expression(stage.value, scope));
}

ProjectionPtr parse_replace_root(Field stage, CompileScope& scope) {
  if (!stage.value.is_document()) fail(ErrorCode::ReplaceRootArgumentNotDocument, "$replaceRoot needs a document");
  const DocumentView options = stage.value.as_document();
  for (const Field option : options) {
    if (option.name != "newRoot") fail(ErrorCode::IDLUnknownField, "$replaceRoot has no option '{}'", option.name);
  }
  if (options.empty()) fail(ErrorCode::IDLFailedToParse, "$replaceRoot needs newRoot");
  return parse_replace_with(options.front(), scope);
}

struct ReshapingStage {
  std::string_view name;
  ProjectionPtr (*parse)(Field, CompileScope&);
};

constexpr ReshapingStage reshaping_stages[] = {
    {"$addFields", parse_add_fields},     {"$project", parse_project}, {"$replaceRoot", parse_replace_root},
    {"$replaceWith", parse_replace_with}, {"$set", parse_add_fields},  {"$unset", parse_unset},
};

}  // namespace

ProjectionPtr parse_find_projection(DocumentView specification, const Filter& filter, CompileScope& scope) {
  return specification.empty() ? nullptr : ProjectionParser(&filter, scope).parse(specification);
}

ProjectionPtr parse_reshaping_stage(Field stage, CompileScope& scope) {
  const auto* row = std::ranges::find(reshaping_stages, stage.name, &ReshapingStage::name);
  return row == std::end(reshaping_stages) ? nullptr : row->parse(stage, scope);
}

}  // namespace sheaf::query
