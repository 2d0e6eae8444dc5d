// The operators that only drop rows. They let their input fill the caller's batch, and so copy nothing.
#include <algorithm>

#include "query/exec/operators.h"
#include "query/lang/match/folding.h"

namespace sheaf::query {
namespace {

class MatchOperator final : public Operator {
 public:
  // On the inner side of a join, the variables keep their values for as long as the operator lives.
  MatchOperator(const node::Match& match, OperatorSite& site) : Operator(site), conditions_(match.conditions) {
    fold_conditions(conditions_, Variables::Bound, environment());
  }

  bool is_exhausted() override { return is_input_exhausted(); }

 private:
  bool fill(RowBatch& batch) override {
    if (!input().source().next(batch, batch.still_wanted())) return false;
    RowBatch::Rows& rows = batch.rows();
    const auto fails = [&](const Row& row) {
      const MetadataInUse metadata(environment(), row.meta.metadata);
      return !matches_all(conditions_, row.document, environment());
    };
    rows.erase(std::remove_if(rows.begin(), rows.end(), fails), rows.end());
    return true;
  }

  Conditions conditions_;
};

class SkipOperator final : public Operator {
 public:
  SkipOperator(const node::Skip& skip, OperatorSite& site) : Operator(site), left_(skip.count) {}

  bool is_exhausted() override { return is_input_exhausted(); }

 private:
  bool fill(RowBatch& batch) override {
    if (left_ == 0) return input().source().next(batch, batch.still_wanted());
    const bool has_more = input().source().next(batch, left_);
    left_ -= batch.rows().size();
    batch.rows().clear();
    return has_more;
  }

  std::size_t left_;
};

class LimitOperator final : public Operator {
 public:
  LimitOperator(const node::Limit& limit, OperatorSite& site) : Operator(site), left_(limit.count) {}

  bool is_exhausted() override { return left_ == 0 || is_input_exhausted(); }

 private:
  bool fill(RowBatch& batch) override {
    if (left_ == 0 || !input().source().next(batch, std::min(left_, batch.still_wanted()))) return false;
    left_ -= batch.rows().size();
    return left_ > 0;
  }

  std::size_t left_;
};

}  // namespace

OperatorPtr open_operator(const node::Match& node, OperatorSite& site) {
  return std::make_unique<MatchOperator>(node, site);
}

OperatorPtr open_operator(const node::Skip& node, OperatorSite& site) {
  return std::make_unique<SkipOperator>(node, site);
}

OperatorPtr open_operator(const node::Limit& node, OperatorSite& site) {
  return std::make_unique<LimitOperator>(node, site);
}

}  // namespace sheaf::query
