#include "query/lang/window/columns.h"

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/lang/window/arithmetic.h"

namespace sheaf::query::window {
namespace {

using namespace arithmetic;
using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t max_window_bytes = std::size_t{100} << 20;

// One end of a window: the first row that it has not passed.
struct FrameEdge {
  explicit FrameEdge(const PartitionRows& partition) : reader(partition.read()), row(reader->next()) {}

  void advance() {
    row = reader->next();
    ++position;
  }

  std::unique_ptr<PartitionRows::Reader> reader;
  std::optional<DocumentView> row;
  std::int64_t position = 0;
};

class MovingColumn final : public Column {
 public:
  MovingColumn(const PartitionRows& partition, Environment& environment, const Frame& bounds, const InputReader& input,
               StatePtr state)
      : environment_(environment),
        bounds_(bounds),
        input_(input),
        state_(std::move(state)),
        head_(partition),
        tail_(partition) {}

  Value at(DocumentView row, std::int64_t position) override {
    const Value here = place_of(row, position);
    const Value lower = shifted(here, bounds_.lower);
    const Value upper = shifted(here, bounds_.upper);
    const auto is_behind = [&](const FrameEdge& edge) { return !lower.is_missing() && compare(edge, lower) < 0; };
    for (; head_.row && (upper.is_missing() || compare(head_, upper) <= 0); head_.advance()) {
      // While the window is empty, it may jump over rows.
      if (inputs_.empty() && is_behind(head_)) {
        tail_.advance();
      } else {
        const MetadataInUse metadata(environment_, PartitionRows::metadata_of(*head_.row));
        add(input_(*head_.row, environment_).owned());
      }
    }
    for (; !inputs_.empty() && is_behind(tail_); tail_.advance()) remove_oldest();
    if (result_.is_missing()) result_ = state_->result(inputs_);
    return result_;
  }

 private:
  Value place_of(DocumentView row, std::int64_t position) {
    if (!bounds_.range_of) return Value(position);
    Value place = bounds_.range_of->evaluate(row, environment_);
    if (bounds_.unit ? place.type() == bson::Type::Date : place.is_number()) return place;
    fail(bounds_.unit                       ? ErrorCode::RangeWindowSortValueNotDate
         : place.type() == bson::Type::Date ? ErrorCode::RangeWindowDateWithoutUnit
                                            : ErrorCode::RangeWindowSortValueNotNumber,
         "a range needs sortBy to be a date if it has a unit, and otherwise a number, not {}", bson::describe(place));
  }

  int compare(const FrameEdge& edge, ValueView place) {
    return bson::compare(place_of(*edge.row, edge.position), place);
  }

  Value shifted(ValueView place, ValueView offset) const {
    if (offset.is_missing()) return {};
    if (!bounds_.unit) return plus(place, offset);
    return Value(add_units(place.as_date(), *bounds_.unit, *bson::exact_integer(offset)));
  }

  static std::size_t size_of(const Value& input) { return sizeof input + input.bytes().size(); }

  void add(Value input) {
    state_->add(input, inputs_);
    if (bounds_.lower.is_missing() && inputs_.size() == 2) {
      bytes_ -= size_of(inputs_.back());
      inputs_.pop_back();
    }
    bytes_ += size_of(input);
    if (bytes_ > max_window_bytes) {
      fail(ErrorCode::ExceededMemoryLimit, "a moving window may hold {} bytes", max_window_bytes);
    }
    inputs_.push_back(std::move(input));
    result_ = {};
  }

  void remove_oldest() {
    state_->remove_oldest(inputs_);
    bytes_ -= size_of(inputs_.front());
    inputs_.pop_front();
    result_ = {};
  }

  Environment& environment_;
  const Frame& bounds_;
  const InputReader& input_;
  StatePtr state_;
  FrameEdge head_;
  FrameEdge tail_;
  Inputs inputs_;
  std::size_t bytes_ = 0;
  Value result_;  // The cached result. It is missing if the window has changed since.
};

class RankColumn final : public Column {
 public:
  RankColumn(const SortPattern& sort, const bson::Collator* collator, RankKind ranking)
      : sort_(sort), collator_(collator), ranking_(ranking) {}

