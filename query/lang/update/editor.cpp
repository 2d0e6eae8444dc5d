#include "query/lang/update/editor.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/lang/common/path.h"
#include "query/lang/match/matcher.h"
#include "query/lang/update/patch.h"
#include "query/lang/update/update_path.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Field;
using bson::Value;
using bson::ValueView;

constexpr std::size_t max_padding = 1'500'000;  // The most nulls that setting a position past the end may add.

// The sorted edits that lead to one value. They act as a tree: branches() are the edits under each of its children.
struct Branch {
  // An edit that ends here is alone, because any other would conflict with it.
  bool is_leaf() const { return offset > edits.front().path.size(); }
  const UpdateModifier& modifier() const { return *edits.front().modifier; }
  std::string_view rest_of(const Edit& edit) const { return edit.path.substr(std::min(offset, edit.path.size())); }
  bool selects_elements() const { return is_array_selector(PathView(rest_of(edits.front())).head()); }

  std::vector<Branch> branches() const {
    std::vector<Branch> children;
    for (auto first = edits.begin(); first != edits.end();) {
      const std::string_view part = PathView(rest_of(*first)).head();
      const auto last = std::find_if(first + 1, edits.end(),
                                     [&](const Edit& edit) { return !starts_with_path(rest_of(edit), part); });
      children.push_back({.edits = {first, last}, .name = part, .offset = offset + part.size() + 1});
      first = last;
    }
    return children;
  }

  std::span<const Edit> edits;
  std::string_view name = {};
  std::size_t offset = 0;  // Where, in each path, the parts below this value start.
  Field existing = {};     // The branch's field in the original. The code that finds it sets this.
};

[[noreturn]] void fail_for_no_array(const UpdateModifier& modifier) {
  fail(ErrorCode::BadValue, "'{}' selects elements where the document has no array", modifier.path());
}

// Finds the field of each branch in one pass.
void locate_fields(DocumentView document, std::span<Branch> branches) {
  constexpr std::size_t few = 8;
  std::size_t unfound = branches.size();
  for (auto field = document.begin(); unfound != 0 && field != document.end(); ++field) {
    const auto branch = branches.size() <= few
                            ? std::ranges::find(branches, field->name, &Branch::name)
                            : std::ranges::lower_bound(branches, field->name, name_precedes, &Branch::name);
    if (branch == branches.end() || branch->name != field->name || !branch->existing.value.is_missing()) continue;
    branch->existing = *field;
    --unfound;
  }
}

class DocumentEditor {
 public:
  DocumentEditor(const ArrayFilters& array_filters, const UpdateContext& context)
      : array_filters_(array_filters), context_(context), patch_(context.original) {}

  std::optional<bson::Document> run(std::span<const Edit> edits) {
    if (!edits.empty()) edit_inside(context_.original.as_value(), {.edits = edits});
    if (patch_.empty()) return std::nullopt;
    return patch_.apply();
  }

 private:
  void edit_inside(ValueView value, const Branch& branch) {
    const std::ptrdiff_t growth_before = patch_.growth();
    if (branch.selects_elements()) {
      if (!value.is_array()) fail_for_no_array(branch.modifier());
      edit_selected_elements(value.as_document(), branch);
    } else if (value.is_document()) {
      edit_fields(value.as_document(), branch);
    } else if (value.is_array()) {
      edit_positions(value.as_document(), branch);
    } else {
      return meet_dead_end(branch);
    }
    patch_.resize(value.as_document(), patch_.growth() - growth_before);
  }

  void edit_fields(DocumentView document, const Branch& parent) {
    std::vector<Branch> branches = parent.branches();
    locate_fields(document, branches);
    for (const Branch& branch : branches) {
      if (branch.existing.value.is_missing()) {
        const Value created = create(branch);
        if (created.is_missing()) continue;
        check_name(document, branch.name);
        patch_.append(document, branch.name, created);
      } else if (const UpdateModifier::Change change = edit_existing(branch.existing.value, branch)) {
        if (!change->is_missing()) check_name(document, branch.name);
        patch_.replace(branch.existing, *change);
      }
    }
  }

