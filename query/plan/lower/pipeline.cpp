#include "query/plan/lower/pipeline.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/catalog/catalog.h"
#include "query/lang/common/stack.h"
#include "query/plan/lower/stages.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using namespace stages;
using Place = PipelineLowering::Place;

constexpr std::size_t max_stages = 1000;  // In one pipeline.
// With every sub-pipeline and view. Stages call each other, and this many fit the stack of a server's thread.
constexpr std::size_t max_stages_in_command = 5000;
constexpr std::size_t max_nesting = 20;
constexpr std::size_t max_view_depth = 20;

struct StageKind {
  enum Trait : unsigned {
    First = 1 << 0,         // Produces documents, and so starts its pipeline.
    NoCollection = 1 << 1,  // Starts a pipeline that has no collection.
    Writes = 1 << 2,        // Ends the pipeline of a command.
    OutsideFacet = 1 << 3,
    NoTransaction = 1 << 4,
    Watches = 1 << 5,   // Starts the pipeline of a command, with or without a collection.
    InStream = 1 << 6,  // May follow $changeStream.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  StageParser* parse;
  unsigned traits = 0;
};

void refuse_unsupported(const StageSite& site) {
  fail(ErrorCode::NotImplemented, "Sheaf does not support the stage {}", site.name);
}

using enum StageKind::Trait;

constexpr StageKind stage_kinds[] = {
    {"$_internalPackBuckets", parse_pack_buckets, OutsideFacet},
    {"$addFields", parse_reshaping, InStream},
    {"$bucket", parse_bucket},
    {"$bucketAuto", parse_bucket_auto},
    {"$changeStream", parse_change_stream, First | Watches | OutsideFacet | NoTransaction},
    {"$changeStreamSplitLargeEvent", parse_split_large_event, InStream},
    {"$collStats", parse_coll_stats, First | OutsideFacet | NoTransaction},
    {"$count", parse_count},
    {"$currentOp", parse_server_report, First | NoCollection | OutsideFacet | NoTransaction},
    {"$densify", parse_densify},
    {"$documents", parse_documents, First | NoCollection | OutsideFacet},
    {"$facet", parse_facet, OutsideFacet},
    {"$fill", parse_fill},
    {"$geoNear", parse_geo_near, OutsideFacet},
    {"$graphLookup", parse_graph_lookup},
    {"$group", parse_group},
    {"$indexStats", parse_index_stats, First | OutsideFacet | NoTransaction},
    {"$limit", parse_limit},
    {"$listLocalSessions", parse_server_report, First | NoCollection | OutsideFacet | NoTransaction},
    {"$listSampledQueries", refuse_unsupported},
    {"$listSearchIndexes", refuse_unsupported},
    {"$listSessions", parse_server_report, First | OutsideFacet | NoTransaction},
    {"$lookup", parse_lookup},
    {"$match", parse_match, InStream},
    {"$merge", parse_merge, Writes | OutsideFacet | NoTransaction},
    {"$out", parse_out, Writes | OutsideFacet | NoTransaction},
    {"$planCacheStats", parse_plan_cache_stats, First | OutsideFacet | NoTransaction},
    {"$project", parse_reshaping, InStream},
    {"$querySettings", refuse_unsupported},
    {"$queryStats", refuse_unsupported},
    {"$redact", parse_redact, InStream},
    {"$replaceRoot", parse_reshaping, InStream},
    {"$replaceWith", parse_reshaping, InStream},
    {"$sample", parse_sample},
    {"$search", refuse_unsupported},
    {"$searchMeta", refuse_unsupported},
    {"$set", parse_reshaping, InStream},
    {"$setWindowFields", parse_set_window_fields},
    {"$shardedDataDistribution", refuse_unsupported},
    {"$skip", parse_skip},
    {"$sort", parse_sort},
    {"$sortByCount", parse_sort_by_count},
    {"$unionWith", parse_union_with},
    {"$unset", parse_reshaping, InStream},
    {"$unwind", parse_unwind},
    {"$vectorSearch", refuse_unsupported},
};
static_assert(std::ranges::is_sorted(stage_kinds, {}, &StageKind::name));

const StageKind& kind_of(bson::DocumentView stage) {
  const std::string_view name = stage.front().name;
  const StageKind* found = std::ranges::lower_bound(stage_kinds, name, {}, &StageKind::name);
  if (found == std::end(stage_kinds) || found->name != name)
    fail(ErrorCode::UnknownStage, "Unrecognized pipeline stage name: '{}'", name);
  return *found;
}

std::vector<bson::DocumentView> split_stages(bson::ValueView stages) {
  if (stages.is_missing()) return {};
  if (!stages.is_array()) fail(ErrorCode::TypeMismatch, "a pipeline is an array, not {}", bson::describe(stages));
  std::vector<bson::DocumentView> found;
  for (const bson::ValueView stage : stages.as_array()) {
    if (!stage.is_document()) fail(ErrorCode::TypeMismatch, "a stage is a document, not {}", bson::describe(stage));
    if (stage.as_document().size() != 1)
      fail(ErrorCode::StageNotOneField, "a stage is a document of exactly one field");
    if (found.size() == max_stages) fail(ErrorCode::TooManyStages, "a pipeline may have {} stages", max_stages);
    found.push_back(stage.as_document());
  }
  return found;
}

void check_place(const StageKind& kind, Place place, bool is_first, bool is_last) {
  if (kind.has(OutsideFacet) && place == Place::Facet)
    fail(ErrorCode::StageNotAllowedInFacet, "$facet cannot hold {}", kind.name);
  if (kind.has(First) && !is_first) fail(ErrorCode::StageMustBeFirst, "{} can only be the first stage", kind.name);
  if (!kind.has(Writes) && !kind.has(Watches)) return;
  if (place == Place::View) fail(ErrorCode::OptionNotSupportedOnView, "a view cannot hold {}", kind.name);
  if (place != Place::Command) {
    fail(place == Place::Lookup ? ErrorCode::StageNotAllowedInLookup : ErrorCode::StageNotAllowedInUnionWith,
         "a sub-pipeline cannot hold {}", kind.name);
  }
  if (kind.has(Writes) && !is_last) fail(ErrorCode::StageMustBeLast, "{} can only be the last stage", kind.name);
}

// `first` is null for an empty pipeline.
void check_source(const StageKind* first, const Namespace& source, Place place) {
  if (place == Place::Facet || (first != nullptr && (first->parse == refuse_unsupported || first->has(Watches))))
    return;
  const bool makes_documents = first != nullptr && first->has(NoCollection);
  if (source.collection() != no_collection) {
    if (makes_documents) {
      fail(ErrorCode::InvalidNamespace, "a pipeline that starts with {} takes no collection", first->name);
    }
  } else if (!makes_documents) {
    fail(place == Place::Command ? ErrorCode::InvalidNamespace : ErrorCode::FailedToParse,
         "a pipeline needs a collection, or $documents as its first stage");
  }
}

}  // namespace

