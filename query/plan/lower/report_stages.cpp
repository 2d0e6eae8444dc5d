// The stages that report on a collection or on the server.

#include "engine/base/fail.h"
#include "query/access/statistics.h"
#include "query/catalog/catalog.h"
#include "query/lang/common/arguments.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

void add_rows(const StageSite& site, std::vector<bson::Document> rows) {
  site.add_source(node::Values{std::make_shared<const std::vector<bson::Document>>(std::move(rows))});
}

bool read_empty_section(Arguments& options, std::string_view name) {
  const std::optional<bson::DocumentView> section = options.document(name);
  if (section && !section->empty())
    fail(ErrorCode::CollStatsCountNotEmpty, "the {} of $collStats takes no options", name);
  return section.has_value();
}

}  // namespace

namespace stages {

void parse_coll_stats(const StageSite& site) {
  Arguments options(site.options(ErrorCode::CollStatsArgumentNotDocument), site.name);
  const QueryContext& context = site.lowering.context;
  node::CollectionStatistics request{.name = site.source.full_name(),
                                     .collection = context.catalog.find(context.transaction, site.source)};
  if (const auto storage = options.document("storageStats")) {
    Arguments storage_options(*storage, "storageStats");
    request.scale = storage_options.integer("scale").value_or(1);
    if (*request.scale < 1) fail(ErrorCode::BadValue, "the scale must be at least 1");
    storage_options.ignore({"verbose", "waitForLock", "numericOnly"});
    storage_options.finish();
  }
  if (const auto latency = options.document("latencyStats")) {
    Arguments latency_options(*latency, "latencyStats");
    request.histograms = latency_options.flag("histograms");
    latency_options.finish();
  }
  request.counts = read_empty_section(options, "count");
  request.counts_scans = read_empty_section(options, "queryExecStats");
  options.finish();
  if (request.collection && (request.scale || request.counts || request.counts_scans))
    request.collection->require_not_view();
  site.add_source(std::move(request));
}

void parse_index_stats(const StageSite& site) {
  if (!site.options(ErrorCode::IndexStatsArgumentInvalid).empty())
    fail(ErrorCode::IndexStatsArgumentInvalid, "$indexStats takes no options");
  const CollectionPtr collection = site.source_collection();
  add_rows(site, collection ? describe_index_use(*collection) : std::vector<bson::Document>());
}

// There is no plan cache, so it has no entries.
void parse_plan_cache_stats(const StageSite& site) {
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  options.flag("allHosts");
  options.finish(ErrorCode::FailedToParse);
  if (!site.source_collection())
    fail(ErrorCode::PlanCacheCollectionMissing, "there is no collection {}", site.source.full_name());
  add_rows(site, {});
}

void parse_server_report(const StageSite& site) {
  if (site.name == "$currentOp" && site.source.database() != "admin") {
    fail(ErrorCode::InvalidNamespace, "$currentOp needs the command {{aggregate: 1}} on the admin database");
  }
  if (site.name == "$listSessions" && site.source.full_name() != "config.system.sessions") {
    fail(ErrorCode::InvalidNamespace, "$listSessions runs only on config.system.sessions");
  }
  std::optional<std::vector<bson::Document>> rows =
      site.lowering.host.report(site.name, site.options(ErrorCode::FailedToParse));
  if (!rows) fail(ErrorCode::InvalidNamespace, "a view cannot hold {}", site.name);
  add_rows(site, *std::move(rows));
}

}  // namespace stages

}  // namespace sheaf::query
