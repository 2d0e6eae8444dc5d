#include "query/lang/update/update.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/order.h"
#include "query/lang/common/path.h"
#include "query/lang/match/parser.h"
#include "query/lang/project/projection.h"
#include "query/lang/update/description.h"
#include "query/lang/update/editor.h"
#include "query/lang/update/update_path.h"

namespace sheaf::query {
namespace {

using bson::Document;
using bson::DocumentView;
using bson::Type;
using bson::ValueView;

[[noreturn]] void fail_for_changed_id(ValueView id) {
  fail(ErrorCode::ImmutableField, "the update would change the _id {}, which cannot change", bson::describe(id));
}

// Returns the fields of `document` after `id`, which takes the place of the document's own _id.
Document with_id_first(ValueView id, DocumentView document) {
  bson::Builder result;
  result.add("_id", id);
  for (const bson::Field field : document) {
    if (field.name != "_id") result.add(field);
  }
  return result.finish();
}

// Returns the replacement, with the old _id if it has none. It may have an equal _id of another type.
Document keeping_id(ValueView old_id, DocumentView replacement) {
  const ValueView id = replacement["_id"];
  if (id.is_missing()) return with_id_first(old_id, replacement);
  if (!old_id.is_missing() && !bson::equal(id, old_id)) {
    if (is_operator_document(id)) fail(ErrorCode::DollarPrefixedFieldName, "a name in an _id cannot start with $");
    if (id.is_array() || id.type() == Type::Regex || id.type() == Type::Undefined) {
      fail(ErrorCode::InvalidIdField, "an _id cannot be of type {}", bson::type_name(id.type()));
    }
    fail_for_changed_id(old_id);
  }
  return replacement.front().name == "_id" ? Document::copy_of(replacement) : with_id_first(id, replacement);
}

// The document that an upsert starts from: the filter's equalities, or with `only_id` just that of _id.
Document seed_from(const Filter& filter, bool only_id, Environment& environment) {
  if (filter.has_expr()) fail(ErrorCode::QueryFeatureNotAllowed, "the filter of an upsert cannot use $expr");
  std::vector<ModifierPtr> modifiers;
  std::vector<Edit> edits;
  for (const Predicate& condition : conjuncts(filter.root())) {
    if (condition.kind != Predicate::Kind::Equal || (only_id && !starts_with_path(condition.path, "_id"))) continue;
    modifiers.push_back(make_set(condition.path, condition.operand));
    edits.push_back({condition.path, modifiers.back().get()});
  }
  sort_edits(edits, ErrorCode::NotSingleValueField);
  if (only_id && !edits.empty() && edits.front().path != "_id") {
    fail(ErrorCode::NotExactValueField, "an upsert by replacement needs the whole _id, not '{}'", edits.front().path);
  }
  return apply_edits(edits, {}, {.original = {}, .is_insert = true, .environment = environment}).value_or(Document());
}

struct UpdateOperator {
  std::string_view name;
  ModifierPtr (*parse)(const ModifierUse&);
};

constexpr UpdateOperator update_operators[] = {
    {"$addToSet", parse_add_to_set},
    {"$bit", parse_bit},
    {"$currentDate", parse_current_date},
    {"$inc", parse_inc},
    {"$max", parse_max},
    {"$min", parse_min},
    {"$mul", parse_mul},
    {"$pop", parse_pop},
    {"$pull", parse_pull},
    {"$pullAll", parse_pull_all},
    {"$push", parse_push},
    {"$rename", parse_rename},
    {"$set", parse_set},
    {"$setOnInsert", parse_set_on_insert},
    {"$unset", parse_unset},
};

class OperatorUpdate final : public Update {
 public:
  OperatorUpdate(DocumentView specification, ArrayFilters array_filters, CompileScope& scope)
      : array_filters_(std::move(array_filters)) {
    try {
      for (const bson::Field field : specification) parse_operator(field, scope);
    } catch (const Error&) {
      sort_edits(edits_);  // A conflict among the paths so far comes before a fault in the last one's argument.
      throw;
    }
    sort_edits(edits_);
    array_filters_.check_all_used();
  }

