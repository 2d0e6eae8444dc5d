#pragma once

#include "engine/bson/value.h"
#include "query/access/series/simple8b.h"

namespace sheaf::query {

// A value of a compressed column, which each of the next values is a difference from. The difference is taken between
// the integers that stand for the two.
class DeltaValue {
 public:
  DeltaValue() = default;
  explicit DeltaValue(bson::Value value);

  const bson::Value& value() const { return value_; }

  // Doubles stand as integers once they are multiplied by a power of ten, or with a scale of 0 as their bits.
  void set_scale(double scale);

  // Moves to the next value. The low bit of the difference is its sign. Throws BadValue if the type has none.
  void add(Unsigned128 difference);

 private:
  Unsigned128 encode() const;
  bson::Value decode() const;

  bson::Value value_;
  double scale_ = 0;
  Unsigned128 integer_ = 0;
  Unsigned128 step_ = 0;  // For times and ObjectIds, whose differences are themselves given as differences.
};

}  // namespace sheaf::query
