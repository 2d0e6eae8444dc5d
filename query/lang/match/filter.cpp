#include "query/lang/match/filter.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "query/lang/match/branch_table.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

// When several conditions match in arrays, `$` takes its position from the one that comes last in this order, and
// then by path. Alternatives and negations give no position.
constexpr Kind position_order[] = {
    Kind::ElemMatchDocument, Kind::ElemMatchValue, Kind::Equal, Kind::LessOrEqual, Kind::Less, Kind::Greater,
    Kind::GreaterOrEqual,    Kind::Regex,          Kind::Other, Kind::Exists,      Kind::In,   Kind::Type,
};

}  // namespace

Filter::Filter(Predicate root)
    : root_(std::make_shared<const Predicate>(std::move(root))), branches_(BranchTable::of(*root_)) {}

Filter Filter::parse(bson::DocumentView specification, CompileScope& scope) {
  Predicate root = parse_predicate(specification, scope);
  prune_impossible(root);
  return Filter(std::move(root));
}

const Predicate& Filter::root() const {
  static const Predicate& always = *new Predicate();  // Never destroyed, since a static Client may outlive it.
  return root_ ? *root_ : always;
}

Filter Filter::part(const Predicate& node) const {
  Filter part;
  part.root_ = {root_, &node};
  part.branches_ = BranchTable::of(node);
  return part;
}

bool Filter::has_expr() const {
  return any_node(root(), [](const Predicate& node) { return node.kind == Kind::Expr; });
}

bool Filter::matches(bson::DocumentView document, Environment& environment) const {
  return branches_ ? branches_->matches(document, environment) : matches_document(root(), document, environment);
}

std::optional<std::size_t> Filter::matched_position(bson::DocumentView document, Environment& environment) const {
  std::optional<std::size_t> position;
  std::pair<const Kind*, std::string_view> winner{position_order, {}};
  for (const Predicate& condition : conjuncts(root())) {
    const decltype(winner) precedence{std::ranges::find(position_order, condition.kind), condition.path};
    if (precedence.first == std::end(position_order) || tests_document(condition) || precedence < winner) continue;
    if (const auto found = position_of_match(condition, document, environment)) {
      position = found;
      winner = precedence;
    }
  }
  return position;
}

}  // namespace sheaf::query
