#include "query/pipeline/pipeline.h"

#include <algorithm>
#include <set>

#include "query/lang/common/path.h"
#include "query/lang/match/parser.h"
#include "query/pipeline/needed_fields.h"
#include "query/pipeline/stage_chain.h"

namespace sheaf::query {
namespace {

using Steps = std::span<const Step>;

// What a run of $skip and $limit steps lets through. Steps that drop no input may be among them, and `end` is then
// as many inputs as can be needed.
struct Slice {
  explicit Slice(Steps steps) {
    // Like MongoDB, it looks for nothing but $skip and $limit past an $unwind. Whether a sort has a limit can show.
    for (bool has_unwound = false; step_count < steps.size(); ++step_count) {
      const Step::Effect& effect = steps[step_count].effect;
      if (const auto* skip = steps[step_count].as<Step::Skip>()) {
        begin = advanced_by(skip->count);
      } else if (const auto* limit = steps[step_count].as<Step::Limit>()) {
        end = std::min(end.value_or(SIZE_MAX), advanced_by(limit->count));
      } else if (effect.is_one_to_many || (effect.is_one_to_one && !has_unwound)) {
        has_unwound = effect.is_one_to_many;
        has_others = true;
      } else {
        break;
      }
    }
  }

  std::size_t advanced_by(std::size_t count) const { return std::min<std::size_t>(begin + count, INT64_MAX); }

  std::size_t step_count = 0;
  bool has_others = false;
  std::size_t begin = 0;
  std::optional<std::size_t> end;
};

StagePtr present_count(const Step::Count& count, std::size_t number) {
  if (number == 0) return make_documents_stage({});
  const bson::Value total = bson::Value::narrowest(static_cast<std::int64_t>(number));
  return make_documents_stage({bson::Builder().add_fields(count.fields).add(count.name, total).finish()});
}

StagePtr open_count(Context& context, const Step::Count& count, StagePtr input) {
  return make_deferred_stage([&context, &count, input = std::move(input)] {
    std::size_t number = 0;
    for (; input->next(); ++number) context.interrupt().poll();
    return present_count(count, number);
  });
}

// Opens the first of `steps`.
StagePtr open_step(Run& run, Steps steps, StagePtr input) {
  const Step& step = steps.front();
  if (const auto* filter = step.as<Filter>()) return make_filter_stage(run.context, std::move(input), *filter);
  if (const auto* sort = step.as<SortPattern>()) {
    return make_sort_stage(run.context, std::move(input), *sort, Slice(steps.subspan(1)).end);
  }
  if (const auto* skip = step.as<Step::Skip>()) return make_skip_stage(std::move(input), skip->count);
  if (const auto* limit = step.as<Step::Limit>()) return make_limit_stage(std::move(input), limit->count);
  if (const auto* count = step.as<Step::Count>()) return open_count(run.context, *count, std::move(input));
  if (const auto* source = step.as<Step::Source>()) return (*source)(run);
  return std::get<Step::Transform>(step.action)(run, std::move(input));
}

StagePtr open_steps(Run& run, Steps steps, StagePtr input) {
  StageChain chain;
  for (; !steps.empty(); steps = steps.subspan(1)) input = open_step(run, steps, chain.link(std::move(input)));
  return input;
}

bool reads_only(const Predicate& node, const FieldTest& fields) {
  if (!node.path.empty()) return fields(PathView(node.path).head());
  using enum Predicate::Kind;
  return (node.kind == And || node.kind == Or || node.kind == Not) &&
         std::ranges::all_of(node.children, [&](const Predicate& child) { return reads_only(child, fields); });
}

// Filters run as early as they can, but keep their own order, so that one can guard the expressions of the next.
void move_filters_ahead(std::vector<Step>& steps) {
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const Filter* filter = step->as<Filter>();
    if (filter == nullptr) continue;
    auto place = step;
    while (place != steps.begin() && place[-1].as<Filter>() == nullptr && place[-1].commutes_with(*filter)) --place;
    std::rotate(place, step, step + 1);
  }
}

Step merge_filters(Steps steps) {
  std::vector<const Filter*> filters;
  FieldUse fields = FieldUse::passing();
  bson::Builder specification;
  specification.open_document("$match").open_array("$and");
  for (const Step& step : steps) {
    filters.push_back(step.as<Filter>());
    fields.reads.insert(fields.reads.end(), step.effect.fields.reads.begin(), step.effect.fields.reads.end());
    specification.push(step.specification.front().value);
  }
  return {.specification = specification.close().close().finish(),
          .action = all_of(filters),
          .effect = {.fields = std::move(fields)}};
}

// Whether a step copies, holds or tests documents before one has picked its fields out of them.
bool handles_whole_documents(Steps steps) {
  const auto first =
      std::ranges::find_if(steps, [](const Step& step) { return !step.as<Step::Skip>() && !step.as<Step::Limit>(); });
  return first != steps.end() && (!first->effect.fields.drops_rest || first->specification.contains("$facet"));
}

}  // namespace

