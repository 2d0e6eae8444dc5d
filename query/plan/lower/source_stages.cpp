// The stages whose documents come from elsewhere: an expression, the change log, or pipelines of their own.
#include "engine/base/fail.h"
#include "query/catalog/catalog.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::ValueView;

}  // namespace

namespace stages {

void parse_documents(const StageSite& site) {
  site.add_source(node::Documents{parse_expression(site.argument, site.scope())});
}

void parse_change_stream(const StageSite& site) {
  const std::string_view collection = site.source.collection() == no_collection ? "" : site.source.collection();
  site.lowering.host.watch(site.options(ErrorCode::ChangeStreamArgumentNotDocument), site.source.database(),
                           collection);
  if (const CollectionPtr source = site.source_collection()) source->require_not_series("watched");
  site.pipeline.watches = true;
  site.add_source(node::Input());
}

void parse_split_large_event(const StageSite& site) {
  if (!site.options(ErrorCode::SplitEventArgumentInvalid).empty())
    fail(ErrorCode::SplitEventArgumentInvalid, "{} takes no options", site.name);
  if (!site.pipeline.watches) fail(ErrorCode::IllegalOperation, "{} needs a change stream", site.name);
  site.pipeline.splits_events = true;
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
