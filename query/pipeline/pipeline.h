#pragma once

#include <functional>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "query/exec/basic_stages.h"

// An aggregation pipeline is compiled once into immutable steps. Opening it makes a chain of streaming stages, and a
// sub-pipeline may be opened many times.
namespace sheaf::query {

// What the stages of one execution share. It outlives them.
class Run {
 public:
  explicit Run(Context& context) : context(context) {}

  // What a definition keeps however often it is opened, such as the table of a $lookup within another.
  template <class State>
  State& state_of(const void* definition) {
    std::shared_ptr<void>& state = states_[definition];
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

  Context& context;

 private:
  std::map<const void*, std::shared_ptr<void>> states_;
};

// Takes the name of a top-level field.
using FieldTest = std::function<bool(std::string_view)>;

// Passes the fields with which none of the paths starts.
FieldTest all_fields_but(const std::vector<std::string_view>& paths);

// A compiled stage. Those that the planner can take over are plain data, and the others know how to open themselves.
struct Step {
  struct Skip {
    std::size_t count;
  };
  struct Limit {
    std::size_t count;
  };
  // One document, of `fields` and then the number of inputs. None if there are no inputs.
  struct Count {
    bson::Document fields;
    std::string name;
  };
  // The stages that these two return refer to the step.
  using Source = std::function<StagePtr(Run&)>;
  using Transform = std::function<StagePtr(Run&, StagePtr input)>;
  using Action = std::variant<Filter, SortPattern, Skip, Limit, Count, Source, Transform>;

  // What is known of a step. All but the last are for a Transform that treats each input by itself.
  struct Effect {
    bool is_one_to_one = false;
    bool is_one_to_many = false;  // Every input has at least one output.
    FieldTest keeps;              // The fields that every output has just as its input had them. May be null.
    FieldUse fields;
  };

  // Whether the filter could as well come before this step as after it.
  bool commutes_with(const Filter& filter) const;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&action);
  }

  bson::Document specification;  // As it was written, such as {$limit: 5}.
  Action action;
  Effect effect;
};

struct StreamOptions;

// The steps of a pipeline in the order in which they were written, after those of the views that it reads.
struct Draft {
  CollectionPtr collection;  // Never a view.
  std::vector<Step> steps;
  std::size_t view_steps = 0;
  bool writes = false;                          // It ends with $out or $merge.
  std::shared_ptr<const StreamOptions> stream;  // Set if it begins with $changeStream, which is no step.
};

// Steps, arranged so that the planner can take over as many as possible. Immutable.
class Pipeline {
 public:
  Pipeline() = default;
  explicit Pipeline(Draft draft, bson::ValueView hint = {});

  // Reads the collection, or whatever the first step produces. `restriction` filters the collection before any step.
  StagePtr open(Run& run, Filter restriction = {}) const;
  // Reads `input` in place of the collection.
  StagePtr open(Run& run, StagePtr input) const;

  // How open() searches the collection, and the steps that come after the search.
  std::unique_ptr<Matches> search(Context& context, Filter restriction = {}) const;
  std::span<const Step> steps_after_search() const;
  bson::DocumentView filter_specification() const;
  bool reads_collection() const { return steps_.empty() || steps_[0].as<Step::Source>() == nullptr; }

 private:
  void choose_projections();
  StagePtr open_search(Context& context, std::unique_ptr<Matches> matches) const;

  CollectionPtr collection_;
  std::vector<Step> steps_;
  Query query_;
  std::size_t searched_steps_ = 0;  // The leading $match and $sort, which query_ stands for.

  // These drop the fields that nothing later needs. Each is null where it would neither show nor save work.
  ProjectionPtr before_sort_;
  ProjectionPtr after_search_;
};

// A command's pipeline while it runs. As in MongoDB, its cursor stays open after a batch that is exactly full.
class Execution final : public Stage {
 public:
  Execution(Context& context, Pipeline pipeline)
      : pipeline_(std::move(pipeline)), run_(context), output_(pipeline_.open(run_)) {}

  Output next() override { return output_->next(); }

  const Pipeline& pipeline() const { return pipeline_; }
  // For explain: the plans for the collection.
  const Matches& search();

 private:
  Pipeline pipeline_;
  Run run_;
  StagePtr output_;
  std::unique_ptr<Matches> search_;
};

Filter all_of(const std::vector<const Filter*>& filters);

// A stage whose next() is `produce`, which keeps its state in its captures.
template <class Produce>
StagePtr make_stage(Produce produce) {
  class FunctionStage final : public Stage {
   public:
    explicit FunctionStage(Produce produce) : produce_(std::move(produce)) {}
    Output next() override { return produce_(); }

   private:
    Produce produce_;
  };
  return std::make_unique<FunctionStage>(std::move(produce));
}

// A stage that calls `prepare` when it is first read, and then reads the stage that it returned.
template <class Prepare>
StagePtr make_deferred_stage(Prepare prepare) {
  return make_stage([prepare = std::move(prepare), prepared = StagePtr()]() mutable {
    if (!prepared) prepared = prepare();
    return prepared->next();
  });
}

}  // namespace sheaf::query
