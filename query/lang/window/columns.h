#pragma once

#include <functional>
#include <optional>

#include "query/exec/sort/spool.h"
#include "query/lang/common/sort_pattern.h"
#include "query/lang/datetime/calendar.h"
#include "query/lang/window/states.h"

// The ways in which an output of $setWindowFields goes through a partition.
namespace sheaf::query::window {

// Computes one output for each row of one partition, in order. It refers to whatever it was made from.
class Column {
 public:
  virtual ~Column() = default;

  virtual bson::Value at(bson::DocumentView row, std::int64_t position) = 0;
};

using ColumnPtr = std::unique_ptr<Column>;

// The rows around the current one. A bound is an offset, or missing if there is none.
struct Bounds {
  bson::Value lower;
  bson::Value upper;
  ExpressionPtr range_of;  // The sort key, if offsets are in its values and not in rows.
  std::optional<TimeUnit> unit;
};

using Input = std::function<bson::Value(bson::DocumentView, Environment&)>;

// Each row enters the state once, and leaves it at most once.
ColumnPtr make_moving_column(const Spool& partition, Environment& environment, const Bounds& bounds, const Input& input,
                             StatePtr state);

enum class Ranking { WithGaps, Dense, ByPosition };
ColumnPtr make_rank_column(const SortPattern& sort, const bson::Collator* collator, Ranking ranking);

ColumnPtr make_interpolating_column(const Spool& partition, Environment& environment, const Expression& x,
                                    const Expression& y);

}  // namespace sheaf::query::window
