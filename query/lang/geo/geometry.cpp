#include "query/lang/geo/geometry.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/geo/polygon_check.h"

namespace sheaf::query::geo {
namespace {

using bson::ValueView;

Position read_coordinates(ValueView value) {
  const std::optional<Position> position = leading_pair(value);
  if (!position) fail(ErrorCode::BadValue, "a position is a longitude and a latitude, not {}", bson::describe(value));
  if (position->is_on_sphere()) return *position;
  fail(ErrorCode::BadValue, "[{}, {}] is not a longitude from -180 to 180 and then a latitude from -90 to 90",
       position->x, position->y);
}

// Returns whether it is the one in which a ring has its polygon to its left.
bool read_crs(ValueView crs) {
  if (crs.is_missing()) return false;
  const auto field_of = [](ValueView value, std::string_view name) {
    return value.is_document() ? value.as_document()[name] : ValueView();
  };
  const auto is = [](ValueView value, std::string_view text) { return value.is_string() && value.as_string() == text; };
  const ValueView name =
      is(field_of(crs, "type"), "name") ? field_of(field_of(crs, "properties"), "name") : ValueView();
  if (is(name, "urn:x-mongodb:crs:strictwinding:EPSG:4326")) return true;
  if (is(name, "EPSG:4326") || is(name, "urn:ogc:def:crs:OGC:1.3:CRS84")) return false;
  fail(ErrorCode::BadValue, "the crs {} does not name EPSG:4326", bson::describe(crs));
}

std::string_view type_of(bson::DocumentView geometry) {
  return geometry["type"].is_string() ? geometry["type"].as_string() : "";
}

bson::ArrayView read_list(ValueView value, std::string_view expected) {
  if (value.is_array() && !value.as_array().empty()) return value.as_array();
  fail(ErrorCode::BadValue, "expected an array of {}, not {}", expected, bson::describe(value));
}

class PartReader {
 public:
  explicit PartReader(GeometryUse use) : use_(use) {}

  std::vector<Part> read(bson::DocumentView geometry) {
    if (type_of(geometry) != "GeometryCollection") {
      add(geometry, use_);
      return std::move(parts_);
    }
    for (const ValueView member : read_list(geometry["geometries"], "geometries")) {
      if (!member.is_document() || type_of(member.as_document()) == "GeometryCollection") {
        fail(ErrorCode::BadValue, "a GeometryCollection holds GeoJSON objects other than collections");
      }
      add(member.as_document(), GeometryUse::Stored);
    }
    return std::move(parts_);
  }

 private:
  void add(bson::DocumentView geometry, GeometryUse use) {
    const std::string_view type = type_of(geometry);
    const bool is_multiple = type.starts_with("Multi");
    const std::string_view single = type.substr(is_multiple ? 5 : 0);
    const auto add_one = single == "Point"        ? &PartReader::add_point
                         : single == "LineString" ? &PartReader::add_line
                         : single == "Polygon"    ? &PartReader::add_polygon
                                                  : nullptr;
    if (add_one == nullptr)
      fail(ErrorCode::BadValue, "the type of a GeoJSON geometry cannot be {}", bson::describe(geometry["type"]));
    if (is_multiple) {
      for (const ValueView one : read_list(geometry["coordinates"], "coordinates")) (this->*add_one)(one);
    } else {
      (this->*add_one)(geometry["coordinates"]);
    }
    if (!read_crs(geometry["crs"])) return;
    if (use != GeometryUse::Queried || type != "Polygon" || parts_.back().chains.size() > 1) {
      fail(ErrorCode::BadValue, "strict winding is for the Polygon of a query, with one ring");
    }
    parts_.back().lies_to_the_left = true;
  }

  void add_point(ValueView coordinates) { parts_.push_back({Part::Kind::Point, {{read_vertex(coordinates)}}}); }

  void add_line(ValueView coordinates) {
    std::vector<Vector> chain = read_chain(coordinates);
    if (chain.size() < 2) fail(ErrorCode::BadValue, "a LineString needs two different positions");
    parts_.emplace_back(Part{Part::Kind::Line}).chains.push_back(std::move(chain));
  }