  void edit_positions(DocumentView array, const Branch& parent) {
    std::vector<Branch> branches = parent.branches();
    // Leading zeros put a position out of order. Names that are no position go last.
    std::ranges::sort(branches, {},
                      [](const Branch& branch) { return update_position(branch.name).value_or(SIZE_MAX); });

    bson::FieldIterator element = array.begin();
    std::size_t passed = 0;  // Elements before `element`, those appended included.
    std::optional<std::size_t> previous;
    for (const Branch& branch : branches) {
      const std::optional<std::size_t> position = update_position(branch.name);
      if (!position) {
        meet_dead_end(branch);
        continue;
      }
      if (std::exchange(previous, position) == position) {
        fail(ErrorCode::ConflictingUpdateOperators, "the update spells the array position {} in two ways", *position);
      }
      for (; passed < *position && element != array.end(); ++passed) ++element;
      if (element != array.end()) {
        edit_element(*element, branch);
      } else if (const Value created = create(branch); !created.is_missing()) {
        if (*position - passed > max_padding) {
          fail(ErrorCode::CannotBackfillArray, "'{}' would pad an array with more than {} nulls",
               branch.modifier().path(), max_padding);
        }
        while (passed < *position) patch_.append(array, std::to_string(passed++), bson::null);
        patch_.append(array, std::to_string(passed++), created);
      }
    }
  }

  void edit_selected_elements(DocumentView array, const Branch& parent) {
    const std::vector<Branch> selectors = parent.branches();
    std::vector<const Predicate*> conditions;
    conditions.reserve(selectors.size());
    for (const Branch& selector : selectors) conditions.push_back(&array_filters_.condition_of(selector.name));

    std::vector<const Branch*> selecting;
    for (const Field element : array) {
      context_.environment.interrupt->poll(selectors.size());
      selecting.clear();
      for (std::size_t i = 0; i < selectors.size(); ++i) {
        if (matches_field(*conditions[i], element.value, context_.environment)) selecting.push_back(&selectors[i]);
      }
      if (selecting.size() == 1) edit_element(element, *selecting.front());
      if (selecting.size() > 1) edit_element(element, {.edits = merge(selecting)});
    }
  }

  // The edits of several branches that lead to one element, with paths that start there.
  static std::vector<Edit> merge(std::span<const Branch* const> branches) {
    std::vector<Edit> merged;
    for (const Branch* branch : branches) {
      if (branch->is_leaf()) {
        fail(ErrorCode::ConflictingUpdateOperators, "'{}' selects an element that another path changes too",
             branch->modifier().path());
      }
      for (const Edit& edit : branch->edits) merged.push_back({branch->rest_of(edit), edit.modifier});
    }
    sort_edits(merged);
    return merged;
  }

  // Removing an element leaves null, so that the others keep their positions.
  void edit_element(Field element, const Branch& branch) {
    if (const UpdateModifier::Change change = edit_existing(element.value, branch)) {
      patch_.replace(element, change->is_missing() ? bson::null : *change);
    }
  }

  // Returns a change to the value as a whole. Changes inside it go straight into the patch.
  UpdateModifier::Change edit_existing(ValueView value, const Branch& branch) {
    if (branch.is_leaf()) return branch.modifier().apply(value, context_);
    edit_inside(value, branch);
    return std::nullopt;
  }

  // What a missing value becomes. It stays missing unless a modifier below it stores something.
  Value create(const Branch& branch) const {
    if (branch.is_leaf()) return branch.modifier().apply({}, context_).value_or(Value());
    if (branch.selects_elements()) fail_for_no_array(branch.modifier());
    bson::Builder fields;
    for (const Branch& child : branch.branches()) fields.add(child.name, create(child));
    const Value document = fields.finish_value();
    return document.as_document().empty() ? Value() : document;
  }

  void meet_dead_end(const Branch& branch) const {
    for (const Edit& edit : branch.edits) {
      if (has_array_selector(branch.rest_of(edit))) fail_for_no_array(*edit.modifier);
      if (!edit.modifier->tolerates_dead_end(context_)) {
        fail(ErrorCode::PathNotViable, "the path '{}' runs into a value that cannot have such a field",
             edit.modifier->path());
      }
    }
  }

  void check_name(DocumentView parent, std::string_view name) const {
    if (!name.starts_with('$') || context_.is_insert || parent.bytes().data() != context_.original.bytes().data())
      return;
    fail(is_dbref_name(name) ? ErrorCode::InvalidDBRef : ErrorCode::DollarPrefixedFieldName,
         "an update operator cannot store the top-level field '{}'; a pipeline with $setField can", name);
  }

  const ArrayFilters& array_filters_;
  const UpdateContext& context_;
  Patch patch_;
};

}  // namespace

void sort_edits(std::span<Edit> edits, ErrorCode on_conflict) {
  std::ranges::sort(edits, path_precedes, &Edit::path);
  if (const auto first = std::ranges::adjacent_find(edits, paths_conflict, &Edit::path); first != edits.end()) {
    fail(on_conflict, "the paths '{}' and '{}' conflict", first[0].path, first[1].path);
  }
}

std::optional<bson::Document> apply_edits(std::span<const Edit> edits, const ArrayFilters& array_filters,
                                          const UpdateContext& context) {
  return DocumentEditor(array_filters, context).run(edits);
}

}  // namespace sheaf::query
