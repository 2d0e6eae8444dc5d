#pragma once

#include <span>
#include <vector>

#include "query/lang/geo/arc.h"

namespace sheaf::query::geo {

// A volume that holds some arcs: a box, cut down to a slab around a plane through the sphere's centre. The slab keeps
// it thin where long arcs lie side by side, as the teeth of a comb do.
struct Hull {
  explicit Hull(std::span<const Arc> arcs);

  // False only if nothing in the one touches anything in the other.
  bool may_touch(const Hull& other) const;

  double least_distance(const Vector& point) const;  // In a straight line.

  Vector low;
  Vector high;
  Vector normal;
  double half_thickness = 0;
  Vector end_points[2];  // Of the first arc.
  bool is_one_arc = false;
};

// Finds the arcs of a shape that are near something, in logarithmic time. Each node is the hull of a run of arcs, which
// are close together since they follow each other along a line. Immutable.
class ArcTree {
 public:
  // A run of arcs, by their positions.
  struct Run {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  explicit ArcTree(std::vector<Arc> arcs);  // There is at least one.

  const std::vector<Arc>& arcs() const { return arcs_; }
  Run all() const { return {0, arcs_.size()}; }
  const Hull& hull() const { return hulls_[root]; }

  // Whether `is_sought` is true of an arc of `run`. It is not asked about those in a hull that `may_hold` rejects.
  template <class HullTest, class ArcTest>
  bool any(Run run, const HullTest& may_hold, const ArcTest& is_sought) const {
    return any_below(root, all(), run, may_hold, is_sought);
  }

  // The same for the arcs that may touch something in `other`.
  template <class ArcTest>
  bool any_near(Run run, const Hull& other, const ArcTest& is_sought) const {
    return any(run, [&](const Hull& hull) { return hull.may_touch(other); }, is_sought);
  }

  Vector closest_to(const Vector& point) const;

 private:
  static constexpr std::size_t root = 1;  // The children of node n are 2n and 2n + 1.
  static constexpr std::size_t arcs_in_leaf = 8;

  static bool is_leaf(Run run) { return run.end - run.first <= arcs_in_leaf; }
  static Run first_half(Run run) { return {run.first, (run.first + run.end) / 2}; }
  static Run second_half(Run run) { return {(run.first + run.end) / 2, run.end}; }

  void build(std::size_t node, Run run);
  void find_closest(std::size_t node, Run run, const Vector& point, Vector& closest) const;

  template <class HullTest, class ArcTest>
  bool any_below(std::size_t node, Run own, Run wanted, const HullTest& may_hold, const ArcTest& is_sought) const {
    if (own.end <= wanted.first || wanted.end <= own.first || !may_hold(hulls_[node])) return false;
    if (!is_leaf(own)) {
      return any_below(2 * node, first_half(own), wanted, may_hold, is_sought) ||
             any_below(2 * node + 1, second_half(own), wanted, may_hold, is_sought);
    }
    for (std::size_t at = std::max(own.first, wanted.first); at < std::min(own.end, wanted.end); ++at) {
      if (is_sought(arcs_[at])) return true;
    }
    return false;
  }

  std::vector<Arc> arcs_;
  std::vector<Hull> hulls_;
};

}  // namespace sheaf::query::geo
