#include "query/lang/match/branch_table.h"

#include <algorithm>
#include <set>

#include "engine/bson/sort_key.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

constexpr std::size_t least_tabled_branches = 32;
constexpr std::size_t most_paths_tried = 4;

// A null is also equal to a missing field.
bool names_one_value(const Predicate& test) {
  return test.kind == Predicate::Kind::Equal && !test.operand.is_nullish();
}

}  // namespace

std::shared_ptr<const BranchTable> BranchTable::of(const Predicate& predicate) {
  if (predicate.kind != Predicate::Kind::Or || predicate.children.size() < least_tabled_branches) return nullptr;
  return std::make_shared<const BranchTable>(predicate);
}

// Of the paths in a branch from the middle, it takes the one with the most different operands.
BranchTable::Table BranchTable::build(const bson::Collator* collator) const {
  Table best;
  std::size_t tried = 0;
  for (const Predicate& sample : conjuncts(branches_[branches_.size() / 2])) {
    if (!names_one_value(sample) || ++tried > most_paths_tried) continue;
    Table table{.path = sample.path};
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
      const std::span<const Predicate> tests = conjuncts(branches_[branch]);
      const auto equality = std::ranges::find_if(
          tests, [&](const Predicate& test) { return names_one_value(test) && test.path == table.path; });
      (equality == tests.end() ? table.others : table.by_operand[bson::sort_key(equality->operand, collator)])
          .push_back(branch);
    }
    if (table.by_operand.size() > best.by_operand.size()) best = std::move(table);
  }
  return best;
}

bool BranchTable::matches(bson::DocumentView document, Environment& environment) const {
  std::call_once(built_, [&] { table_ = build(environment.collator); });
  const auto passes = [&](const Predicate& branch) { return matches_document(branch, document, environment); };
  if (table_.by_operand.empty()) return std::ranges::any_of(branches_, passes);

  // A test that passes nothing is shown every value that an equality on the path would compare.
  std::vector<const std::vector<std::size_t>*> lists{&table_.others};
  const auto add_branches = [&](bson::ValueView value, Environment& /*environment*/) {
    const auto found = table_.by_operand.find(bson::sort_key(value, environment.collator));
    if (found != table_.by_operand.end()) lists.push_back(&found->second);
    return false;
  };
  passes({.kind = Predicate::Kind::Other,
          .path = table_.path,
          .test = make_test(Predicate::Test::Subject::ValueOrElement, add_branches)});

  // An earlier branch may guard a later one against an error, so they keep their order.
  std::vector<std::size_t> candidates;
  for (const auto* list : std::set(lists.begin(), lists.end()))
    candidates.insert(candidates.end(), list->begin(), list->end());
  std::ranges::sort(candidates);
  return std::ranges::any_of(candidates, [&](std::size_t branch) { return passes(branches_[branch]); });
}

}  // namespace sheaf::query
