#include "query/plan/plan.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/plan/index_match.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

// Each $or is planned against all the other tests, so trying every one of a great many would take quadratic time.
constexpr std::size_t max_disjunctions_tried = 4;
constexpr std::size_t max_wildcard_paths_tried = 16;
constexpr std::size_t max_outer_tests = 16;
constexpr std::size_t max_outer_values = 16;
constexpr std::size_t max_outer_operand_bytes = 1024;

std::optional<storage::Direction> natural_order_in(bson::DocumentView specification) {
  const bson::ValueView direction = specification["$natural"];
  if (direction.is_missing()) return std::nullopt;
  const std::int64_t sign = bson::exact_integer(direction).value_or(0);
  if (specification.size() != 1 || (sign != 1 && sign != -1)) {
    fail(ErrorCode::BadValue, "$natural stands alone, and takes 1 or -1");
  }
  return sign > 0 ? storage::Direction::Forward : storage::Direction::Backward;
}

void add_conjuncts(const Predicate& predicate, std::vector<const Predicate*>& conjuncts) {
  if (predicate.kind != Kind::And) return conjuncts.push_back(&predicate);
  for (const Predicate& child : predicate.children) conjuncts.push_back(&child);
}

void add_tested_paths(const Predicate& predicate, const std::string& prefix, std::set<std::string>& paths) {
  const bool descends = predicate.kind == Kind::ElemMatchDocument;
  if (descends || predicate.kind == Kind::And || predicate.kind == Kind::Or) {
    const std::string inner = descends ? prefix + predicate.path + '.' : prefix;
    for (const Predicate& child : predicate.children) add_tested_paths(child, inner, paths);
  } else if (!predicate.path.empty() && paths.size() < max_wildcard_paths_tried) {
    paths.insert(prefix + predicate.path);
  }
}

// A plan, with what is known of its worth before it runs.
struct Candidate {
  // Whether `other` narrows by no test that this does not, and has no other advantage.
  bool is_at_least_as_good_as(const Candidate& other) const {
    return (other.used & ~used) == 0 && point_fields >= other.point_fields && (is_bounded || !other.is_bounded) &&
           (plan.is_sorted || !other.plan.is_sorted) && plan.scans.size() <= other.plan.scans.size() && !is_guess &&
           !other.is_guess;
  }

  Plan plan;
  std::uint64_t used = 0;
  std::size_t point_fields = 0;
  bool is_bounded = false;
  bool is_guess = false;  // `used` says nothing about it, so only a trial can compare it.
  bool finds_at_most_one = false;
};

class Planner {
 public:
  Planner(const Collection& collection, const Query& query, const bson::Collator* collator)
      : collection_(collection), query_(query), collator_(collator) {
    add_conjuncts(query.filter.root(), conjuncts_);
  }

  std::vector<Plan> plan() const {
    if (!query_.hint.is_missing()) return {hinted_plan()};
    if (!query_.min.empty() || !query_.max.empty()) fail(ErrorCode::NoQueryExecutionPlans, "min and max need a hint");
    std::vector<Plan> plans;
    if (!query_.natural_order) {
      for (Candidate& candidate : candidates_for(conjuncts_, 0)) plans.push_back(std::move(candidate.plan));
    }
    if (plans.empty()) {
      plans.push_back({.direction = query_.natural_order.value_or(storage::Direction::Forward),
                       .is_sorted = query_.sort.empty(),
                       .is_exact = conjuncts_.empty()});
    }
    return plans;
  }

 private:
  Candidate candidate_from(IndexMatch match) const {
    Candidate candidate{.used = match.used,
                        .point_fields = match.point_fields,
                        .is_bounded = match.is_bounded,
                        .finds_at_most_one = match.finds_at_most_one()};
    Plan& plan = candidate.plan;
    plan.is_exact = match.is_exact;
    plan.is_sorted = query_.sort.empty() || candidate.finds_at_most_one;
    const bool keys_give_order = !query_.sort_projection || !match.scan.index->is_multikey();
    if (!plan.is_sorted && keys_give_order) plan.scans = scans_in_order(match.scan, query_.sort, collator_);
    plan.is_sorted = plan.is_sorted || !plan.scans.empty();
    if (plan.scans.empty()) plan.scans.push_back(std::move(match.scan));
    return candidate;
  }

