#include "query/lang/match/parser.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/common/stack.h"
#include "query/lang/expr/expression.h"
#include "query/lang/match/leaf_operators.h"
#include "query/lang/match/schema.h"
#include "query/lang/match/search_operators.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Type;
using bson::ValueView;
using Kind = Predicate::Kind;
using Subject = Predicate::Test::Subject;

struct FilterOperatorSpec {
  std::string_view name;
  Predicate (*parse)(const OperatorUse&);
};

const FilterOperatorSpec* find_operator(std::span<const FilterOperatorSpec> table, std::string_view name) {
  const auto row = std::ranges::lower_bound(table, name, {}, &FilterOperatorSpec::name);
  return row != table.end() && row->name == name ? &*row : nullptr;
}

Predicate always() { return {}; }
Predicate never() { return make_leaf(Kind::Or, {}); }

Predicate above(Predicate child, Kind kind, std::string_view path = {}) {
  Predicate parent = make_leaf(kind, path);
  parent.children.push_back(std::move(child));
  return parent;
}

Predicate parse_operators(std::string_view path, DocumentView operators, CompileScope& scope);

// Operators on a path.

template <Predicate (*parse)(const OperatorUse&)>
Predicate parse_negated(const OperatorUse& use) {
  return above(parse(use), Kind::Not);
}

template <Kind kind>
Predicate parse_comparison(const OperatorUse& use) {
  if (use.argument.type() == Type::Regex && use.name != "$eq") {
    fail(ErrorCode::BadValue, "{} cannot take a regular expression", use.name);
  }
  return make_comparison(kind, use.path, use.argument);
}

Predicate parse_exists(const OperatorUse& use) {
  Predicate exists = make_leaf(Kind::Exists, use.path);
  return use.argument.is_truthy() ? std::move(exists) : above(std::move(exists), Kind::Not);
}

// parse_regex() reads the options.
Predicate parse_options(const OperatorUse& use) {
  if (!use.siblings.contains("$regex")) fail(ErrorCode::BadValue, "$options needs a $regex beside it");
  return always();
}

Predicate parse_argument_of_not(const OperatorUse& use) {
  if (use.argument.type() == Type::Regex) return make_regex(use.path, use.argument.as_regex());
  if (!use.argument.is_document() || use.argument.as_document().empty()) {
    fail(ErrorCode::BadValue, "$not needs a regular expression or a document of operators");
  }
  return parse_operators(use.path, use.argument.as_document(), use.scope);
}

bool is_document_operator(std::string_view name);

Predicate parse_elem_match(const OperatorUse& use) {
  if (!use.argument.is_document()) fail(ErrorCode::BadValue, "$elemMatch needs a document");
  const DocumentView condition = use.argument.as_document();
  const std::string_view first = condition.front().name;
  if (first.starts_with('$') && !is_dbref_name(first) && !is_document_operator(first)) {
    return above(parse_operators({}, condition, use.scope), Kind::ElemMatchValue, use.path);
  }
  Predicate inner = parse_predicate(condition, use.scope);
  if (any_node(inner, [](const Predicate& node) { return node.kind == Kind::Expr; })) {
    fail(ErrorCode::BadValue, "$expr and $sampleRate apply to the whole document, and cannot be inside $elemMatch");
  }
  return above(std::move(inner), Kind::ElemMatchDocument, use.path);
}

Predicate parse_all(const OperatorUse& use) {
  if (!use.argument.is_array()) fail(ErrorCode::BadValue, "$all needs an array");
  if (use.argument.as_array().empty()) return never();
  const auto first_field = [](ValueView item) {
    return item.is_document() ? item.as_document().front() : bson::Field{};
  };
  const bool of_elem_matches = first_field(use.argument.as_array()[0]).name == "$elemMatch";

  Predicate all = always();
  for (const ValueView item : use.argument.as_array()) {
    const auto [name, argument] = first_field(item);
    if (of_elem_matches ? name != "$elemMatch" : is_path_operator(name)) {
      fail(ErrorCode::BadValue, "$all takes either values alone or $elemMatch conditions alone");
    }
    if (of_elem_matches) {
      join(Kind::And, all, parse_elem_match({name, argument, use.scope, use.path}));
    } else if (item.type() == Type::Regex) {
      join(Kind::And, all, make_regex(use.path, item.as_regex()));
    } else {
      join(Kind::And, all, make_comparison(Kind::Equal, use.path, item));
    }
  }
  return all;
}

Predicate refuse_unsupported(const OperatorUse& use) {
  fail(ErrorCode::NotImplemented, "the query operator {} is not supported", use.name);
}

