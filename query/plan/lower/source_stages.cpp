// The stages whose documents come from elsewhere: an expression, the catalog, or pipelines of their own.
#include "engine/base/fail.h"
#include "query/catalog/catalog.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::ValueView;

// For the stages that cannot read a view. Null if there is no such collection.
CollectionPtr source_collection(const StageSite& site) {
  const QueryContext& context = site.lowering.context;
  CollectionPtr source = context.catalog.find(context.transaction, site.source);
  if (source) source->require_not_view();
  return source;
}

}  // namespace

namespace stages {

void parse_documents(const StageSite& site) {
  site.add_source(node::Documents{parse_expression(site.argument, site.scope())});
}

void parse_current_op(const StageSite& site) {
  const auto refuse = [] {
    fail(ErrorCode::InvalidNamespace, "$currentOp needs the command {{aggregate: 1}} on the admin database");
  };
  if (site.source.database() != "admin") refuse();
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const bool all_users = options.flag("allUsers");
  const bool idle_sessions = options.boolean("idleSessions").value_or(true);
  options.ignore({"idleConnections", "idleCursors", "localOps", "truncateOps"});
  options.finish(ErrorCode::FailedToParse);
  std::optional<std::vector<bson::Document>> entries = site.lowering.host.list_operations(all_users, idle_sessions);
  if (!entries) return refuse();
  site.add_source(node::Values{std::make_shared<const std::vector<bson::Document>>(*std::move(entries))});
}

void parse_coll_stats(const StageSite& site) {
  Arguments options(site.options(ErrorCode::CollStatsArgumentNotDocument), site.name);
  node::CollectionStatistics request{.name = site.source.full_name(), .collection = source_collection(site)};
  if (const auto storage = options.document("storageStats")) {
    Arguments storage_options(*storage, "storageStats");
    request.scale = storage_options.integer("scale").value_or(1);
    if (*request.scale < 1) fail(ErrorCode::BadValue, "the scale must be at least 1");
    storage_options.ignore({"verbose", "waitForLock", "numericOnly"});
    storage_options.finish();
  }
  if (const auto count = options.document("count")) {
    if (!count->empty()) fail(ErrorCode::CollStatsCountNotEmpty, "the count of $collStats takes no options");
    request.counts = true;
  }
  options.refuse({"latencyStats", "queryExecStats"});
  options.finish();
  site.add_source(std::move(request));
}

void parse_change_stream(const StageSite& site) {
  const std::string_view collection = site.source.collection() == no_collection ? "" : site.source.collection();
  site.lowering.host.watch(site.options(ErrorCode::ChangeStreamArgumentNotDocument), site.source.database(),
                           collection);
  if (const CollectionPtr source = source_collection(site)) source->require_not_series("watched");
  site.pipeline.watches = true;
  site.add_source(node::Input());
}

void parse_pack_buckets(const StageSite& site) {
  node::Search* search = site.search_before();
  if (search == nullptr || !search->collection || !search->collection->options.series) {
    fail(ErrorCode::BadValue, "{} can only be the first stage on a time series", site.name);
  }
  search->hints.index = bson::Value(search->collection->indexes[0].spec().name);
  site.add(node::PackBuckets{search->collection});
}

void parse_union_with(const StageSite& site) {
  std::optional<std::string_view> source;
  ValueView stages;
  if (site.argument.is_string()) {
    source = site.argument.as_string();
  } else {
    Arguments options(site.options(ErrorCode::FailedToParse), site.name);
    source = options.string("coll");
    stages = options.any("pipeline");
    options.finish();
  }
  Plan other = site.lowering.lower(site.source.database(), source, stages, PipelineLowering::Place::Union).plan;
  site.add(node::UnionWith()).branches.push_back(std::move(other));
}

void parse_facet(const StageSite& site) {
  const DocumentView specification = site.options(ErrorCode::FacetArgumentInvalid);
  if (specification.empty()) fail(ErrorCode::FacetArgumentInvalid, "$facet needs at least one pipeline");
  node::Facet facet;
  std::vector<Plan> branches;
  for (const auto [name, stages] : specification) {
    if (name.find('.') != std::string_view::npos)
      fail(ErrorCode::FieldNameHasDot, "the facet name '{}' has a dot", name);
    if (!stages.is_array()) fail(ErrorCode::FacetPipelineNotArray, "the facet '{}' must be an array of stages", name);
    for (const ValueView stage : stages.as_array()) {
      if (!stage.is_document())
        fail(ErrorCode::FacetStageNotDocument, "a stage of the facet '{}' is no document", name);
    }
    branches.push_back(
        site.lowering.lower(site.source.database(), std::nullopt, stages, PipelineLowering::Place::Facet).plan);
    facet.names.push_back(checked_path(name));
  }
  site.add(std::move(facet)).branches = std::move(branches);
}

}  // namespace stages

}  // namespace sheaf::query