  // Calls `use` with each way in which the index could be searched.
  template <class Use>
  void for_each_match(const Index& index, Conjuncts conjuncts, Use use) const {
    if (!index.wildcard()) return use(match_index(index, conjuncts, collator_));
    std::set<std::string> paths;
    for (const Predicate* conjunct : conjuncts) add_tested_paths(*conjunct, "", paths);
    for (const std::string& path : paths) {
      if (index.wildcard()->covers(path)) use(match_index(index, conjuncts, collator_, path));
    }
  }

  static void add_unless_outdone(Candidate candidate, std::vector<Candidate>& kept) {
    if (std::ranges::any_of(kept, [&](const Candidate& other) { return other.is_at_least_as_good_as(candidate); })) {
      return;
    }
    std::erase_if(kept, [&](const Candidate& other) { return candidate.is_at_least_as_good_as(other); });
    kept.push_back(std::move(candidate));
  }

  // The conjuncts before `first_own` come from outside the $or that is being planned.
  std::vector<Candidate> candidates_for(Conjuncts conjuncts, std::size_t first_own) const {
    std::vector<Candidate> kept;
    for (const Index& index : collection_.indexes) {
      if (index.spec().hidden) continue;
      for_each_match(index, conjuncts, [&](IndexMatch match) {
        if (!match.is_complete || (!match.is_bounded && query_.sort.empty())) return;
        Candidate candidate = candidate_from(std::move(match));
        if (candidate.finds_at_most_one) kept.clear();
        if (candidate.is_bounded || candidate.plan.is_sorted) add_unless_outdone(std::move(candidate), kept);
      });
      if (!kept.empty() && kept[0].finds_at_most_one) return kept;
    }

    std::size_t tried = 0;
    for (std::size_t at = first_own; at < conjuncts.size() && tried < max_disjunctions_tried; ++at) {
      if (conjuncts[at]->kind != Kind::Or) continue;
      ++tried;
      const bool served = std::ranges::any_of(kept, [&](const Candidate& other) {
        return at < 64 && (other.used >> at & 1) != 0 && other.is_bounded && other.plan.is_exact;
      });
      if (served) continue;
      if (auto joined = union_of_branches(conjuncts, at)) kept.push_back(*std::move(joined));
    }
    return kept;
  }

  // Nothing unless an index narrows every branch.
  std::optional<Candidate> union_of_branches(Conjuncts conjuncts, std::size_t disjunction) const {
    // The tests around the $or are planned again for each branch, so only a few simple ones take part.
    std::vector<const Predicate*> outer;
    for (const Predicate* conjunct : conjuncts) {
      const bool is_simple = conjunct->children.empty() && conjunct->values.size() <= max_outer_values &&
                             conjunct->operand.bytes().size() <= max_outer_operand_bytes;
      if (is_simple && outer.size() < max_outer_tests) outer.push_back(conjunct);
    }
    const std::size_t outer_count = outer.size();
    const std::uint64_t own_bits = ~std::uint64_t{0} << outer_count;
    std::size_t copied_intervals = 0;
    const auto worth = [&](const Candidate& candidate) {
      const bool helps = candidate.is_bounded && (candidate.is_guess || (candidate.used & own_bits) != 0);
      return std::tuple(helps, candidate.point_fields, std::popcount(candidate.used), candidate.plan.is_sorted);
    };

    Candidate joined{.plan = {.is_sorted = true}, .is_bounded = true, .is_guess = true};
    for (const Predicate& branch : conjuncts[disjunction]->children) {
      outer.resize(outer_count);
      add_conjuncts(branch, outer);
      std::vector<Candidate> options = candidates_for(outer, outer_count);
      const auto best = std::ranges::max_element(options, {}, worth);
      if (best == options.end() || !std::get<0>(worth(*best))) return std::nullopt;
      for (const IndexScan& scan : std::span(best->plan.scans).subspan(1)) copied_intervals += count_intervals(scan);
      if (copied_intervals > max_copied_intervals) return std::nullopt;
      std::ranges::move(best->plan.scans, std::back_inserter(joined.plan.scans));
      joined.plan.is_sorted = joined.plan.is_sorted && best->plan.is_sorted;
    }
    if (joined.plan.scans.empty()) return std::nullopt;
    if (!query_.sort.empty() && joined.plan.scans.size() > max_merged_scans) joined.plan.is_sorted = false;
    return joined;
  }