  std::optional<Document> apply(DocumentView document, const Filter& filter, Environment& environment) const override {
    const auto position = is_positional_ ? filter.matched_position(document, environment) : std::nullopt;
    return edit({.original = document, .is_insert = false, .environment = environment}, position);
  }

  std::optional<Document> describe(DocumentView before, DocumentView after) const override {
    return describe_edits(before, after, edits_);
  }

  Document make_upsert(const Filter& filter, Environment& environment) const override {
    const Document seed = seed_from(filter, false, environment);
    const Document result =
        edit({.original = seed, .is_insert = true, .environment = environment}, std::nullopt).value_or(seed);
    return with_id_first(result["_id"], result);
  }

 private:
  void parse_operator(bson::Field field, CompileScope& scope) {
    const auto* row = std::ranges::find(update_operators, field.name, &UpdateOperator::name);
    if (row == std::end(update_operators)) {
      fail(ErrorCode::FailedToParse, "'{}' is not an update operator", field.name);
    }
    if (!field.value.is_document()) fail(ErrorCode::FailedToParse, "{} needs a document of paths", field.name);
    for (const auto [path, argument] : field.value.as_document()) {
      check_update_path(path);
      const ModifierUse use{field.name, path, argument, scope};
      if (row->parse == parse_rename) {
        add(argument.is_string() ? argument.as_string() : path, parse_rename, use);
        add(path, parse_unset, use);
      } else {
        add(path, row->parse, use);
      }
    }
  }

  void add(std::string_view path, decltype(UpdateOperator::parse) parse, const ModifierUse& use) {
    edits_.push_back({path, nullptr});
    edits_.back().modifier = modifiers_.emplace_back(parse(use)).get();
    array_filters_.use_in(path);
    is_positional_ = is_positional_ || find_positional(path);
    changes_id_ = changes_id_ || starts_with_path(path, "_id");
  }

  std::optional<Document> edit(const UpdateContext& context, std::optional<std::size_t> position) const {
    std::optional<Document> result =
        is_positional_ ? edit_at(position, context) : apply_edits(edits_, array_filters_, context);
    if (result && changes_id_) {
      const ValueView id = context.original["_id"];
      if (!id.is_missing() && !id.is_identical_to((*result)["_id"])) fail_for_changed_id(id);
    }
    return result;
  }

  // Writes the position in the place of each `$`. It may turn out to be one that another path names.
  std::optional<Document> edit_at(std::optional<std::size_t> position, const UpdateContext& context) const {
    if (!position) fail(ErrorCode::BadValue, "the update uses $, but the filter matched no element of an array");
    std::vector<Edit> edits = edits_;
    std::vector<std::string> paths;
    paths.reserve(edits.size());
    for (Edit& edit : edits) {
      if (const auto dollar = find_positional(edit.path)) {
        edit.path = paths.emplace_back(edit.path).replace(*dollar, 1, std::to_string(*position));
      }
    }
    sort_edits(edits);
    return apply_edits(edits, array_filters_, context);
  }

  ArrayFilters array_filters_;
  std::vector<ModifierPtr> modifiers_;
  std::vector<Edit> edits_;
  bool is_positional_ = false;
  bool changes_id_ = false;
};

class ReplacementUpdate final : public Update {
 public:
  explicit ReplacementUpdate(DocumentView replacement) : replacement_(replacement) {}

  bool is_replacement() const override { return true; }

  std::optional<Document> apply(DocumentView document, const Filter&, Environment& environment) const override {
    if (replacement_.bytes() == document.bytes()) return std::nullopt;
    return replace(document["_id"], environment);
  }

  std::optional<Document> describe(DocumentView, DocumentView) const override { return std::nullopt; }

  Document make_upsert(const Filter& filter, Environment& environment) const override {
    return replace(seed_from(filter, true, environment)["_id"], environment);
  }

 private:
  static bool is_empty_timestamp(bson::Field field) {
    return field.value.type() == Type::Timestamp && field.value.as_timestamp().bits == 0 && field.name != "_id";
  }

