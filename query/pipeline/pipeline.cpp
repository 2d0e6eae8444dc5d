#include "query/pipeline/pipeline.h"

#include <algorithm>

#include "query/exec/basic_stages.h"
#include "query/match/parser.h"

namespace sheaf::query {
namespace {

using Steps = std::span<const Step>;

// What a run of $skip and $limit steps lets through.
struct Slice {
  explicit Slice(Steps steps) {
    for (; step_count < steps.size(); ++step_count) {
      if (const auto* skip = steps[step_count].as<Step::Skip>()) {
        begin = advanced_by(skip->count);
      } else if (const auto* limit = steps[step_count].as<Step::Limit>()) {
        end = std::min(end.value_or(SIZE_MAX), advanced_by(limit->count));
      } else {
        break;
      }
    }
  }

  std::size_t advanced_by(std::size_t count) const { return std::min<std::size_t>(begin + count, INT64_MAX); }

  std::size_t step_count = 0;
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
  for (; !steps.empty(); steps = steps.subspan(1)) input = open_step(run, steps, std::move(input));
  return input;
}

// The specification of two $match steps as one. It stays flat however many are merged.
bson::Document merged_specification(const Step& first, const Step& second) {
  bson::Builder out;
  out.open_document("$match").open_array("$and");
  for (const Step* step : {&first, &second}) {
    const bson::DocumentView filter = step->specification.front().value.as_document();
    if (filter.front().name == "$and" && filter.size() == 1) {
      out.add_fields(filter.front().value.as_document());
    } else {
      out.push(filter);
    }
  }
  return out.close().close().finish();
}

}  // namespace

Filter both(const Filter& first, const Filter& second) {
  Predicate all;
  for (const Filter* filter : {&first, &second}) {
    for (const Predicate& condition : conjuncts(filter->root())) all.children.push_back(condition);
  }
  return Filter(all.children.size() == 1 ? std::move(all.children[0]) : std::move(all));
}

Pipeline::Pipeline(Draft draft, bson::ValueView hint) : collection_(std::move(draft.collection)) {
  for (Step& step : draft.steps) append(std::move(step));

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
}

// A $match goes ahead of any $sort, and joins a $match that it meets there.
void Pipeline::append(Step step) {
  auto place = steps_.end();
  if (const auto* filter = step.as<Filter>()) {
    while (place != steps_.begin() && place[-1].as<SortPattern>() != nullptr) --place;
    if (const Filter* earlier = place == steps_.begin() ? nullptr : place[-1].as<Filter>()) {
      place[-1] = {.specification = merged_specification(place[-1], step), .action = both(*earlier, *filter)};
      return;
    }
  }
  steps_.insert(place, std::move(step));
}

std::span<const Step> Pipeline::steps_after_search() const { return Steps(steps_).subspan(searched_steps_); }

bson::DocumentView Pipeline::filter_specification() const {
  if (steps_.empty() || steps_[0].as<Filter>() == nullptr) return {};
  return steps_[0].specification.front().value.as_document();
}

std::unique_ptr<Matches> Pipeline::search(Context& context, Filter restriction) const {
  Query query = query_;
  query.filter = query.filter.matches_everything() ? std::move(restriction) : both(restriction, query.filter);
  return std::make_unique<Matches>(context, collection_, std::move(query));
}

StagePtr Pipeline::open(Run& run, Filter restriction) const {
  if (!reads_collection()) return open_steps(run, steps_, nullptr);
  std::unique_ptr<Matches> matches = search(run.context, std::move(restriction));
  const Steps rest = steps_after_search();
  const Slice slice(rest);
  const auto* count = slice.step_count < rest.size() ? rest[slice.step_count].as<Step::Count>() : nullptr;
  if (count == nullptr) return open_steps(run, rest, make_matches_stage(std::move(matches)));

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