  void add_polygon(ValueView coordinates) {
    Part& polygon = parts_.emplace_back(Part{Part::Kind::Polygon});
    for (const ValueView positions : read_list(coordinates, "rings")) {
      const std::vector<Vector>& ring = polygon.chains.emplace_back(read_chain(positions));
      if (ring.front() != ring.back())
        fail(ErrorCode::BadValue, "a polygon's ring must end with the position that it starts with");
      if (ring.size() < 4) fail(ErrorCode::BadValue, "a polygon's ring needs three different positions");
    }
  }

  std::vector<Vector> read_chain(ValueView positions) {
    std::vector<Vector> chain;
    for (const ValueView position : read_list(positions, "positions")) {
      const Vector vertex = read_vertex(position);
      if (chain.empty() || chain.back() != vertex) chain.push_back(vertex);
    }
    return chain;
  }

  Vector read_vertex(ValueView position) {
    if (++vertices_ > max_vertices) fail(ErrorCode::Overflow, "a shape may have {} vertices", max_vertices);
    return Vector::of(read_coordinates(position));
  }

  GeometryUse use_;
  std::vector<Part> parts_;
  std::size_t vertices_ = 0;
};

bool is_meant_as_pair(ValueView value) { return value.is_array() || value.as_document().front().value.is_number(); }

bool collect_below(ValueView value, PathView path, std::vector<ValueView>& values);

// `value` is what the head of `path` names.
bool collect_from(ValueView value, PathView path, std::vector<ValueView>& values) {
  if (!path.is_last()) return collect_below(value, path.tail(), values);
  if (!value.is_missing()) values.push_back(value);
  return false;
}

bool collect_below(ValueView value, PathView path, std::vector<ValueView>& values) {
  if (value.is_document()) return collect_from(value.as_document()[path.head()], path, values);
  if (!value.is_array()) return false;
  for (const ValueView element : value.as_array()) {
    if (element.is_document()) collect_below(element, path, values);
  }
  if (const std::optional<std::size_t> position = array_position(path.head()))
    collect_from(value.as_array()[*position], path, values);
  return true;
}

}  // namespace

std::optional<Position> leading_pair(ValueView value) {
  if (!value.is_container()) return std::nullopt;
  bson::FieldIterator field = value.as_document().begin();
  const ValueView x = field->value;
  if (!x.is_number() || !(++field)->value.is_number()) return std::nullopt;
  return Position{bson::to_double(x), bson::to_double(field->value)};
}

Position read_pair(ValueView value) {
  const std::optional<Position> pair = leading_pair(value);
  if (pair && value.as_document().size() == 2 && std::isfinite(pair->x) && std::isfinite(pair->y)) return *pair;
  fail(ErrorCode::BadValue, "a point is a pair of finite numbers, not {}", bson::describe(value));
}

Position read_geojson_point(bson::DocumentView point) {
  if (point.contains("type") && type_of(point) != "Point")
    fail(ErrorCode::BadValue, "expected a Point, not {}", bson::describe(point["type"]));
  if (read_crs(point["crs"])) fail(ErrorCode::BadValue, "strict winding is for the Polygon of a query");
  return read_coordinates(point["coordinates"]);
}

Geometry read_geometry(ValueView value, GeometryUse use) {
  if (!value.is_container() || is_meant_as_pair(value)) {
    const std::optional<Position> pair = leading_pair(value);
    if (pair && std::isfinite(pair->x) && std::isfinite(pair->y)) return *pair;
    fail(ErrorCode::BadValue, "a location is GeoJSON or a pair of finite numbers, not {}", bson::describe(value));
  }
  if (type_of(value.as_document()) == "Point") return read_geojson_point(value.as_document());
  Shape shape(PartReader(use).read(value.as_document()));
  check_polygons(shape);
  return shape;
}

std::optional<Geometry> try_read_geometry(ValueView value) try {
  // Most values that are no location are told without an exception.
  if (!value.is_container() || (is_meant_as_pair(value) ? !leading_pair(value) : type_of(value.as_document()).empty()))
    return std::nullopt;
  return read_geometry(value, GeometryUse::Stored);
} catch (const Error& error) {
  if (error.code() != ErrorCode::BadValue) throw;
  return std::nullopt;
}

bool collect_locations(bson::DocumentView document, std::string_view path, std::vector<ValueView>& values) {
  return collect_below(document.as_value(), PathView(path), values);
}

}  // namespace sheaf::query::geo
