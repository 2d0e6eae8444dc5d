// Adds a candidate for each index that narrows the search or gives its order, and for each $or whose branches all have
// one. A candidate is left out if another is at least as good in every way.
#include <algorithm>
#include <bit>

#include "query/lang/match/parser.h"
#include "query/lang/match/search_operators.h"
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

using Conjuncts = std::span<const Predicate* const>;

// Each $or is planned against all the other tests, so trying every one of a great many would take quadratic time.
constexpr std::size_t max_disjunctions_tried = 4;
constexpr std::size_t max_outer_tests = 16;
constexpr std::size_t max_outer_values = 16;
constexpr std::size_t max_outer_operand_bytes = 1024;

bool may_bound(const Predicate& test, std::string_view path) {
  if (!test.path.empty()) return starts_with_path(path, test.path);
  return test.kind == Predicate::Kind::Expr ||
         std::ranges::any_of(test.children, [&](const Predicate& child) { return may_bound(child, path); });
}

// A quick test that spares most indexes of a collection the work of finding bounds.
bool may_help(const Index& index, Conjuncts conjuncts, const SortPattern& order) {
  const std::vector<std::string>& paths = index.spec().paths;
  return index.wildcard() || (!order.empty() && std::ranges::count(paths, order.paths()[0]) > 0) ||
         std::ranges::any_of(conjuncts, [&](const Predicate* conjunct) { return may_bound(*conjunct, paths[0]); });
}

// Scans that together find every match, with what is known of their worth before they run.
struct Option {
  // Whether `other` narrows by no condition that this does not, and has no other advantage.
  bool is_at_least_as_good_as(const Option& other) const {
    return (other.used & ~used) == 0 && point_fields >= other.point_fields && (is_bounded || !other.is_bounded) &&
           (is_sorted || !other.is_sorted) && key_reads >= other.key_reads && paths.size() <= other.paths.size() &&
           !is_union && !other.is_union;
  }

  std::vector<AccessPath> paths;
  ConditionSet used = 0;
  ConditionSet settled = 0;
  std::size_t point_fields = 0;
  std::size_t key_reads = 0;  // How many of the query's unsettled conditions, and of its needs, the keys can answer.
  bool is_bounded = false;
  bool is_sorted = false;
  bool is_union = false;  // `used` says nothing about it, so only a trial can compare it.
  bool finds_at_most_one = false;
};

class IndexChooser {
 public:
  IndexChooser(const SearchHead& head, const RuleContext& context)
      : head_(head), context_(context), indexes_(head.usable_indexes()) {}

  // The conjuncts before `first_own` come from outside the $or that is being planned.
  std::vector<Option> options_for(Conjuncts conjuncts, std::size_t first_own, bool is_branch) const {
    const auto holds_text = [](const Predicate* conjunct) { return any_node(*conjunct, is_text_search); };
    const auto text = head_.search.needs_index ? std::ranges::find_if(conjuncts, holds_text) : conjuncts.end();
    if (text != conjuncts.end()) return options_for_text(conjuncts, text - conjuncts.begin());

    std::vector<Option> kept;
    std::vector<AccessPath> paths;
    for (const Index* index : indexes_) {
      context_.query.interrupt().poll();
      if (!may_help(*index, conjuncts, head_.order())) continue;
      paths.clear();
      type_of(*index).propose(*index, {conjuncts, context_.query.collator()}, paths);
      for (AccessPath& path : paths) {
        if (!path.is_complete || (!path.is_bounded && head_.sort == nullptr)) continue;
        Option option = option_from(std::move(path), is_branch);
        if (option.finds_at_most_one) kept.clear();
        if (option.is_bounded || option.is_sorted) add_unless_outdone(std::move(option), conjuncts, kept);
      }
      if (!kept.empty() && kept[0].finds_at_most_one) return kept;
    }
    for (std::size_t at = first_own, tried = 0; at < conjuncts.size() && tried < max_disjunctions_tried; ++at) {
      if (conjuncts[at]->kind != Predicate::Kind::Or) continue;
      ++tried;
      const auto settles = [&](const Option& other) {
        return (other.settled & bit_for(at)) != 0 && other.is_bounded && other.is_sorted;
      };
      if (std::ranges::any_of(kept, settles)) continue;
      if (std::optional<Option> joined = union_of_branches(conjuncts, at)) kept.push_back(*std::move(joined));
    }
    return kept;
  }

 private:
  // The conjunct at `text` is a $text or an $or that holds one. Nothing else may take the place of the text index.
  std::vector<Option> options_for_text(Conjuncts conjuncts, std::size_t text) const {
    if (conjuncts[text]->kind == Predicate::Kind::Or) {
      std::optional<Option> joined = union_of_branches(conjuncts, text);
      if (!joined) return {};
      // A document that several branches find comes from the first, which must be the one that scores it.
      std::ranges::stable_partition(joined->paths,
                                    [](const AccessPath& path) { return path.index->spec().text != nullptr; });
      return {*std::move(joined)};
    }
    std::vector<AccessPath> paths;
    for (const Index* index : indexes_) {
      if (index->spec().text) type_of(*index).propose(*index, {conjuncts, context_.query.collator()}, paths);
    }
    if (paths.empty() || !paths[0].is_complete) return {};
    return {option_from(std::move(paths[0]), true)};
  }

