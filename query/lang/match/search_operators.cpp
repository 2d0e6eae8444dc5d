#include "query/lang/match/search_operators.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "query/lang/match/parser.h"

namespace sheaf::query {
namespace {

bool is_near_operator(std::string_view name) { return name == "$near" || name == "$nearSphere" || name == "$geoNear"; }
bool is_distance_limit(std::string_view name) { return name == "$minDistance" || name == "$maxDistance"; }

Predicate make_search_leaf(const OperatorUse& use, bson::Value written, TestPtr test) {
  Predicate leaf = make_leaf(Predicate::Kind::Other, use.path);
  leaf.operand = std::move(written);
  leaf.test = std::move(test);
  return leaf;
}

bson::ValueView read_text_option(bson::DocumentView options, std::string_view name, bson::Type type) {
  const bson::ValueView value = options[name];
  if (value.is_missing() || value.type() == type) return value;
  fail(ErrorCode::TypeMismatch, "{} needs a {}, not {}", name, bson::type_name(type), bson::describe(value));
}

// The form {$near: {$geometry: point, $maxDistance: metres}}.
geo::Proximity read_nested_near(const OperatorUse& use) {
  if (use.siblings.size() > 1) fail(ErrorCode::BadValue, "with $geometry, the options of {} go inside it", use.name);
  const bson::DocumentView fields = use.argument.as_document();
  for (const auto [name, value] : fields) {
    if (name != "$geometry" && !is_distance_limit(name))
      fail(ErrorCode::BadValue, "{} has no option '{}'", use.name, name);
  }
  const bson::ValueView point = fields["$geometry"];
  if (!point.is_document() || geo::leading_pair(point))
    fail(ErrorCode::BadValue, "the $geometry of {} is a GeoJSON point", use.name);
  return geo::Proximity::read(point, true, fields["$minDistance"], fields["$maxDistance"]);
}

// The form {$near: point, $maxDistance: distance}.
geo::Proximity read_flat_near(const OperatorUse& use) {
  for (const auto [name, value] : use.siblings) {
    if (!is_near_operator(name) && !is_distance_limit(name) && name != "$uniqueDocs")
      fail(ErrorCode::NearUnknownOption, "{} cannot stand beside {}", name, use.name);
  }
  return geo::Proximity::read(use.argument, use.name == "$nearSphere", use.siblings["$minDistance"],
                              use.siblings["$maxDistance"]);
}

// Counts the searches below `node`. An index must find all that a filter matches, which rules out some places.
std::size_t count_searches(const Predicate& node, bool allows_text, bool allows_near) {
  if (is_text_search(node) && !allows_text) fail(ErrorCode::BadValue, "$text cannot be inside $nor or $elemMatch");
  if (is_near_search(node) && !allows_near)
    fail(ErrorCode::BadValue, "$near cannot be inside $or, $nor, $not or $elemMatch");
  std::size_t count = is_text_search(node) || is_near_search(node) ? 1 : 0;
  const bool is_and = node.kind == Predicate::Kind::And;
  for (const Predicate& child : node.children) {
    count += count_searches(child, allows_text && (is_and || node.kind == Predicate::Kind::Or), allows_near && is_and);
  }
  return count;
}

}  // namespace

Filter parse_search_filter(bson::DocumentView specification, CompileScope& scope, const SearchPermit& permit) {
  // An error ends the command, and the scope with it.
  scope.search = &permit;
  Predicate root = parse_predicate(specification, scope);
  scope.search = nullptr;
  if (scope.known_metadata.is_from_search() && count_searches(root, true, true) > 1) {
    fail(ErrorCode::BadValue, "a filter can hold only one $text or $near");
  }
  prune_impossible(root);
  return Filter(std::move(root));
}

bool TextTest::passes(bson::ValueView document, Environment& environment) const {
  return search.matches(document.as_document(), *indexed_, *environment.interrupt);
}

bool RegionTest::passes(bson::ValueView value, Environment& environment) const {
  const std::optional<geo::Geometry> geometry = geo::try_read_geometry(value);
  if (!geometry) return false;
  environment.interrupt->poll(value.bytes().size());
  const auto* point = std::get_if<geo::Position>(&*geometry);
  return point != nullptr ? region->accepts(*point) : region->accepts_shape(std::get<geo::Shape>(*geometry));
}

NearTest::NearTest(std::string path, ExpressionPtr arguments, bool is_spherical)
    : Test(Subject::Document), path(std::move(path)), arguments_(std::move(arguments)), is_spherical_(is_spherical) {
  if (const bson::Value* constant = arguments_->constant()) known = read(constant->as_document());
}

geo::Proximity NearTest::proximity(Environment& environment) const {
  return known ? *known : read(arguments_->evaluate({}, environment).as_document());
}

geo::Proximity NearTest::read(bson::DocumentView arguments) const {
  if (!arguments["near"].is_container()) {
    fail(ErrorCode::GeoNearPointWrongType, "'near' is a GeoJSON point or a pair, not {}",
         bson::describe(arguments["near"]));
  }
  for (const auto [name, value] : arguments) {
    if (name != "near" && !value.is_number()) fail(ErrorCode::TypeMismatch, "'{}' must be a number", name);
  }
  return geo::Proximity::read(arguments["near"], is_spherical_, arguments["minDistance"], arguments["maxDistance"]);
}

bool NearTest::passes(bson::ValueView document, Environment& environment) const {
  return proximity(environment).nearest_in(document.as_document(), path).has_value();
}

Predicate parse_text(const OperatorUse& use) {
  const SearchPermit* permit = use.scope.search;
  if (permit == nullptr) fail(ErrorCode::BadValue, "$text can only be in the filter of a query");
  if (!permit->allows_text)
    fail(ErrorCode::TextSearchNotFirst, "a $match with $text must be the first stage on a collection");
  if (!use.argument.is_document()) fail(ErrorCode::BadValue, "$text needs a document, such as {{$search: 'words'}}");

  const bson::DocumentView options = use.argument.as_document();
  const bson::ValueView words = read_text_option(options, "$search", bson::Type::String);
  if (words.is_missing()) fail(ErrorCode::NoSuchKey, "$text needs $search");
  const bson::ValueView named = read_text_option(options, "$language", bson::Type::String);
  const text::Sensitivity sensitivity{
      .to_case = read_text_option(options, "$caseSensitive", bson::Type::Bool).is_truthy(),
      .to_diacritics = read_text_option(options, "$diacriticSensitive", bson::Type::Bool).is_truthy()};
  for (const auto [name, value] : options) {
    if (name != "$search" && name != "$language" && name != "$caseSensitive" && name != "$diacriticSensitive")
      fail(ErrorCode::BadValue, "$text has no option '{}'", name);
  }

  if (!permit->text) fail(ErrorCode::IndexNotFound, "$text needs a text index on the collection");
  const std::string_view language_name =
      named.is_missing() || named.as_string().empty() ? permit->text->default_language : named.as_string();
  const text::Language* language = text::Language::find(language_name);
  if (language == nullptr) fail(ErrorCode::BadValue, "$text has no language '{}'", language_name);

  use.scope.known_metadata.add(Metadata::TextScore);
  return make_search_leaf(
      use, bson::Builder().add(use.name, use.argument).finish_value(),
      std::make_shared<TextTest>(text::Search(words.as_string(), *language, sensitivity), permit->text));
}

Predicate parse_region(const OperatorUse& use) {
  if (use.siblings.size() > 1)
    fail(ErrorCode::BadValue, "{} cannot stand beside another operator: join them with $and", use.name);
  auto region =
      use.name == "$geoIntersects" ? geo::Region::intersecting(use.argument) : geo::Region::within(use.argument);
  return make_search_leaf(use, bson::Value::copy_of(use.siblings.as_value()),
                          std::make_shared<RegionTest>(std::move(region)));
}

Predicate parse_near(const OperatorUse& use) {
  if (use.scope.search == nullptr || !use.scope.search->allows_near) {
    fail(ErrorCode::NearNotAllowed,
         "{} sorts a collection, and cannot be used here: try $geoWithin, or the stage $geoNear", use.name);
  }
  if (use.siblings.front().name != use.name || !use.argument.is_container()) {
    fail(ErrorCode::BadValue, "{} needs a point, and comes before its options", use.name);
  }
  const bool is_nested = use.argument.as_document().front().name.starts_with('$');
  const geo::Proximity proximity = is_nested ? read_nested_near(use) : read_flat_near(use);
  use.scope.known_metadata.add(Metadata::GeoNearDistance);
  use.scope.known_metadata.add(Metadata::GeoNearPoint);
  return make_search_leaf(use, bson::Value::copy_of(use.siblings.as_value()),
                          std::make_shared<NearTest>(std::string(use.path), proximity));
}

// parse_near() reads the option.
Predicate parse_near_option(const OperatorUse& use) {
  if (!is_near_operator(use.siblings.front().name))
    fail(ErrorCode::BadValue, "{} must follow $near or $nearSphere", use.name);
  return {};
}

}  // namespace sheaf::query
