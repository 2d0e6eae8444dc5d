#include "query/lang/expr/expression.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <unordered_set>

#include "query/lang/common/path.h"
#include "query/lang/common/stack.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query {
namespace expr {
namespace {

class Constant final : public Expression {
 public:
  explicit Constant(const Value& value) : value_(value.owned()) {}

  Value evaluate(bson::DocumentView, Environment&) const override { return Value::borrow(value_); }
  const Value* constant() const override { return &value_; }
  Dependencies dependencies() const override { return {}; }
  Value to_bson() const override { return Builder().add("$const", value_).finish_value(); }

 private:
  Value value_;
};

using PathParts = std::span<const std::string>;

// Follows `rest` through documents, up to its end or to an array. Leaves the parts not yet followed.
ValueView descend(ValueView value, PathParts& rest) {
  for (; !rest.empty() && !value.is_array(); rest = rest.subspan(1)) {
    value = value.is_document() ? value.as_document()[rest.front()] : ValueView();
  }
  return value;
}

// A path through an array gives an array, of what it finds in each document there.
void collect(bson::ArrayView array, PathParts parts, Builder& found) {
  for (const ValueView element : array) {
    if (!element.is_document()) continue;
    PathParts rest = parts;
    const ValueView value = descend(element, rest);
    if (rest.empty()) {
      found.push(value);
    } else {
      collect(value.as_array(), rest, found.open_array());
      found.close();
    }
  }
}

Value collect(bson::ArrayView array, PathParts parts) {
  Builder found(Type::Array);
  collect(array, parts, found);
  return found.finish_value();
}

Value follow(const Value& start, PathParts parts) {
  if (parts.empty()) return start;
  const ValueView value = descend(start, parts);
  return parts.empty() ? start.part(value) : collect(value.as_array(), parts);
}

class RootPath final : public Expression {
 public:
  explicit RootPath(std::vector<std::string> parts) : parts_(std::move(parts)), path_(absl::StrJoin(parts_, ".")) {}

  Dependencies dependencies() const override { return {.paths = {path_}}; }
  const std::string* path() const override { return &path_; }
  Value to_bson() const override { return Value(path_.empty() ? "$$ROOT" : "$" + path_); }

  Value evaluate(bson::DocumentView root, Environment& environment) const override {
    PathParts rest = parts_;
    const ValueView value = descend(root.as_value(), rest);
    if (rest.empty()) return Value::borrow(value);
    return environment.array_offsets.derive(this, Value::borrow(value),
                                            [&] { return collect(value.as_array(), rest); });
  }

 private:
  std::vector<std::string> parts_;
  std::string path_;
};

class VariablePath final : public Expression {
 public:
  VariablePath(std::string_view name, std::size_t slot, std::vector<std::string> parts)
      : name_(name), slot_(slot), parts_(std::move(parts)) {}

  Dependencies dependencies() const override { return {.lowest_slot = slot_}; }
  Value to_bson() const override {
    return Value("$$" + name_ + (parts_.empty() ? "" : ".") + absl::StrJoin(parts_, "."));
  }

  Value evaluate(bson::DocumentView, Environment& environment) const override {
    if (slot_ >= environment.slots.size()) return {};
    const Value& start = environment.slots[slot_];
    PathParts rest = parts_;
    const ValueView value = descend(start, rest);
    if (rest.empty()) return parts_.empty() ? start : start.part(value);
    return environment.array_offsets.derive(this, start.part(value), [&] { return collect(value.as_array(), rest); });
  }

