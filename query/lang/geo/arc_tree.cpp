#include "query/lang/geo/arc_tree.h"

#include <algorithm>

namespace sheaf::query::geo {
namespace {

Vector lower_of(const Vector& a, const Vector& b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}
Vector higher_of(const Vector& a, const Vector& b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

Vector farthest_from(const Vector& point, std::span<const Arc> arcs) {
  Vector farthest = point;
  for (const Arc& arc : arcs) {
    for (const Vector& end : {arc.from, arc.to}) {
      if ((end - point).dot(end - point) > (farthest - point).dot(farthest - point)) farthest = end;
    }
  }
  return farthest;
}

// Whether all of `other` lies beyond one face of the slab of `hull`.
bool is_beside_slab(const Hull& other, const Hull& hull) {
  const double reach = hull.half_thickness + touching_angle;
  if (other.is_one_arc) {
    const double first = hull.normal.dot(other.end_points[0]);
    const double second = hull.normal.dot(other.end_points[1]);
    return std::min(first, second) > reach || std::max(first, second) < -reach;
  }
  const Vector slope = higher_of(hull.normal, hull.normal * -1);
  return std::abs(hull.normal.dot(other.low + other.high)) - slope.dot(other.high - other.low) > 2 * reach;
}

}  // namespace

Hull::Hull(std::span<const Arc> arcs)
    : low(arcs[0].from), high(low), end_points{arcs[0].from, arcs[0].to}, is_one_arc(arcs.size() == 1) {
  const Vector tip = farthest_from(low, arcs);
  normal = is_one_arc ? arcs[0].normal : Arc(tip, farthest_from(tip, arcs)).normal;
  for (const Arc& arc : arcs) {
    const double bulge = arc.bulge();
    low = lower_of(low, lower_of(arc.from, arc.to) - Vector{bulge, bulge, bulge});
    high = higher_of(high, higher_of(arc.from, arc.to) + Vector{bulge, bulge, bulge});
    const double height = std::max(std::abs(normal.dot(arc.from)), std::abs(normal.dot(arc.to)));
    half_thickness = std::max(half_thickness, bulge < 1 ? height / (1 - bulge) : 1);
  }
}

bool Hull::may_touch(const Hull& other) const {
  const Vector gap = higher_of(low - other.high, other.low - high);
  return std::max({gap.x, gap.y, gap.z}) <= touching_angle && !is_beside_slab(other, *this) &&
         !is_beside_slab(*this, other);
}

double Hull::least_distance(const Vector& point) const {
  return std::max((higher_of(low, lower_of(high, point)) - point).length(),
                  std::abs(normal.dot(point)) - half_thickness);
}

ArcTree::ArcTree(std::vector<Arc> arcs) : arcs_(std::move(arcs)) { build(root, all()); }

void ArcTree::build(std::size_t node, Run run) {
  const Hull hull(std::span<const Arc>(arcs_).subspan(run.first, run.end - run.first));
  if (node >= hulls_.size()) hulls_.resize(node + 1, hull);
  hulls_[node] = hull;
  if (is_leaf(run)) return;
  build(2 * node, first_half(run));
  build(2 * node + 1, second_half(run));
}

Vector ArcTree::closest_to(const Vector& point) const {
  Vector closest = arcs_[0].from;
  find_closest(root, all(), point, closest);
  return closest;
}

void ArcTree::find_closest(std::size_t node, Run run, const Vector& point, Vector& closest) const {
  if (hulls_[node].least_distance(point) >= (closest - point).length()) return;
  if (is_leaf(run)) {
    for (std::size_t at = run.first; at < run.end; ++at) {
      const Vector candidate = arcs_[at].closest_to(point);
      if ((candidate - point).length() < (closest - point).length()) closest = candidate;
    }
    return;
  }
  std::pair nearer(2 * node, first_half(run));
  std::pair farther(2 * node + 1, second_half(run));
  if (hulls_[farther.first].least_distance(point) < hulls_[nearer.first].least_distance(point)) nearer.swap(farther);
  find_closest(nearer.first, nearer.second, point, closest);
  find_closest(farther.first, farther.second, point, closest);
}

}  // namespace sheaf::query::geo