constexpr FilterOperatorSpec path_operators[] = {
    {"$all", parse_all},
    {"$bitsAllClear", parse_bits},
    {"$bitsAllSet", parse_bits},
    {"$bitsAnyClear", parse_bits},
    {"$bitsAnySet", parse_bits},
    {"$elemMatch", parse_elem_match},
    {"$eq", parse_comparison<Kind::Equal>},
    {"$exists", parse_exists},
    {"$geoIntersects", parse_region},
    {"$geoNear", parse_near},
    {"$geoWithin", parse_region},
    {"$gt", parse_comparison<Kind::Greater>},
    {"$gte", parse_comparison<Kind::GreaterOrEqual>},
    {"$in", parse_in},
    {"$lt", parse_comparison<Kind::Less>},
    {"$lte", parse_comparison<Kind::LessOrEqual>},
    {"$maxDistance", parse_near_option},
    {"$minDistance", parse_near_option},
    {"$mod", parse_mod},
    {"$ne", parse_negated<parse_comparison<Kind::Equal>>},
    {"$near", parse_near},
    {"$nearSphere", parse_near},
    {"$nin", parse_negated<parse_in>},
    {"$not", parse_negated<parse_argument_of_not>},
    {"$options", parse_options},
    {"$regex", parse_regex},
    {"$size", parse_size},
    {"$type", parse_type},
    {"$uniqueDocs", parse_near_option},
    {"$within", parse_region},
};
static_assert(std::ranges::is_sorted(path_operators, {}, &FilterOperatorSpec::name));

Predicate parse_operators(std::string_view path, DocumentView operators, CompileScope& scope) {
  check_stack_for_parsing();
  Predicate all = always();
  for (const auto [name, argument] : operators) {
    const FilterOperatorSpec* row = find_operator(path_operators, name);
    if (row == nullptr) fail(ErrorCode::BadValue, "'{}' is not a query operator that applies to a field", name);
    join(Kind::And, all, row->parse({name, argument, scope, path, operators}));
  }
  return all;
}

// Operators on the whole document.

template <Kind kind>
Predicate parse_clauses(const OperatorUse& use) {
  if (!use.argument.is_array() || use.argument.as_array().empty()) {
    fail(ErrorCode::BadValue, "{} needs an array of at least one filter", use.name);
  }
  Predicate junction = make_leaf(kind, {});
  for (const ValueView clause : use.argument.as_array()) {
    if (!clause.is_document()) fail(ErrorCode::BadValue, "each clause of {} must be a document", use.name);
    join(kind, junction, parse_predicate(clause.as_document(), use.scope));
  }
  return junction;
}

// Equalities on one path become an $in, which is faster, and which gives `$` a position.
Predicate parse_or(const OperatorUse& use) {
  Predicate any = parse_clauses<Kind::Or>(use);
  const auto fits_in = [&](const Predicate& clause) {
    return clause.path == any.children.front().path &&
           (clause.kind == Kind::Regex || (clause.kind == Kind::Equal && clause.operand.type() != Type::Regex));
  };
  if (any.kind != Kind::Or || any.children.empty() || !std::ranges::all_of(any.children, fits_in)) return any;

  Predicate in = make_leaf(Kind::In, any.children.front().path);
  for (Predicate& clause : any.children) {
    if (clause.kind == Kind::Equal) {
      in.values.push_back(std::move(clause.operand));
    } else {
      in.children.push_back(std::move(clause));
    }
  }
  return normalize_in(std::move(in), use.scope.collator.get());
}

Predicate parse_always_true(const OperatorUse& use) {
  if (bson::exact_integer(use.argument) != 1) fail(ErrorCode::FailedToParse, "{} must be 1", use.name);
  return always();
}

Predicate parse_always_false(const OperatorUse& use) {
  parse_always_true(use);
  return never();
}

Predicate parse_comment(const OperatorUse&) { return always(); }

Predicate make_expr(ValueView specification, CompileScope& scope) {
  Predicate leaf = make_leaf(Kind::Expr, {});
  leaf.expression = parse_expression(specification, scope);
  return leaf;
}

Predicate parse_expr(const OperatorUse& use) { return make_expr(use.argument, use.scope); }

// $sampleRate is short for {$expr: {$lt: [{$rand: {}}, rate]}}.
Predicate parse_sample_rate(const OperatorUse& use) {
  const double rate = use.argument.is_number() ? bson::to_double(use.argument) : -1;
  const bool is_probability = rate >= 0 && rate <= 1;
  if (!is_probability) fail(ErrorCode::BadValue, "$sampleRate needs a number from 0 to 1");
  bson::Builder comparison;
  comparison.open_array("$lt").open_document().add("$rand", DocumentView()).close().push(rate).close();
  return make_expr(comparison.finish_view().as_value(), use.scope);
}

Predicate parse_json_schema(const OperatorUse& use) {
  if (!use.argument.is_document()) fail(ErrorCode::TypeMismatch, "$jsonSchema needs a document");
  const auto specification = bson::Document::copy_of(use.argument.as_document());
  Predicate leaf = make_leaf(Kind::Other, {});
  leaf.operand = bson::Builder().add(use.name, use.argument).finish_value();
  // The test keeps alive the bytes that its schema borrows.
  leaf.test = make_test(Subject::Document, [specification, schema = Schema(specification.as_value())](
                                               ValueView document, Environment& environment) {
    return schema.accepts(document, *environment.interrupt);
  });
  return leaf;
}

