#pragma once

#include <cmath>
#include <numbers>
#include <optional>

namespace sheaf::query::geo {

inline constexpr double earth_radius_metres = 6'378'100;

// Things that are closer than this angle touch. It is about 3 mm on the earth.
inline constexpr double touching_angle = 5e-10;

// A pair of coordinates. On the sphere they are a longitude and a latitude, in degrees.
struct Position {
  bool is_on_sphere() const { return std::abs(x) <= 180 && std::abs(y) <= 90; }

  double x = 0;
  double y = 0;
};

// A point of the unit sphere, or a direction. In this form the poles and the date line are places like any other.
struct Vector {
  static Vector of(Position position);

  bool operator==(const Vector&) const = default;
  Vector operator+(const Vector& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }

  double dot(const Vector& other) const { return x * other.x + y * other.y + z * other.z; }
  Vector cross(const Vector& other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  double length() const { return std::sqrt(dot(*this)); }
  Vector unit() const { return *this == Vector() ? *this : *this * (1 / length()); }
  double angle_to(const Vector& other) const { return std::atan2(cross(other).length(), dot(other)); }

  double x = 0;
  double y = 0;
  double z = 0;
};

// The points of the sphere within an angle of a centre.
struct Cap {
  Vector centre;
  double radius = 0;
};

// The positions between two corners, edges included.
struct Rectangle {
  bool holds(Position position) const {
    return position.x >= low.x && position.x <= high.x && position.y >= low.y && position.y <= high.y;
  }

  // In the plane.
  double least_distance(Position from) const;
  double greatest_distance(Position from) const;

  // A little larger than the part of it that is on the sphere. Nothing if there is no such part.
  std::optional<Cap> bounding_cap() const;

  Position low;
  Position high;
};

inline double flat_distance(Position from, Position to) {
  return std::sqrt((from.x - to.x) * (from.x - to.x) + (from.y - to.y) * (from.y - to.y));
}

}  // namespace sheaf::query::geo
