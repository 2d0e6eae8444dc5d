#pragma once

#include <functional>
#include <optional>

#include "query/lang/common/sort_pattern.h"
#include "query/lang/datetime/calendar.h"
#include "query/lang/expr/expression.h"
#include "query/lang/window/partition.h"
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

// The rows around the current one that a window covers. A bound is an offset, or missing if that side is unbounded.
struct Frame {
  bson::Value lower;
  bson::Value upper;
  ExpressionPtr range_of;  // The sort key, if offsets are in its values and not in rows.
  std::optional<TimeUnit> unit;
};

using InputReader = std::function<bson::Value(bson::DocumentView, Environment&)>;

// Makes a column over a moving window. Each row enters the state once, and leaves it at most once.
ColumnPtr make_moving_column(const PartitionRows& partition, Environment& environment, const Frame& bounds,
                             const InputReader& input, StatePtr state);

enum class RankKind { WithGaps, Dense, ByPosition };
ColumnPtr make_rank_column(const SortPattern& sort, const bson::Collator* collator, RankKind ranking);

ColumnPtr make_interpolating_column(const PartitionRows& partition, Environment& environment, const Expression& x,
                                    const Expression& y);

}  // namespace sheaf::query::window