  // A branch of a merge needs the sorted fields in its keys, even if it finds only one document.
  Option option_from(AccessPath path, bool is_branch) const {
    Option option{.used = path.used,
                  .settled = path.settled,
                  .point_fields = path.point_fields,
                  .is_bounded = path.is_bounded,
                  .finds_at_most_one = path.finds_at_most_one()};
    const bool needs_no_order = head_.sort == nullptr || (option.finds_at_most_one && !is_branch);
    // A path that is in order as it stands is not copied.
    const bool has_arrays = std::ranges::any_of(path.fields, &KeyField::array_parts);
    const auto direction = needs_no_order || has_arrays ? std::nullopt : path.direction_for(head_.order());
    if (direction) path.direction = *direction;
    if (!needs_no_order && !direction) option.paths = head_.paths_in_order(path);
    option.is_sorted = needs_no_order || direction || !option.paths.empty();
    if (option.paths.empty()) option.paths.push_back(std::move(path));
    return option;
  }

  std::size_t count_key_reads(const AccessPath& path, Conjuncts conjuncts) const {
    std::size_t count = context_.needs.fields && path.fields_holding(*context_.needs.fields) ? 1 : 0;
    for (std::size_t at = 0; at < std::min(conjuncts.size(), max_outer_tests); ++at) {
      count += (path.settled & bit_for(at)) != 0 || path.fields_holding({&conjuncts[at]->path, 1}) ? 1 : 0;
    }
    return count;
  }

  void add_unless_outdone(Option option, Conjuncts conjuncts, std::vector<Option>& kept) const {
    option.key_reads = count_key_reads(option.paths[0], conjuncts);
    if (std::ranges::any_of(kept, [&](const Option& other) { return other.is_at_least_as_good_as(option); })) return;
    std::erase_if(kept, [&](const Option& other) { return option.is_at_least_as_good_as(other); });
    kept.push_back(std::move(option));
  }

  // Nothing unless an index narrows every branch.
  std::optional<Option> union_of_branches(Conjuncts conjuncts, std::size_t disjunction) const {
    // The conditions around the $or are planned again for each branch, so only a few simple ones take part.
    std::vector<const Predicate*> outer;
    for (const Predicate* conjunct : conjuncts) {
      const bool is_simple = conjunct->children.empty() && conjunct->values.size() <= max_outer_values &&
                             conjunct->operand.bytes().size() <= max_outer_operand_bytes;
      if (is_simple && outer.size() < max_outer_tests) outer.push_back(conjunct);
    }
    const std::size_t outer_count = outer.size();
    const ConditionSet own = ~ConditionSet{0} << outer_count;
    const auto worth = [&](const Option& option) {
      const bool helps = option.is_bounded && (option.is_union || (option.used & own) != 0);
      return std::tuple(helps, option.point_fields, std::popcount(option.used), option.is_sorted);
    };

    Option joined{.settled = bit_for(disjunction), .is_bounded = true, .is_sorted = true, .is_union = true};
    std::size_t copied_intervals = 0;
    for (const Predicate& branch : conjuncts[disjunction]->children) {
      outer.resize(outer_count);
      for (const Predicate& conjunct : query::conjuncts(branch)) outer.push_back(&conjunct);
      std::vector<Option> options = options_for(outer, outer_count, true);
      const auto best = std::ranges::max_element(options, {}, worth);
      if (best == options.end() || !std::get<0>(worth(*best))) return std::nullopt;
      for (const AccessPath& path : std::span(best->paths).subspan(1)) copied_intervals += path.count_intervals();
      if (copied_intervals > max_copied_intervals) return std::nullopt;
      std::ranges::move(best->paths, std::back_inserter(joined.paths));
      joined.is_sorted = joined.is_sorted && best->is_sorted;
      if (std::cmp_not_equal(std::popcount(best->settled & own), outer.size() - outer_count)) joined.settled = 0;
    }
    if (joined.paths.empty()) return std::nullopt;
    if (head_.sort != nullptr && joined.paths.size() > max_merged_scans) joined.is_sorted = false;
    return joined;
  }

  const SearchHead& head_;
  const RuleContext& context_;
  std::vector<const Index*> indexes_;
};

}  // namespace

bool rules::use_indexes(Plan& plan, const RuleContext& context) {
  return plan[0].as<node::Search>()->hints.is_empty() && add_index_candidates(plan, context);
}

bool add_index_candidates(Plan& plan, const RuleContext& context) {
  const SearchHead head(plan);
  if (head.conditions.empty() && head.sort == nullptr) return false;
  std::vector<Option> options = IndexChooser(head, context).options_for(head.predicates(), 0, false);
  // A trial that is a tie goes to the earlier plan, so those that need no sort and no filter come first.
  if (options.size() > 1) {
    std::ranges::stable_sort(options, {}, [&](const Option& option) {
      return std::pair(!option.is_sorted, std::cmp_not_equal(std::popcount(option.settled), head.conditions.size()));
    });
  }
  for (Option& option : options) {
    plan[0].branches.push_back(
        head.scanning_indexes(std::move(option.paths), option.settled, option.is_sorted, context.needs));
  }
  return !options.empty();
}

}  // namespace sheaf::query
