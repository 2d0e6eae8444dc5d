#pragma once

#include "query/plan/lower/pipeline.h"

namespace sheaf::query {

// What the parser of a stage works with.
struct StageSite {
  // Takes the variables that are declared during its life out of reach, but keeps their slots from later stages. Those
  // run between the outputs of a sub-pipeline, and would otherwise overwrite its variables.
  class LocalVariables {
   public:
    explicit LocalVariables(CompileScope& scope) : scope_(scope), first_(scope.variables.size()) {}
    LocalVariables(const LocalVariables&) = delete;
    LocalVariables& operator=(const LocalVariables&) = delete;
    ~LocalVariables();

   private:
    CompileScope& scope_;
    std::size_t first_;
  };

  CompileScope& scope() const { return lowering.context.scope; }

  // Null unless the stage reads a collection directly.
  node::Search* search_before() const {
    return pipeline.plan.size() == 1 ? pipeline.plan[0].as<node::Search>() : nullptr;
  }

  // For the stages that cannot read a view. Null if there is no such collection.
  CollectionPtr source_collection() const;

  // The argument, which must be a document.
  bson::DocumentView options(ErrorCode otherwise) const;

  template <class Node>
  PlanNode& add(Node node) const {
    return pipeline.plan.emplace_back(std::move(node), specification);
  }

  // For a stage that produces rows, in place of whatever the pipeline would have read.
  template <class Node>
  void add_source(Node node) const {
    pipeline.plan.clear();
    pipeline.source_nodes = 1;
    add(std::move(node));
  }

  // Lowers a stage that this one is short for.
  void expand_to(bson::DocumentView stage) const;

  PipelineLowering& lowering;
  const Namespace& source;  // The collection or view that the pipeline was written for.
  LoweredPipeline& pipeline;
  bson::Document specification;
  std::string_view name;
  bson::ValueView argument;
};

// The parts of the key of a group or a partition.
std::vector<node::KeyPart> key_parts_of(const Expression& key);

// The parser of each stage. pipeline.cpp has their table.
namespace stages {

using StageParser = void(const StageSite& site);

// simple_stages.cpp
StageParser parse_match, parse_sort, parse_skip, parse_limit, parse_count, parse_reshaping, parse_unwind, parse_sample,
    parse_redact;
// source_stages.cpp
StageParser parse_documents, parse_change_stream, parse_split_large_event, parse_union_with, parse_facet,
    parse_pack_buckets;

// report_stages.cpp
StageParser parse_coll_stats, parse_index_stats, parse_plan_cache_stats, parse_server_report;

// geo_near_stage.cpp
StageParser parse_geo_near;
// group_stages.cpp
StageParser parse_group, parse_sort_by_count, parse_bucket, parse_bucket_auto;
// join_stages.cpp
StageParser parse_lookup, parse_graph_lookup;
// window_stages.cpp
StageParser parse_set_window_fields, parse_fill, parse_densify;
// output_stages.cpp
StageParser parse_out, parse_merge;

}  // namespace stages

}  // namespace sheaf::query
