// $geoNear, which is short for a $match with $near, and a $set from its metadata.

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/lang/common/arguments.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/match/search_operators.h"
#include "query/plan/lower/query.h"
#include "query/plan/lower/stages.h"

namespace sheaf::query {
namespace {

// The field of the only 2d index or, if there is none, of the only 2dsphere index.
std::string only_geospatial_path(const Collection& collection) {
  for (const IndexSpec::FieldKind kind : {IndexSpec::FieldKind::Plane, IndexSpec::FieldKind::Sphere}) {
    std::vector<std::string> paths;
    for (const Index& index : collection.indexes) {
      if (const auto field = index.spec().find_field(kind); field && index.spec().is_usable())
        paths.push_back(index.spec().paths[*field]);
    }
    if (paths.size() > 1)
      fail(ErrorCode::IndexNotFound, "{} has several geospatial indexes, so $geoNear needs the option 'key'",
           collection.name.full_name());
    if (!paths.empty()) return paths[0];
  }
  fail(ErrorCode::IndexNotFound, "$geoNear needs a 2d or a 2dsphere index on {}", collection.name.full_name());
}

ExpressionPtr read_near_arguments(Arguments& options, CompileScope& scope) {
  bson::Builder given;
  for (const std::string_view name : {"near", "minDistance", "maxDistance"}) given.add(name, options.any(name));
  const bson::DocumentView arguments = given.finish_view();
  if (!arguments.contains("near")) fail(ErrorCode::GeoNearMissingPoint, "$geoNear needs 'near'");
  ExpressionPtr parsed = parse_expression(arguments.as_value(), scope);
  if (!parsed->dependencies().paths.empty())
    fail(ErrorCode::GeoNearPointNotConstant, "the point and the distances of $geoNear cannot read a document");
  return parsed;
}

bson::Document read_outputs(Arguments& options) {
  const bson::ValueView distance_field = options.any("distanceField");
  const bson::ValueView location_field = options.any("includeLocs");
  const bson::ValueView multiplier = options.any("distanceMultiplier");
  if (distance_field.is_missing()) fail(ErrorCode::GeoNearMissingDistanceField, "$geoNear needs 'distanceField'");
  if (!distance_field.is_string()) fail(ErrorCode::GeoNearDistanceFieldNotString, "distanceField must be a string");
  if (!location_field.is_missing() && !location_field.is_string())
    fail(ErrorCode::GeoNearIncludeLocsNotString, "includeLocs must be a string");
  if (!multiplier.is_missing() && !multiplier.is_number())
    fail(ErrorCode::TypeMismatch, "distanceMultiplier must be a number");
  const double factor = multiplier.is_missing() ? 1 : bson::to_double(multiplier);
  if (factor < 0) fail(ErrorCode::BadValue, "distanceMultiplier cannot be negative");

  bson::Builder stage;
  stage.open_document("$set").open_document(checked_path(distance_field.as_string())).open_array("$multiply");
  stage.open_document().add("$meta", "geoNearDistance").close().push(factor).close().close();
  if (location_field.is_string())
    stage.open_document(checked_path(location_field.as_string())).add("$meta", "geoNearPoint").close();
  return stage.close().finish();
}

}  // namespace

void stages::parse_geo_near(const StageSite& site) {
  Arguments options(site.options(ErrorCode::ExpectedDocument), site.name);
  if (!options.any("limit").is_missing() || !options.any("num").is_missing())
    fail(ErrorCode::GeoNearHasLimit, "$geoNear takes no limit: add the stage $limit");
  const ExpressionPtr arguments = read_near_arguments(options, site.scope());
  const bson::Document outputs = read_outputs(options);
  const bool is_spherical = options.any("spherical").is_truthy();
  const std::optional<std::string_view> key = options.string("key");
  const bson::DocumentView query = options.document_or_empty("query");
  options.ignore({"uniqueDocs"});
  options.finish(ErrorCode::BadValue);
  if (key && key->empty()) fail(ErrorCode::BadValue, "the key of $geoNear cannot be empty");

  node::Search* search = site.search_before();
  if (search == nullptr) fail(ErrorCode::GeoNearNotFirst, "$geoNear must be the first stage on a collection");
  if (!search->collection)
    fail(ErrorCode::NamespaceNotFound, "$geoNear needs an index, and there is no collection {}",
         site.source.full_name());
  search->needs_index = true;

  const std::string path = key ? checked_path(*key) : only_geospatial_path(*search->collection);
  const auto near = std::make_shared<NearTest>(path, arguments, is_spherical);
  node::Match match{{Filter({.kind = Predicate::Kind::Other,
                             .path = path,
                             .operand = bson::Value(site.specification),
                             .test = near,
                             .expression = arguments})}};
  add_conditions(parse_search_filter(query, site.scope(), {.text = indexed_text_of(search->collection.get())}),
                 match.conditions);
  MetadataSet& metadata = site.scope().known_metadata;
  if (metadata.is_from_search()) fail(ErrorCode::BadValue, "the query of $geoNear cannot hold $text or $near");
  metadata.add(Metadata::GeoNearDistance);
  metadata.add(Metadata::GeoNearPoint);
  site.add(std::move(match));
  site.expand_to(outputs);
}

}  // namespace sheaf::query