  const Index& hinted_index() const {
    const Index* found = nullptr;
    for (const Index& index : collection_.indexes) {
      if (index.spec().hidden || !index.spec().is_identified_by(query_.hint)) continue;
      if (found != nullptr) fail(ErrorCode::IndexNotFound, "the hint fits two indexes: give the name of one");
      found = &index;
    }
    if (found == nullptr) {
      fail(ErrorCode::BadValue, "the hint names no visible index of {}", collection_.name.full_name());
    }
    return *found;
  }

  Plan hinted_plan() const {
    const Index& index = hinted_index();
    if (!query_.min.empty() || !query_.max.empty()) return plan_between_keys(index);
    std::optional<Plan> plan;
    for_each_match(index, conjuncts_, [&](IndexMatch match) {
      if (plan || (index.wildcard() && !match.is_complete)) return;
      plan = candidate_from(std::move(match)).plan;
    });
    if (!plan) fail(ErrorCode::NoQueryExecutionPlans, "the wildcard index of the hint cannot answer this query");
    return *std::move(plan);
  }

  static std::string key_from(bson::DocumentView values, const Index& index) {
    const std::vector<std::string>& paths = index.spec().paths;
    const bool fits =
        !index.wildcard() && std::equal(paths.begin(), paths.end(), values.begin(), values.end(),
                                        [](const auto& path, bson::Field value) { return path == value.name; });
    if (!fits) fail(ErrorCode{51174}, "min and max must have exactly the fields of the hinted index");
    std::string key = index.prefix();
    std::size_t field = 0;
    for (const bson::Field value : values) index.append_field(key, field++, value.value);
    return key;
  }

  Plan plan_between_keys(const Index& index) const {
    storage::KeyRange range = storage::KeyRange::with_prefix(index.prefix());
    if (!query_.min.empty()) range.lower = key_from(query_.min, index);
    if (!query_.max.empty()) range.upper = key_from(query_.max, index);
    if (range.lower >= range.upper) fail(ErrorCode{51175}, "min must be below max in the order of the index");
    IndexMatch match = match_index(index, {}, collator_);
    match.scan.range = std::move(range);
    Plan plan = candidate_from(std::move(match)).plan;
    plan.is_exact = conjuncts_.empty();
    plan.is_sorted = query_.sort.empty() || (plan.is_sorted && !index.is_multikey());
    return plan;
  }

  const Collection& collection_;
  const Query& query_;
  const bson::Collator* collator_;
  std::vector<const Predicate*> conjuncts_;
};

}  // namespace

void check_hint(bson::ValueView hint) {
  if (!hint.is_missing() && !hint.is_string() && !hint.is_document()) {
    fail(ErrorCode::FailedToParse, "a hint is the name or the key of an index");
  }
}

void Query::set_order(bson::DocumentView sort_specification, bson::ValueView hint_specification) {
  check_hint(hint_specification);
  if (hint_specification.is_document()) natural_order = natural_order_in(hint_specification.as_document());
  const bool is_empty = hint_specification.is_document() && hint_specification.as_document().empty();
  if (!natural_order && !is_empty) hint = bson::Value::copy_of(hint_specification);

  const auto natural_sort = natural_order_in(sort_specification);
  if (!natural_sort) {
    sort = SortPattern::parse(sort_specification);
    return;
  }
  if (!hint.is_missing() || natural_order.value_or(*natural_sort) != *natural_sort) {
    fail(ErrorCode::BadValue, "a sort by $natural conflicts with the hint");
  }
  natural_order = natural_sort;
}

std::vector<Plan> candidate_plans(const Collection& collection, const Query& query, const bson::Collator* collator) {
  return Planner(collection, query, collator).plan();
}

}  // namespace sheaf::query