PipelineHost::Access PipelineHost::access_to_source(bson::ValueView stages) {
  const bson::ValueView first = stages.is_array() ? stages.as_array()[0] : bson::ValueView();
  const std::string_view name = first.is_document() ? first.as_document().front().name : "";
  if (name == "$collStats") return Access::CollectionStatistics;
  if (name == "$indexStats") return Access::IndexStatistics;
  if (name == "$planCacheStats") return Access::PlanCache;
  return name == "$listSessions" ? Access::None : Access::Read;
}

LoweredPipeline PipelineLowering::lower(std::string_view database, std::optional<std::string_view> source,
                                        bson::ValueView stages, Place place) {
  if (depth_ > max_nesting) {
    fail(ErrorCode::MaxSubPipelineDepthExceeded, "pipelines may be nested {} levels deep", max_nesting);
  }
  ++depth_;
  const Namespace name(database, source.value_or(no_collection));
  MetadataSet& metadata = context.scope.known_metadata;
  const MetadataSet of_outer_rows = place == Place::Facet ? metadata : std::exchange(metadata, {});
  LoweredPipeline pipeline;
  if (source) {
    // The right to read a view covers all that it reads.
    if (open_views_.empty()) host.require(PipelineHost::access_to_source(stages), name);
    add_source(name, pipeline);
  } else {
    pipeline.plan.emplace_back(node::Input());
  }
  pipeline.source_nodes = pipeline.plan.size();
  add_stages(name, stages, place, pipeline);
  if (place != Place::Command) metadata = place == Place::Union ? MetadataSet() : of_outer_rows;
  --depth_;
  return pipeline;
}

