#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/lang/common/path.h"
#include "query/lang/update/modifier.h"
#include "query/lang/update/update_path.h"

namespace sheaf::query {
namespace {

using bson::Type;
using bson::Value;
using bson::ValueView;

class Set : public UpdateModifier {
 public:
  Set(std::string_view path, ValueView value) : UpdateModifier(path), value_(value) {}

  Change apply(ValueView current, const UpdateContext&) const override {
    return current.is_identical_to(value_) ? Change() : Value::borrow(value_);
  }

 private:
  ValueView value_;
};

class SetOnInsert final : public Set {
 public:
  using Set::Set;

  Change apply(ValueView current, const UpdateContext& context) const override {
    return context.is_insert ? Set::apply(current, context) : Change();
  }

  bool tolerates_dead_end(const UpdateContext& context) const override { return !context.is_insert; }
};

class Unset final : public Set {
 public:
  explicit Unset(std::string_view path) : Set(path, {}) {}

  bool tolerates_dead_end(const UpdateContext&) const override { return true; }
};

// A result with the same type and value changes nothing, even where its bytes differ, as those of 0.0 and -0.0 do.
UpdateModifier::Change unless_same_number(ValueView current, Value result) {
  if (result.type() == current.type() && !bson::is_nan(result) && bson::equal(result, current)) return std::nullopt;
  return result;
}

class Arithmetic final : public UpdateModifier {
 public:
  using Operation = std::optional<Value> (*)(ValueView, ValueView);

  Arithmetic(const ModifierUse& use, Operation operation)
      : UpdateModifier(use.path), name_(use.name), operand_(use.argument), operation_(operation) {
    if (!operand_.is_number()) {
      fail(ErrorCode::TypeMismatch, "{} needs a number for '{}', not {}", name_, path(), bson::describe(operand_));
    }
  }

  Change apply(ValueView current, const UpdateContext&) const override {
    if (current.is_missing()) return operation_ == bson::add ? Value::borrow(operand_) : operation_(operand_, Value(0));
    if (!current.is_number()) {
      fail(ErrorCode::TypeMismatch, "{} cannot change '{}', which is of type {}", name_, path(),
           bson::type_name(current.type()));
    }
    std::optional<Value> result = operation_(operand_, current);
    if (!result) fail(ErrorCode::BadValue, "{} takes '{}' out of the range of a 64-bit integer", name_, path());
    return unless_same_number(current, std::move(*result));
  }

 private:
  std::string_view name_;
  ValueView operand_;
  Operation operation_;
};

class MinMaxModifier final : public UpdateModifier {
 public:
  MinMaxModifier(const ModifierUse& use, bool is_max)
      : UpdateModifier(use.path), operand_(use.argument), is_max_(is_max) {}

  Change apply(ValueView current, const UpdateContext& context) const override {
    const int order = bson::compare(operand_, current, context.environment.collator);
    return current.is_missing() || (is_max_ ? order > 0 : order < 0) ? Value::borrow(operand_) : Change();
  }

 private:
  ValueView operand_;
  bool is_max_;
};

class Bit final : public UpdateModifier {
 public:
  explicit Bit(const ModifierUse& use) : UpdateModifier(use.path) {
    if (use.argument.is_document()) operations_ = use.argument.as_document();
    const auto is_valid = [](bson::Field field) {
      return (field.name == "and" || field.name == "or" || field.name == "xor") && field.value.is_integer();
    };
    if (operations_.empty() || !std::all_of(operations_.begin(), operations_.end(), is_valid)) {
      fail(ErrorCode::BadValue, "$bit needs a document that gives 'and', 'or' or 'xor' an int or a long");
    }
  }

  Change apply(ValueView current, const UpdateContext&) const override {
    if (!current.is_missing() && !current.is_integer()) {
      fail(ErrorCode::BadValue, "$bit cannot change '{}', which is of type {}", path(),
           bson::type_name(current.type()));
    }
    std::int64_t bits = current.is_missing() ? 0 : current.as_integer();
    bool is_wide = current.type() == Type::Int64;
    for (const auto [operation, operand] : operations_) {
      is_wide = is_wide || operand.type() == Type::Int64;
      if (operation == "and") bits &= operand.as_integer();
      if (operation == "or") bits |= operand.as_integer();
      if (operation == "xor") bits ^= operand.as_integer();
    }
    return unless_same_number(current, is_wide ? Value(bits) : Value(static_cast<std::int32_t>(bits)));
  }