  // At the top level, the only names that may start with $ are those of a DBRef: $ref, $id and perhaps $db, in a row.
  void check_names() const {
    std::string_view previous;
    for (auto field = replacement_.begin(); field != replacement_.end();) {
      const auto [name, value] = *field;
      const std::string_view next = (++field)->name;
      if (name.starts_with('$') && !is_dbref_name(name)) {
        fail(ErrorCode::DollarPrefixedFieldName, "a replacement cannot have the top-level field '{}'", name);
      }
      if ((name == "$ref" && (!value.is_string() || next != "$id")) || (name == "$id" && previous != "$ref") ||
          (name == "$db" && (!value.is_string() || previous != "$id"))) {
        fail(ErrorCode::InvalidDBRef, "the field '{}' is not part of a valid DBRef", name);
      }
      previous = name;
    }
  }

  Document replace(ValueView old_id, Environment& environment) const {
    check_names();
    if (environment.keeps_empty_timestamps ||
        std::none_of(replacement_.begin(), replacement_.end(), is_empty_timestamp)) {
      return keeping_id(old_id, replacement_);
    }
    const bson::Value now(environment.cluster_time);
    bson::Builder stamped;
    for (const bson::Field field : replacement_) stamped.add(field.name, is_empty_timestamp(field) ? now : field.value);
    return keeping_id(old_id, stamped.finish_view());
  }

  DocumentView replacement_;
};

class PipelineUpdate final : public Update {
 public:
  PipelineUpdate(bson::ArrayView stages, CompileScope& scope) {
    // Nothing is folded, since an expression that fails must do so only once there is a document.
    const std::size_t folding_budget = std::exchange(scope.folding_budget, 0);
    for (const ValueView stage : stages) {
      if (!stage.is_document()) fail(ErrorCode::TypeMismatch, "each stage of a pipeline must be a document");
      if (stage.as_document().size() != 1) fail(ErrorCode::StageNotOneField, "a stage must have exactly one field");
      const bson::Field field = stage.as_document().front();
      stages_.push_back(parse_reshaping_stage(field, scope));
      if (!stages_.back()) fail(ErrorCode::InvalidOptions, "'{}' is not a stage that an update can use", field.name);
    }
    scope.folding_budget = folding_budget;
  }

  std::optional<Document> apply(DocumentView document, const Filter&, Environment& environment) const override {
    // Each stage reads what the one before wrote into the other builder.
    bson::Builder outputs[2];
    DocumentView result = document;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      environment.interrupt->poll();
      bson::Builder& output = outputs[stage % 2];
      output.reset();
      stages_[stage]->apply(result, environment, output);
      result = output.finish_view();
    }
    if (result.bytes() == document.bytes()) return std::nullopt;
    return keeping_id(document["_id"], result);
  }

  std::optional<Document> describe(DocumentView before, DocumentView after) const override {
    return describe_difference(before, after);
  }

  Document make_upsert(const Filter& filter, Environment& environment) const override {
    const Document seed = seed_from(filter, false, environment);
    const Document result = apply(seed, filter, environment).value_or(seed);
    return with_id_first(result["_id"], result);
  }

 private:
  std::vector<ProjectionPtr> stages_;
};

}  // namespace

std::unique_ptr<const Update> Update::parse(ValueView specification, bson::ArrayView array_filters,
                                            CompileScope& scope) {
  if (specification.is_array()) {
    if (!array_filters.empty()) fail(ErrorCode::FailedToParse, "a pipeline update cannot have arrayFilters");
    return std::make_unique<PipelineUpdate>(specification.as_array(), scope);
  }
  if (!specification.is_document()) fail(ErrorCode::FailedToParse, "an update must be a document or a pipeline");
  const DocumentView document = specification.as_document();
  ArrayFilters filters(array_filters, scope);
  if (!document.front().name.starts_with('$')) return std::make_unique<ReplacementUpdate>(document);
  return std::make_unique<OperatorUpdate>(document, std::move(filters), scope);
}

}  // namespace sheaf::query