  Value at(DocumentView row, std::int64_t position) override {
    if (ranking_ == RankKind::ByPosition) return Value::narrowest(position + 1);
    if (std::string key = sort_.key_of(row, collator_, PartitionRows::metadata_of(row)); key != last_key_) {
      rank_ = (ranking_ == RankKind::Dense ? rank_ : position) + 1;
      last_key_ = std::move(key);
    }
    return Value::narrowest(rank_);
  }

 private:
  const SortPattern& sort_;
  const bson::Collator* collator_;
  RankKind ranking_;
  std::string last_key_;
  std::int64_t rank_ = 0;
};

class InterpolatingColumn final : public Column {
 public:
  InterpolatingColumn(const PartitionRows& partition, Environment& environment, const Expression& x,
                      const Expression& y)
      : environment_(environment), x_(x), y_(y), ahead_(partition) {}

  Value at(DocumentView row, std::int64_t position) override {
    Point here = point_of(row);
    if (!last_x_.is_missing() && bson::equal(here.x, last_x_)) {
      fail(ErrorCode::LinearFillSortValueRepeated, "$linearFill needs distinct values of sortBy, and {} repeats",
           bson::describe(here.x));
    }
    if (!last_x_.is_missing() && last_x_.is_number() != here.x.is_number()) {
      fail(ErrorCode::TypeMismatch, "$linearFill needs sortBy to be all numbers or all dates");
    }
    last_x_ = here.x;
    if (!here.y.is_nullish()) {
      before_ = std::move(here);
      return before_->y;
    }
    if (!before_) return Value::null();
    while (ahead_.row && (ahead_.position < position || point_of(*ahead_.row).y.is_nullish())) ahead_.advance();
    if (!ahead_.row) return Value::null();
    const Point after = point_of(*ahead_.row);
    // That is an error, which is thrown once that row has its turn.
    if (after.x.is_number() != here.x.is_number()) return Value::null();
    const Value slope = over(minus(after.y, before_->y), distance(before_->x, after.x));
    return plus(times(slope, distance(before_->x, here.x)), before_->y);
  }

 private:
  struct Point {
    Value x, y;
  };

  Point point_of(DocumentView row) {
    const MetadataInUse metadata(environment_, PartitionRows::metadata_of(row));
    Point point{.x = x_.evaluate(row, environment_).owned(), .y = y_.evaluate(row, environment_).owned()};
    if (!point.y.is_nullish() && !point.y.is_number()) {
      fail(ErrorCode::TypeMismatch, "$linearFill needs numbers, not {}", bson::describe(point.y));
    }
    if (!point.x.is_number() && point.x.type() != bson::Type::Date) {
      fail(ErrorCode::TypeMismatch, "$linearFill needs sortBy to be a number or a date, not {}",
           bson::describe(point.x));
    }
    return point;
  }

  Environment& environment_;
  const Expression& x_;
  const Expression& y_;
  FrameEdge ahead_;
  Value last_x_;
  std::optional<Point> before_;  // The last point that had a y.
};

}  // namespace

ColumnPtr make_moving_column(const PartitionRows& partition, Environment& environment, const Frame& bounds,
                             const InputReader& input, StatePtr state) {
  return std::make_unique<MovingColumn>(partition, environment, bounds, input, std::move(state));
}

ColumnPtr make_rank_column(const SortPattern& sort, const bson::Collator* collator, RankKind ranking) {
  return std::make_unique<RankColumn>(sort, collator, ranking);
}

ColumnPtr make_interpolating_column(const PartitionRows& partition, Environment& environment, const Expression& x,
                                    const Expression& y) {
  return std::make_unique<InterpolatingColumn>(partition, environment, x, y);
}

}  // namespace sheaf::query::window