 private:
  bson::DocumentView operations_;
};

class CurrentDate final : public UpdateModifier {
 public:
  explicit CurrentDate(const ModifierUse& use) : UpdateModifier(use.path) {
    if (use.argument.is_bool()) return;
    const bson::DocumentView options = use.argument.is_document() ? use.argument.as_document() : bson::DocumentView();
    const std::string_view type = options["$type"].is_string() ? options["$type"].as_string() : "";
    if (options.size() != 1 || (type != "date" && type != "timestamp")) {
      fail(ErrorCode::BadValue, "$currentDate needs true, {{$type: 'date'}} or {{$type: 'timestamp'}}");
    }
    is_timestamp_ = type == "timestamp";
  }

  Change apply(ValueView, const UpdateContext& context) const override {
    return is_timestamp_ ? Value(context.environment.cluster_time) : context.environment.current_time();
  }

 private:
  bool is_timestamp_ = false;
};

struct PathLookup {
  ValueView value;
  bool enters_array = false;
  bool is_dead_end = false;
};

PathLookup look_up(bson::DocumentView document, std::string_view path) {
  PathLookup found{.value = document.as_value()};
  for (PathView rest(path);; rest = rest.tail()) {
    const ValueView parent = std::exchange(found.value, {});
    const std::optional<std::size_t> position = update_position(rest.head());
    found.enters_array = found.enters_array || parent.is_array();
    if (parent.is_document()) {
      found.value = parent.as_document()[rest.head()];
    } else if (parent.is_array() && position) {
      found.value = parent.as_array()[*position];
    } else {
      found.is_dead_end = true;
    }
    if (rest.is_last() || found.value.is_missing()) return found;
  }
}

class Rename final : public UpdateModifier {
 public:
  Rename(std::string_view source, std::string_view target) : UpdateModifier(target), source_(source) {}

  Change apply(ValueView current, const UpdateContext& context) const override {
    const ValueView moved = value_to_move(context);
    if (!moved.is_missing() && !current.is_missing() && path() == "_id") {
      fail(ErrorCode::ImmutableField, "$rename cannot replace the _id, which cannot change");
    }
    return moved.is_missing() ? Change() : Value::borrow(moved);
  }

  bool tolerates_dead_end(const UpdateContext& context) const override { return value_to_move(context).is_missing(); }

 private:
  ValueView value_to_move(const UpdateContext& context) const {
    const PathLookup source = look_up(context.original, source_);
    context.environment.interrupt->poll(context.original.bytes().size() / 64);
    if (source.is_dead_end) fail(ErrorCode::PathNotViable, "$rename cannot follow the path '{}'", source_);
    if (source.value.is_missing()) return {};
    const bool is_nested_target = !PathView(path()).is_last();
    if (source.enters_array || (is_nested_target && look_up(context.original, path()).enters_array)) {
      fail(ErrorCode::BadValue, "$rename cannot move '{}' to '{}': one of them is inside an array", source_, path());
    }
    return source.value;
  }

  std::string_view source_;
};

}  // namespace

ModifierPtr make_set(std::string_view path, ValueView value) { return std::make_unique<Set>(path, value); }
ModifierPtr parse_set(const ModifierUse& use) { return make_set(use.path, use.argument); }
ModifierPtr parse_set_on_insert(const ModifierUse& use) {
  return std::make_unique<SetOnInsert>(use.path, use.argument);
}
ModifierPtr parse_unset(const ModifierUse& use) { return std::make_unique<Unset>(use.path); }
ModifierPtr parse_inc(const ModifierUse& use) { return std::make_unique<Arithmetic>(use, bson::add); }
ModifierPtr parse_mul(const ModifierUse& use) { return std::make_unique<Arithmetic>(use, bson::multiply); }
ModifierPtr parse_min(const ModifierUse& use) { return std::make_unique<MinMaxModifier>(use, false); }
ModifierPtr parse_max(const ModifierUse& use) { return std::make_unique<MinMaxModifier>(use, true); }
ModifierPtr parse_bit(const ModifierUse& use) { return std::make_unique<Bit>(use); }
ModifierPtr parse_current_date(const ModifierUse& use) { return std::make_unique<CurrentDate>(use); }

ModifierPtr parse_rename(const ModifierUse& use) {
  if (!use.argument.is_string() || use.argument.as_string().find('\0') != std::string_view::npos) {
    fail(ErrorCode::BadValue, "$rename needs the new name of '{}' as a string with no zero byte", use.path);
  }
  const std::string_view target = use.argument.as_string();
  check_update_path(target);
  if (starts_with_path(target, use.path) || starts_with_path(use.path, target)) {
    fail(ErrorCode::BadValue, "$rename cannot move '{}' to '{}': one holds the other", use.path, target);
  }
  for (const std::string_view path : {use.path, target}) {
    if (find_positional(path) || has_array_selector(path)) {
      fail(ErrorCode::BadValue, "$rename cannot select array elements, as '{}' does", path);
    }
  }
  return std::make_unique<Rename>(use.path, target);
}

}  // namespace sheaf::query