 private:
  std::string name_;
  std::size_t slot_;
  std::vector<std::string> parts_;
};

class Now final : public Expression {
  Dependencies dependencies() const override { return {}; }
  Value to_bson() const override { return Value("$$NOW"); }
  Value evaluate(bson::DocumentView, Environment& environment) const override { return environment.current_time(); }
};

class ClusterTime final : public Expression {
  Dependencies dependencies() const override { return {}; }
  Value to_bson() const override { return Value("$$CLUSTER_TIME"); }
  Value evaluate(bson::DocumentView, Environment& environment) const override {
    return Value(environment.cluster_time);
  }
};

ExpressionPtr parse_variable(std::string_view name, std::vector<std::string> parts, CompileScope& scope) {
  for (std::size_t slot = scope.variables.size(); slot-- > 0 && !name.empty();) {
    const CompileScope::Variable& variable = scope.variables[slot];
    if (variable.name != name) continue;
    if (variable.is_constant) return make_constant(follow(variable.constant, parts));
    return std::make_shared<VariablePath>(name, slot, std::move(parts));
  }
  if (name == "CURRENT" || name == "ROOT") return std::make_shared<RootPath>(std::move(parts));
  if (name == "NOW" && parts.empty()) return std::make_shared<Now>();
  if (name == "CLUSTER_TIME" && parts.empty()) return std::make_shared<ClusterTime>();
  if (name == "REMOVE" || name == "NOW" || name == "CLUSTER_TIME") return make_constant({});
  if (name == "USER_ROLES" || name == "SEARCH_META") fail(ErrorCode::NotImplemented, "$${} is not supported", name);

  // A name that is read may also start with a capital, as the built-in ones do.
  const bool is_capitalised = !name.empty() && name[0] >= 'A' && name[0] <= 'Z';
  check_variable_name(is_capitalised ? "x" + std::string(name) : name);
  fail(ErrorCode::UndefinedVariable, "the variable $${} is not defined", name);
}

// Compiles "$path" or "$$variable.path".
ExpressionPtr parse_path(std::string_view text, CompileScope& scope) {
  if (text == "$") fail(ErrorCode::PathIsOnlyDollar, "'$' alone is not a field path");
  const bool names_variable = text[1] == '$';
  PathView path(text.substr(names_variable ? 2 : 1));
  std::vector<std::string> parts;
  if (!names_variable) parts.emplace_back(path.head());
  for (PathView rest = path; !rest.is_last() && parts.size() <= bson::max_depth;) {
    rest = rest.tail();
    parts.emplace_back(rest.head());
  }
  ExpressionPtr expression = parse_variable(names_variable ? path.head() : "CURRENT", std::move(parts), scope);
  check_field_path(path.text());
  return expression;
}

Value build_array(const Call& call) {
  Builder array(Type::Array);
  for (std::size_t i = 0; i < call.size(); ++i) array.push(null_if_missing(call[i]));
  return finish_nested(array);
}

// The operands are names and values in turn.
Value build_document(const Call& call) {
  Builder document;
  for (std::size_t i = 0; i < call.size(); i += 2) document.add(call[i].as_string(), call[i + 1]);
  return finish_nested(document);
}

constexpr OperatorSpec array_literal{array_literal_name, build_array};
constexpr OperatorSpec document_literal{document_literal_name, build_document};

ExpressionPtr parse_document(bson::DocumentView document, CompileScope& scope) {
  if (const bson::Field first = document.front(); first.name.starts_with('$')) {
    if (document.size() != 1) {
      fail(ErrorCode::OperatorNotAlone, "the operator {} must be alone in its document", first.name);
    }
    return parse_call(first.name, first.value, scope);
  }
  Operands operands;
  std::unordered_set<std::string_view> names;
  for (const auto [name, value] : document) {
    if (name.find('.') != std::string_view::npos) {
      fail(ErrorCode::FieldNameHasDot, "the field name '{}' has a dot", name);
    }
    check_field_path(name);
    if (!names.insert(name).second) fail(ErrorCode::DuplicateFieldName, "the field '{}' is given twice", name);
    operands.push_back(make_constant(Value(name)));
    operands.push_back(parse_expression(value, scope));
  }
  return make_call(document_literal, std::move(operands), scope);
}

}  // namespace
}  // namespace expr

ExpressionPtr make_constant(const bson::Value& value) { return std::make_shared<expr::Constant>(value); }

ExpressionPtr make_variable(std::string_view name, std::size_t slot) {
  return std::make_shared<expr::VariablePath>(name, slot, std::vector<std::string>());
}

ExpressionPtr with_paths(const ExpressionPtr& expression, const PathMapping& new_path) {
  if (const std::string* path = expression->path()) {
    return std::make_shared<expr::RootPath>(absl::StrSplit(new_path(*path), '.', absl::SkipEmpty()));
  }
  if (expression->operands().empty()) return expression;
  check_stack_for_parsing();
  expr::Operands operands;
  for (const ExpressionPtr& operand : expression->operands()) {
    operands.push_back(operand ? with_paths(operand, new_path) : nullptr);
  }
  return expression->with_operands(operands);
}

bool is_comparison(std::string_view operator_name) {
  constexpr std::string_view names[] = {"$eq", "$ne", "$gt", "$gte", "$lt", "$lte"};
  return std::ranges::find(names, operator_name) != std::end(names);
}

ExpressionPtr parse_expression(bson::ValueView specification, CompileScope& scope) {
  if (specification.is_container()) check_stack_for_parsing();
  if (specification.is_document()) return expr::parse_document(specification.as_document(), scope);
  if (specification.is_array()) return make_call(expr::array_literal, expr::parse_list(specification, scope), scope);
  if (specification.is_string() && specification.as_string().starts_with('$')) {
    return expr::parse_path(specification.as_string(), scope);
  }
  return make_constant(bson::Value::borrow(specification));
}

void define_constants(bson::DocumentView let, CompileScope& scope, Environment& environment) {
  for (const auto [name, specification] : let) {
    check_variable_name(name);
    const ExpressionPtr expression = parse_expression(specification, scope);
    if (!expression->dependencies().paths.empty()) {
      fail(ErrorCode::LetVariableReadsDocument, "the variable '{}' of a command's let cannot refer to a document",
           name);
    }
    scope.define_constant(name, expression->evaluate({}, environment));
  }
}

}  // namespace sheaf::query
