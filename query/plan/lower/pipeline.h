#pragma once

#include "query/plan/plan.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

// What lowering asks of the command that a pipeline came with. As it stands it allows everything, which suits a view:
// that reaches only into its own database and cannot write, so the right to read it covers all that it does.
class PipelineHost {
 public:
  enum class Access { None, Read, CollectionStatistics, IndexStatistics, PlanCache, Replace, Merge };

  // What a pipeline needs of the collection that it is written for.
  static Access access_to_source(bson::ValueView stages);

  virtual ~PipelineHost() = default;

  virtual void require(Access /*access*/, const Namespace& /*name*/) {}  // Throws Unauthorized.
  virtual bool bypasses_validation() const { return false; }

  // The rows of a stage that reports on the server, such as $currentOp. Nothing if the command cannot have such a
  // stage.
  virtual std::optional<std::vector<bson::Document>> report(std::string_view /*stage*/,
                                                            bson::DocumentView /*options*/) {
    return std::nullopt;
  }

  // Takes the options of $changeStream, whose events are then the plan's Input. An empty `collection` means all.
  virtual void watch(bson::DocumentView /*options*/, std::string_view /*database*/, std::string_view /*collection*/) {}
};

// A pipeline's nodes in the order in which they were written, after those of the views that it reads.
struct LoweredPipeline {
  Plan plan;
  std::size_t source_nodes = 0;  // The leading nodes that stand for what it reads.
  bool writes = false;           // It ends with $out or $merge.
  bool watches = false;          // It begins with $changeStream.
  bool splits_events = false;    // It ends with $changeStreamSplitLargeEvent.
};

// Lowers the pipelines of one command, with the definitions of its snapshot and the context's scope.
//
// All nodes of a command share one Environment. That is safe because a variable's slot is never reused: see
// StageSite::LocalVariables.
class PipelineLowering {
 public:
  // Where a pipeline stands, which limits the stages that it may hold.
  enum class Place { Command, View, Lookup, Union, Facet };

  PipelineLowering(QueryContext& context, PipelineHost& host) : context(context), host(host) {}

  // A `source` that is a view adds its own stages first. With no source, the first stage must produce documents.
  LoweredPipeline lower(std::string_view database, std::optional<std::string_view> source, bson::ValueView stages,
                        Place place);

  QueryContext& context;
  PipelineHost& host;

 private:
  void add_source(const Namespace& name, LoweredPipeline& pipeline);
  void add_stages(const Namespace& name, bson::ValueView stages, Place place, LoweredPipeline& pipeline);

  std::vector<std::string> open_views_;  // The views that are being lowered, outermost first.
  std::size_t depth_ = 0;
  std::size_t stage_count_ = 0;
};

}  // namespace sheaf::query