FieldTest all_fields_but(const std::vector<std::string_view>& paths) {
  std::set<std::string, std::less<>> fields;
  for (const std::string_view path : paths) fields.emplace(PathView(path).head());
  return [fields = std::move(fields)](std::string_view field) { return !fields.contains(field); };
}

bool Step::commutes_with(const Filter& filter) const {
  if (as<Filter>() != nullptr || as<SortPattern>() != nullptr) return true;
  return effect.keeps && reads_only(filter.root(), effect.keeps);
}

Filter all_of(const std::vector<const Filter*>& filters) {
  Predicate all;
  for (const Filter* filter : filters) {
    for (const Predicate& condition : conjuncts(filter->root())) all.children.push_back(condition);
  }
  return Filter(all.children.size() == 1 ? std::move(all.children[0]) : std::move(all));
}

Pipeline::Pipeline(Draft draft, bson::ValueView hint) : collection_(std::move(draft.collection)) {
  move_filters_ahead(draft.steps);
  for (auto step = draft.steps.begin(); step != draft.steps.end();) {
    const auto other = std::find_if(step, draft.steps.end(), [](const Step& next) { return !next.as<Filter>(); });
    steps_.push_back(other - step > 1 ? merge_filters({step, other}) : std::move(*step));
    step = std::max(other, step + 1);
  }

  query_.set_order({}, hint);
  const auto take_into = [&]<class Kind>(Kind& part_of_query) {
    const Kind* found = searched_steps_ < steps_.size() ? steps_[searched_steps_].as<Kind>() : nullptr;
    if (found == nullptr) return;
    part_of_query = *found;
    ++searched_steps_;
  };
  take_into(query_.filter);
  take_into(query_.sort);
  query_.limit = Slice(steps_after_search()).end;
  choose_projections();
}

void Pipeline::choose_projections() {
  NeededFields needed(steps_after_search());
  if (handles_whole_documents(steps_after_search())) after_search_ = needed.projection();
  if (query_.sort.empty() || query_.limit) return;

  // MongoDB sorts after the projection if that keeps every sorted path. Otherwise only whole fields may go.
  const std::vector<std::string>& sorted = query_.sort.paths();
  const auto keeps_path = [&](const std::string& path) { return needed.includes(path); };
  const auto keeps_field = [&](const std::string& path) { return needed.includes(PathView(path).head()); };
  if (!std::ranges::all_of(sorted, keeps_path)) {
    for (const std::string& path : needed.paths()) needed.add(PathView(path).head());
    for (const std::string& path : sorted) needed.add(PathView(path).head());
  }
  before_sort_ = needed.projection();
  if (!std::ranges::all_of(sorted, keeps_field)) query_.sort_projection = before_sort_;
}

StagePtr Pipeline::open_search(Context& context, std::unique_ptr<Matches> matches) const {
  StagePtr found;
  if (before_sort_ && collection_ && matches->plans()[0].scans.empty()) {
    // Matches would hold whole documents. A stable sort of a scan leaves ties in the order that it gives them.
    Query scan{.filter = matches->query().filter, .natural_order = storage::Direction::Forward};
    found = make_matches_stage(std::make_unique<Matches>(context, collection_, std::move(scan)));
    found = make_sort_stage(context, make_projection_stage(context, std::move(found), before_sort_), query_.sort, {});
  } else {
    found = make_matches_stage(std::move(matches));
  }
  return after_search_ ? make_projection_stage(context, std::move(found), after_search_) : std::move(found);
}

std::span<const Step> Pipeline::steps_after_search() const { return Steps(steps_).subspan(searched_steps_); }

bson::DocumentView Pipeline::filter_specification() const {
  if (steps_.empty() || steps_[0].as<Filter>() == nullptr) return {};
  return steps_[0].specification.front().value.as_document();
}

std::unique_ptr<Matches> Pipeline::search(Context& context, Filter restriction) const {
  Query query = query_;
  query.filter = query.filter.matches_everything() ? std::move(restriction) : all_of({&restriction, &query.filter});
  return std::make_unique<Matches>(context, collection_, std::move(query));
}

StagePtr Pipeline::open(Run& run, Filter restriction) const {
  if (!reads_collection()) return open_steps(run, steps_, nullptr);
  std::unique_ptr<Matches> matches = search(run.context, std::move(restriction));
  const Steps rest = steps_after_search();
  const Slice slice(rest);
  const auto* count = slice.step_count < rest.size() ? rest[slice.step_count].as<Step::Count>() : nullptr;
  if (count == nullptr || slice.has_others) return open_steps(run, rest, open_search(run.context, std::move(matches)));

  StagePtr counted = make_deferred_stage([matches = std::move(matches), count, skipped = slice.begin] {
    const std::size_t found = matches->count();
    return present_count(*count, found - std::min(found, skipped));
  });
  return open_steps(run, rest.subspan(slice.step_count + 1), std::move(counted));
}

StagePtr Pipeline::open(Run& run, StagePtr input) const { return open_steps(run, steps_, std::move(input)); }

const Matches& Execution::search() {
  if (!search_) search_ = pipeline_.search(run_.context);
  return *search_;
}

}  // namespace sheaf::query
