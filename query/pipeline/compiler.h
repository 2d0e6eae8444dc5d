#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/pipeline/pipeline.h"
#include "query/service/auth/rights.h"

namespace sheaf::query {

// Turns the pipelines of one command into steps, with the definitions of its snapshot and the context's scope.
//
// All stages of a command share one Environment. That is safe because a variable's slot is never reused: see
// StageSite::Variables.
class Compiler {
 public:
  // Where a pipeline stands, which limits the stages that it may hold.
  enum class Place { Command, View, Lookup, Union, Facet };

  // Every collection that a stage reads or writes is checked against `rights`.
  Compiler(Context& context, Rights& rights, bool bypass_validation = false)
      : context(context), rights(rights), bypass_validation(bypass_validation) {}

  // A `source` that is a view adds its own stages first. With no source, the first stage must produce documents.
  Draft compile(std::string_view database, std::optional<std::string_view> source, bson::ValueView stages, Place place);

  Context& context;
  Rights& rights;
  const bool bypass_validation;
  // What $currentOp reads, for a command that allows it. Its arguments are allUsers and idleSessions.
  std::function<std::vector<bson::Document>(bool, bool)> list_operations;

 private:
  void add_source(const Namespace& name, Draft& draft);
  void add_stages(const Namespace& name, bson::ValueView stages, Place place, Draft& draft);

  std::vector<std::string> open_views_;  // Those that are being compiled, outermost first.
  std::size_t depth_ = 0;
  std::size_t stage_count_ = 0;
};

// What the parser of a stage works with.
struct StageSite {
  // Takes the variables that are declared during its life out of reach, but keeps their slots from later stages. Those
  // run between the outputs of a sub-pipeline, and would otherwise overwrite its variables.
  class Variables {
   public:
    explicit Variables(Scope& scope) : scope_(scope), first_(scope.variables.size()) {}
    Variables(const Variables&) = delete;
    Variables& operator=(const Variables&) = delete;
    ~Variables();

   private:
    Scope& scope_;
    std::size_t first_;
  };

  Scope& scope() const { return compiler.context.scope; }

  // The argument, which must be a document.
  bson::DocumentView options(ErrorCode otherwise) const;

  // What the stage's expressions read is added to the effect.
  void add(Step::Action action, Step::Effect effect = {}) const;

  // Adds a step that opens as Running(definition, run, input).
  template <class Running, class Definition>
  void add_stage(Definition definition, Step::Effect effect = {}) const {
    add(Step::Transform([shared = std::make_shared<const Definition>(std::move(definition))](Run& run, StagePtr input) {
          return std::make_unique<Running>(*shared, run, std::move(input));
        }),
        std::move(effect));
  }

  // Compiles and adds a stage that this one is short for.
  void expand_to(bson::DocumentView stage) const;

  Compiler& compiler;
  const Namespace& source;  // The collection or view that the pipeline was written for.
  Draft& draft;
  bson::Document specification;
  std::string_view name;
  bson::ValueView argument;
  std::span<const bson::DocumentView>& following;  // A parser that takes over the next stage drops it from these.
  std::size_t earlier_reads = scope().document_reads.size();  // Those of the stages that this one is within.
};

// The `ns` of a pipeline that has no collection.
inline constexpr std::string_view no_collection = "$cmd.aggregate";

}  // namespace sheaf::query