constexpr FilterOperatorSpec document_operators[] = {
    {"$alwaysFalse", parse_always_false},
    {"$alwaysTrue", parse_always_true},
    {"$and", parse_clauses<Kind::And>},
    {"$comment", parse_comment},
    {"$expr", parse_expr},
    {"$jsonSchema", parse_json_schema},
    {"$nor", parse_negated<parse_or>},
    {"$or", parse_or},
    {"$sampleRate", parse_sample_rate},
    {"$text", parse_text},
    {"$where", refuse_unsupported},
};
static_assert(std::ranges::is_sorted(document_operators, {}, &FilterOperatorSpec::name));

bool is_document_operator(std::string_view name) { return find_operator(document_operators, name) != nullptr; }

Predicate parse_clause(bson::Field clause, CompileScope& scope) {
  if (!clause.name.starts_with('$')) return parse_condition(clause.name, clause.value, scope);
  if (is_dbref_name(clause.name)) return make_comparison(Kind::Equal, clause.name, clause.value);
  const FilterOperatorSpec* row = find_operator(document_operators, clause.name);
  if (row == nullptr) fail(ErrorCode::BadValue, "'{}' is not a query operator that applies to a document", clause.name);
  return row->parse({clause.name, clause.value, scope});
}

bool is_impossible(const Predicate& node) {
  return (node.kind == Kind::Or || node.kind == Kind::In) && node.values.empty() && node.children.empty();
}

}  // namespace

void join(Kind kind, Predicate& junction, Predicate&& next) {
  const auto is_empty = [kind](const Predicate& node) { return node.kind == kind && node.children.empty(); };
  if (is_empty(next)) return;
  if (is_empty(junction)) {
    junction = std::move(next);
    return;
  }
  if (junction.kind != kind) {
    Predicate first = std::exchange(junction, make_leaf(kind, {}));
    junction.children.reserve(2);
    junction.children.push_back(std::move(first));
  }
  if (next.kind == kind) {
    std::ranges::move(next.children, std::back_inserter(junction.children));
  } else {
    junction.children.push_back(std::move(next));
  }
}

Predicate parse_predicate(DocumentView filter, CompileScope& scope) {
  check_stack_for_parsing();
  Predicate all = always();
  for (const bson::Field clause : filter) join(Kind::And, all, parse_clause(clause, scope));

  // An expression is slow and can fail, so the conditions beside it guard it.
  const auto is_plain = [](const Predicate& node) { return node.kind != Kind::Expr; };
  if (all.kind == Kind::And && !std::ranges::is_partitioned(all.children, is_plain)) {
    std::ranges::stable_partition(all.children, is_plain);
  }
  return all;
}

void prune_impossible(Predicate& node) {
  if (node.kind == Kind::Not || !any_node(node, is_impossible)) return;
  for (Predicate& child : node.children) prune_impossible(child);
  if (node.kind == Kind::Or) {
    Predicate any = never();
    for (Predicate& child : node.children) join(Kind::Or, any, std::move(child));
    node = std::move(any);
  } else if (is_impossible(node) || std::ranges::any_of(node.children, is_impossible)) {
    node = never();
  } else if (node.kind == Kind::And) {
    Predicate all = always();
    for (Predicate& child : node.children) join(Kind::And, all, std::move(child));
    node = std::move(all);
  }
}

Predicate parse_condition(std::string_view path, ValueView condition, CompileScope& scope) {
  if (count_parts(path) >= bson::max_depth) {
    fail(ErrorCode::FilterPathTooDeep, "a path in a filter must have fewer than {} parts", bson::max_depth);
  }
  if (is_operator_document(condition)) return parse_operators(path, condition.as_document(), scope);
  if (condition.type() == Type::Regex) return make_regex(path, condition.as_regex());
  return make_comparison(Kind::Equal, path, condition);
}

bool is_operator_document(ValueView condition) {
  if (!condition.is_document()) return false;
  const DocumentView document = condition.as_document();
  return document.front().name.starts_with('$') && !(document.contains("$ref") && document.contains("$id"));
}

bool is_path_operator(std::string_view name) {
  return name != "$not" && find_operator(path_operators, name) != nullptr;
}

std::span<const Predicate> conjuncts(const Predicate& root) {
  return root.kind == Kind::And ? std::span<const Predicate>(root.children) : std::span(&root, 1);
}

bool any_node(const Predicate& root, bool (*is_sought)(const Predicate&)) {
  return is_sought(root) ||
         std::ranges::any_of(root.children, [&](const Predicate& child) { return any_node(child, is_sought); });
}

}  // namespace sheaf::query