void PipelineLowering::add_source(const Namespace& name, LoweredPipeline& pipeline) {
  CollectionPtr source = context.catalog.for_read(context.transaction, name, context.interrupt());
  if (!source || !source->is_view()) {
    pipeline.plan.emplace_back(node::Search{std::move(source)});
    return;
  }
  if (std::ranges::find(open_views_, name.full_name()) != open_views_.end()) {
    fail(ErrorCode::GraphContainsCycle, "the view {} would depend on itself", name.full_name());
  }
  if (open_views_.size() == max_view_depth) {
    fail(ErrorCode::ViewDepthLimitExceeded, "views may be built on each other {} levels deep", max_view_depth);
  }
  if (!bson::Collator::same(source->options.collator.get(), context.collator())) {
    fail(ErrorCode::OptionNotSupportedOnView, "the view {} can only be read with its own collation", name.full_name());
  }
  open_views_.push_back(name.full_name());
  const Namespace beneath(name.database(), source->options.view->source);
  add_source(beneath, pipeline);
  add_stages(beneath, source->options.view->pipeline, Place::View, pipeline);
  open_views_.pop_back();
}

void PipelineLowering::add_stages(const Namespace& name, bson::ValueView stages, Place place,
                                  LoweredPipeline& pipeline) {
  check_stack_for_parsing();
  const std::vector<bson::DocumentView> all = split_stages(stages);
  stage_count_ += 1 + all.size();
  if (stage_count_ > max_stages_in_command) {
    fail(ErrorCode::TooManyStages, "with its sub-pipelines and views a command may have {} stages",
         max_stages_in_command);
  }
  check_source(all.empty() ? nullptr : &kind_of(all[0]), name, place);
  for (std::size_t at = 0; at < all.size(); ++at) {
    const bson::Document stage = bson::Document::copy_of(all[at]);
    const StageKind& kind = kind_of(stage);
    check_place(kind, place, at == 0, at + 1 == all.size());
    if (kind.has(NoTransaction) && context.transaction.is_multi_statement()) {
      fail(ErrorCode::OperationNotSupportedInTransaction, "{} cannot run in a transaction", kind.name);
    }
    if (pipeline.splits_events)
      fail(ErrorCode::SplitEventNotLast, "$changeStreamSplitLargeEvent can only be the last stage");
    if (pipeline.watches && !kind.has(InStream))
      fail(ErrorCode::IllegalOperation, "a change stream cannot hold {}", kind.name);
    kind.parse({*this, name, pipeline, stage, kind.name, stage.front().value});
    pipeline.writes = kind.has(Writes);
  }
}

StageSite::LocalVariables::~LocalVariables() {
  for (std::size_t slot = first_; slot < scope_.variables.size(); ++slot) scope_.variables[slot] = {};
}

CollectionPtr StageSite::source_collection() const {
  CollectionPtr found = lowering.context.catalog.find(lowering.context.transaction, source);
  if (found) found->require_not_view();
  return found;
}

bson::DocumentView StageSite::options(ErrorCode otherwise) const {
  if (!argument.is_document()) fail(otherwise, "{} needs a document, not {}", name, bson::describe(argument));
  return argument.as_document();
}

void StageSite::expand_to(bson::DocumentView stage) const {
  StageSite site = *this;
  site.specification = bson::Document::copy_of(stage);
  site.name = site.specification.front().name;
  site.argument = site.specification.front().value;
  kind_of(stage).parse(site);
}

}  // namespace sheaf::query
