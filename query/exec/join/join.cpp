// The operator of $lookup and $graphLookup.
#include "engine/base/fail.h"
#include "query/exec/join/graph_search.h"
#include "query/exec/operators.h"
#include "query/exec/stream/unwound_row.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;

// For what one document is joined to, unless an $unwind follows at once.
constexpr std::size_t max_joined_bytes = std::size_t{100} << 20;

// Opens the inner side for each row. The join's variables may borrow from that row, which stays in the input's batch.
class JoinOperator final : public Operator {
 public:
  JoinOperator(const node::Join& join, OperatorSite& site) : Operator(site), node_(*site.node), join_(join) {
    if (join.unwind) unwound_.emplace(*join.unwind);
  }

 private:
  bool fill(RowBatch& batch) override {
    return fill_with(batch, [&] { return unwound_ ? next_unwound(batch) : next_with_array(batch); });
  }

  std::optional<Row> next_with_array(const RowBatch& batch) {
    if (!start_row(batch.still_wanted())) return std::nullopt;
    array_.reset(bson::Type::Array);
    while (const std::optional<DocumentView> inner = next_inner(all_rows)) {
      if (array_.push(*inner).size() <= max_joined_bytes) continue;
      fail(ErrorCode::LookupResultTooLarge,
           "one document is joined to more than {} bytes; an $unwind as the next stage has no limit", max_joined_bytes);
    }
    return Row{with_value_at(outer_->document, join_.as, bson::ArrayView(array_.finish_view()).as_value(), output_),
               outer_->meta};
  }

  std::optional<Row> next_unwound(const RowBatch& batch) {
    while (outer_ != nullptr || start_row(wanted_singly(batch))) {
      if (const std::optional<DocumentView> inner = next_inner(batch.still_wanted())) {
        return Row{unwound_->with_element(outer_->document, inner->as_value(), position_++), outer_->meta};
      }
      const Row& outer = *std::exchange(outer_, nullptr);
      if (position_ == 0 && join_.unwind->preserves_empty)
        return Row{unwound_->with_element(outer.document, {}, {}), outer.meta};
    }
    return std::nullopt;
  }

  bool start_row(std::size_t wanted) {
    inner_.release();
    graph_.reset();
    position_ = 0;
    outer_ = input().next(wanted);
    if (outer_ != nullptr) open_inner();
    return outer_ != nullptr;
  }

  [[gnu::noinline]] void open_inner() {
    const MetadataInUse metadata(environment(), outer_->meta.metadata);
    if (join_.graph) {
      graph_.emplace(execution(), node_, outer_->document);
      return;
    }
    join_.variables.bind(outer_->document, environment());
    values_.clear();
    if (!join_.local_path.empty()) collect_values_at(outer_->document, PathView(join_.local_path), values_);
    if (values_.empty()) values_.push_back(bson::null);
    inner_ = RowReader(open_inner_side(execution(), node_, values_));
  }

  std::optional<DocumentView> next_inner(std::size_t wanted) {
    if (graph_) return graph_->next(wanted);
    const Row* row = inner_.next(wanted);
    return row != nullptr ? std::optional(row->document) : std::nullopt;
  }

  const PlanNode& node_;
  const node::Join& join_;
  const Row* outer_ = nullptr;
  std::vector<bson::ValueView> values_;
  RowReader inner_;
  std::optional<GraphSearch> graph_;
  std::int64_t position_ = 0;  // Of the next inner row.
  std::optional<UnwoundRow> unwound_;
  bson::Builder array_;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::Join& node, OperatorSite& site) {
  return std::make_unique<JoinOperator>(node, site);
}

}  // namespace sheaf::query
