#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "query/lang/expr/scope.h"

namespace sheaf::query {

struct UpdateContext {
  bson::DocumentView original;  // The whole document, before any change.
  bool is_insert;
  Environment& environment;
};

// What one update operator does at one path. Borrows from the BSON that it was parsed from.
class UpdateModifier {
 public:
  // The value to store, or a missing value to remove the field. An empty optional leaves the field alone.
  using Change = std::optional<bson::Value>;

  explicit UpdateModifier(std::string_view path) : path_(path) {}
  virtual ~UpdateModifier() = default;

  std::string_view path() const { return path_; }  // The path as it was written.

  // Computes the change to the field. `current` is missing if the field or one of its parents is.
  virtual Change apply(bson::ValueView current, const UpdateContext& context) const = 0;

  // Whether it is no error that the path runs into a scalar, or gives an array a name in place of a position.
  virtual bool tolerates_dead_end(const UpdateContext& /*context*/) const { return false; }

  // Whether the modifier puts elements at the end of an array, which a change event reports one by one.
  virtual bool appends() const { return false; }

 private:
  std::string_view path_;
};

using ModifierPtr = std::unique_ptr<const UpdateModifier>;

// One field of an operator's document: {$inc: {path: argument}}.
struct ModifierUse {
  std::string_view name;
  std::string_view path;
  bson::ValueView argument;
  CompileScope& scope;
};

// field_modifiers.cpp
ModifierPtr make_set(std::string_view path, bson::ValueView value);
ModifierPtr parse_set(const ModifierUse& use);
ModifierPtr parse_set_on_insert(const ModifierUse& use);
ModifierPtr parse_unset(const ModifierUse& use);
ModifierPtr parse_inc(const ModifierUse& use);
ModifierPtr parse_mul(const ModifierUse& use);
ModifierPtr parse_min(const ModifierUse& use);
ModifierPtr parse_max(const ModifierUse& use);
ModifierPtr parse_bit(const ModifierUse& use);
ModifierPtr parse_current_date(const ModifierUse& use);
// Makes the half of $rename that sets the target. An unset of the source goes with it.
ModifierPtr parse_rename(const ModifierUse& use);

// array_modifiers.cpp
ModifierPtr parse_push(const ModifierUse& use);
ModifierPtr parse_add_to_set(const ModifierUse& use);
ModifierPtr parse_pop(const ModifierUse& use);
ModifierPtr parse_pull(const ModifierUse& use);
ModifierPtr parse_pull_all(const ModifierUse& use);

}  // namespace sheaf::query
