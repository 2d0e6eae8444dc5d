// $lookup and $graphLookup.
#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::ValueView;

// Empty if the option is left out.
std::string read_path(Arguments& options, std::string_view name, ErrorCode if_no_string) {
  const ValueView value = options.any(name);
  if (value.is_missing()) return {};
  if (!value.is_string()) fail(if_no_string, "'{}' must be a string, not {}", name, bson::describe(value));
  return value.as_string().empty() ? "" : checked_path(value.as_string());
}

std::optional<std::string_view> read_from(Arguments& options) {
  const ValueView from = options.any("from");
  if (from.is_missing()) return std::nullopt;
  if (!from.is_string()) fail(ErrorCode::FailedToParse, "'from' must name a collection of the same database");
  return from.as_string();
}

std::int64_t read_max_depth(ValueView given) {
  if (given.is_missing()) return INT64_MAX;
  if (!given.is_number()) fail(ErrorCode::GraphLookupMaxDepthNotNumber, "maxDepth must be a number");
  if (bson::to_double(given) <= -1) fail(ErrorCode::GraphLookupMaxDepthNegative, "maxDepth cannot be negative");
  const std::optional<std::int64_t> depth = bson::exact_integer(given);
  if (!depth) fail(ErrorCode::GraphLookupMaxDepthNotInteger, "maxDepth must be a whole number");
  return *depth;
}

// Lowers the inner side and adds the join. With a `foreign_path`, the inner rows are first matched by that field, after
// the stages of any view. The join's variables are in scope.
void add_join(const StageSite& site, node::Join join, std::optional<std::string_view> from, std::string foreign_path,
              ValueView stages) {
  join.values_slot = site.scope().variables.size();
  site.scope().variables.emplace_back();
  LoweredPipeline inner = site.lowering.lower(site.source.database(), from, stages, PipelineLowering::Place::Lookup);
  if (!foreign_path.empty()) {
    const Filter among_values({.kind = Predicate::Kind::InVariable,
                               .path = std::move(foreign_path),
                               .expression = make_variable("localValues", join.values_slot)});
    inner.plan.emplace(node_at(inner.plan, inner.source_nodes), node::Match{{among_values}});
  }
  site.add(std::move(join)).branches.push_back(std::move(inner.plan));
}

}  // namespace

namespace stages {

void parse_lookup(const StageSite& site) {
  constexpr ErrorCode malformed = ErrorCode::FailedToParse;
  Arguments options(site.options(malformed), site.name);
  const std::optional<std::string_view> from = read_from(options);
  std::string as = read_path(options, "as", malformed);
  std::string local_path = read_path(options, "localField", malformed);
  std::string foreign_path = read_path(options, "foreignField", malformed);
  const ValueView let = options.any("let");
  const ValueView stages = options.any("pipeline");
  options.finish(malformed);
  if (as.empty()) fail(malformed, "$lookup needs 'as'");
  if (local_path.empty() != foreign_path.empty() || (local_path.empty() && stages.is_missing())) {
    fail(malformed, "$lookup needs both localField and foreignField, or a pipeline");
  }
  if (!let.is_missing() && !let.is_document()) fail(malformed, "the let of $lookup must be a document");
  const DocumentView definitions = let.is_missing() ? DocumentView() : let.as_document();
  if (stages.is_missing() && !let.is_missing()) fail(malformed, "the let of $lookup needs a pipeline");

  const StageSite::LocalVariables declared(site.scope());
  add_join(site,
           {.as = std::move(as), .variables = Bindings(definitions, site.scope()), .local_path = std::move(local_path)},
           from, std::move(foreign_path), stages);
}

void parse_graph_lookup(const StageSite& site) {
  constexpr ErrorCode no_string = ErrorCode::GraphLookupOptionNotString;
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  const std::optional<std::string_view> from = read_from(options);
  if (!from) fail(ErrorCode::FailedToParse, "$graphLookup needs 'from'");
  std::string as = read_path(options, "as", no_string);
  std::string from_path = read_path(options, "connectFromField", no_string);
  std::string to_path = read_path(options, "connectToField", no_string);
  std::string depth_path = read_path(options, "depthField", no_string);
  const ValueView start = options.any("startWith");
  const std::int64_t max_depth = read_max_depth(options.any("maxDepth"));
  const ValueView restriction = options.any("restrictSearchWithMatch");
  options.finish(ErrorCode::GraphLookupUnknownOption);
  if (!restriction.is_missing() && !restriction.is_document()) {
    fail(ErrorCode::GraphLookupRestrictionNotDocument, "restrictSearchWithMatch must be a document");
  }
  if (as.empty() || from_path.empty() || to_path.empty() || start.is_missing()) {
    fail(ErrorCode::GraphLookupMissingOption, "$graphLookup needs startWith, connectFromField, connectToField and as");
  }

  bson::Builder stages(bson::Type::Array);
  // Here null does not stand for a missing field.
  stages.open_document().open_document("$match").open_document(to_path).add("$exists", true).close().close().close();
  if (!restriction.is_missing()) stages.open_document().add("$match", restriction).close();
  node::Join::Graph graph{parse_expression(start, site.scope()), std::move(from_path), std::move(depth_path),
                          max_depth};
  add_join(site, {.as = std::move(as), .variables = Bindings({}, site.scope()), .graph = std::move(graph)}, from,
           std::move(to_path), stages.finish_value());
}

}  // namespace stages

}  // namespace sheaf::query
