#include "query/lang/match/conditions.h"

#include <algorithm>

#include "engine/bson/builder.h"
#include "engine/bson/order.h"
#include "query/lang/common/stack.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

bool is_junction(const Predicate& node) {
  return node.kind == Kind::And || node.kind == Kind::Or || node.kind == Kind::Not;
}

void add_dependencies(const Predicate& node, Dependencies& all) {
  if (is_junction(node)) {
    for (const Predicate& child : node.children) add_dependencies(child, all);
    return;
  }
  if (node.expression) all.add(node.expression->dependencies());
  if (node.kind != Kind::Expr) all.paths.push_back(node.path);
}

void rename(Predicate& node, const PathMapping& new_path) {
  if (is_junction(node)) {
    for (Predicate& child : node.children) rename(child, new_path);
  } else if (node.kind == Kind::Expr) {
    node.expression = with_paths(node.expression, new_path);
  } else {
    node.path = new_path(node.path);
  }
}

bool is_plain_scalar(bson::ValueView value) {
  const bson::Rank rank = bson::rank_of(value.type());
  return rank > bson::Rank::Null && rank != bson::Rank::MaxKey && !value.is_container();
}

// An expression tells null from missing, but both are below any other constant.
bool compares_field_with_constant(const Expression& expression) {
  if (!is_comparison(expression.operator_name())) return false;
  const auto is_constant = [](const ExpressionPtr& operand) {
    return operand->constant() != nullptr && bson::rank_of(operand->constant()->type()) > bson::Rank::Null;
  };
  const std::span<const ExpressionPtr> operands = expression.operands();
  return (operands[0]->path() != nullptr && is_constant(operands[1])) ||
         (operands[1]->path() != nullptr && is_constant(operands[0]));
}

void write(const Predicate& node, bson::Builder& out);

void write_list(std::string_view name, const Predicate& node, bson::Builder& out) {
  out.open_array(name);
  for (const Predicate& child : node.children) {
    write(child, out.open_document());
    out.close();
  }
  out.close();
}

// Writes what a leaf asks of its value, such as `$gt: 5`.
void write_test(const Predicate& leaf, bson::Builder& out) {
  constexpr std::pair<Kind, std::string_view> with_operand[] = {
      {Kind::Equal, "$eq"},           {Kind::Less, "$lt"},    {Kind::LessOrEqual, "$lte"}, {Kind::Greater, "$gt"},
      {Kind::GreaterOrEqual, "$gte"}, {Kind::Regex, "$regex"}};
  for (const auto& [kind, name] : with_operand) {
    if (kind == leaf.kind) out.add(name, leaf.operand);
  }
  if (leaf.kind == Kind::Exists) out.add("$exists", true);
  if (leaf.kind == Kind::InVariable) out.add("$in", leaf.expression->to_bson());
  if (leaf.kind == Kind::Other) out.add_fields(leaf.operand.as_document());
  if (leaf.kind == Kind::In || leaf.kind == Kind::Type) {
    out.open_array(leaf.kind == Kind::In ? "$in" : "$type");
    for (const bson::Value& value : leaf.values) out.push(value);
    for (const Predicate& regex : leaf.children) out.push(regex.operand);
    out.close();
  } else if (leaf.kind == Kind::ElemMatchValue || leaf.kind == Kind::ElemMatchDocument) {
    write(leaf.children[0], out.open_document("$elemMatch"));
    out.close();
  }
}

void write(const Predicate& node, bson::Builder& out) {
  check_stack_for_parsing();
  if (node.kind == Kind::Expr) {
    out.add("$expr", node.expression->to_bson());
  } else if (node.kind == Kind::Or && node.children.empty()) {
    out.add("$alwaysFalse", 1);
  } else if (is_junction(node)) {
    if (!node.children.empty())
      write_list(node.kind == Kind::And ? "$and" : node.kind == Kind::Or ? "$or" : "$nor", node, out);
  } else if (node.path.empty()) {
    write_test(node, out);
  } else {
    write_test(node, out.open_document(node.path));
    out.close();
  }
}

}  // namespace

void add_conditions(const Filter& filter, Conditions& conditions) {
  for (const Predicate& condition : conjuncts(filter.root())) conditions.push_back(filter.part(condition));
}

Conditions conditions_of(const Filter& filter) {
  Conditions conditions;
  conditions.reserve(conjuncts(filter.root()).size());
  add_conditions(filter, conditions);
  return conditions;
}

bool matches_all(const Conditions& conditions, bson::DocumentView document, Environment& environment) {
  return std::ranges::all_of(conditions,
                             [&](const Filter& condition) { return condition.matches(document, environment); });
}

Dependencies dependencies_of(const Predicate& predicate) {
  Dependencies all;
  add_dependencies(predicate, all);
  return all;
}

Dependencies dependencies_of(const Conditions& conditions) {
  Dependencies all;
  for (const Filter& condition : conditions) add_dependencies(condition.root(), all);
  return all;
}

Filter with_paths(const Filter& condition, const PathMapping& new_path) {
  Predicate renamed = condition.root();
  rename(renamed, new_path);
  return Filter(std::move(renamed));
}

bool seeks_scalars(const Predicate& predicate) {
  switch (predicate.kind) {
    case Kind::And:
    case Kind::Or:
      return std::ranges::all_of(predicate.children, seeks_scalars);
    case Kind::Equal:
    case Kind::Less:
    case Kind::LessOrEqual:
    case Kind::Greater:
    case Kind::GreaterOrEqual:
      return is_plain_scalar(predicate.operand);
    case Kind::In:
      return std::ranges::all_of(predicate.values, is_plain_scalar);
    default:
      return predicate.kind == Kind::Regex;
  }
}

bool treats_equal_values_alike(const Predicate& predicate, const bson::Collator* collator) {
  switch (predicate.kind) {
    case Kind::Exists:
    case Kind::Type:
    case Kind::Other:
      return false;
    case Kind::Regex:
      return collator == nullptr;
    case Kind::Expr:
      return compares_field_with_constant(*predicate.expression);
    default:
      return std::ranges::all_of(predicate.children,
                                 [&](const Predicate& child) { return treats_equal_values_alike(child, collator); });
  }
}

bson::Document to_bson(const Conditions& conditions) {
  bson::Builder out;
  if (conditions.size() == 1) write(conditions[0].root(), out);
  if (conditions.size() <= 1) return out.finish();
  out.open_array("$and");
  for (const Filter& condition : conditions) {
    write(condition.root(), out.open_document());
    out.close();
  }
  return out.close().finish();
}

}  // namespace sheaf::query
