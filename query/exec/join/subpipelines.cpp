// The operators of $unionWith and $facet, which run each of their branches once.
#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/exec/operators.h"
#include "query/exec/sort/spool.h"
#include "query/lang/common/stack.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_facet_bytes = std::size_t{100} << 20;

class UnionWithOperator final : public Operator {
 public:
  UnionWithOperator(const node::UnionWith& /*node*/, OperatorSite& site)
      : Operator(site), branch_(site.node->branches[0]) {}

 private:
  bool fill(RowBatch& batch) override {
    check_stack_for_stages();
    if (other_) return other_->next(batch, batch.still_wanted());
    if (input().source().next(batch, batch.still_wanted())) return true;
    input().release();
    other_ = execution().open(branch_);
    return true;
  }

  const Plan& branch_;
  OperatorPtr other_;
};

class SpooledRowsOperator final : public Operator {
 public:
  SpooledRowsOperator(const Spool& spool, OperatorSite& site) : Operator(site), rows_(spool) {}

 private:
  bool fill(RowBatch& batch) override {
    return fill_with(batch, [&] { return rows_.next_row(); });
  }

  Spool::Reader rows_;
};

// Spools its input, and runs one branch after another over that.
class FacetOperator final : public Operator {
 public:
  FacetOperator(const node::Facet& facet, OperatorSite& site)
      : Operator(site), facet_(facet), branches_(site.node->branches) {}

 private:
  bool fill(RowBatch& batch) override {
    check_stack_for_stages();
    if (!input().is_open()) return false;
    for (std::size_t at = 0; at < branches_.size(); ++at) {
      start_branch(at);
      while (const Row* row = rows_.next(all_rows)) add_result(row->document);
      output_.close();
    }
    finish(batch);
    return false;
  }

  [[gnu::noinline]] void start_branch(std::size_t at) {
    const bool is_shared = branches_.size() > 1;
    while (const Row* row = is_shared ? input().next(all_rows) : nullptr) spool_.append_row(*row);
    OperatorPtr source = input().release();
    if (OperatorSite site{execution(), branches_[at].data()}; is_shared)
      source = std::make_unique<SpooledRowsOperator>(spool_, site);
    rows_ = RowReader(execution().open(branches_[at], std::move(source)));
    output_.open_array(facet_.names[at]);
  }

  [[gnu::noinline]] void add_result(bson::DocumentView document) {
    if (output_.push(document).size() <= max_facet_bytes) return;
    fail(ErrorCode::FacetResultTooLarge, "the document that $facet builds may have {} bytes", max_facet_bytes);
  }

  [[gnu::noinline]] void finish(RowBatch& batch) {
    rows_.release();
    spool_.clear();
    batch.add(output_.finish().shared_bytes(), {});
  }

  const node::Facet& facet_;
  const std::vector<Plan>& branches_;
  Spool spool_{context()};
  RowReader rows_;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::UnionWith& node, OperatorSite& site) {
  return std::make_unique<UnionWithOperator>(node, site);
}

OperatorPtr open_operator(const node::Facet& node, OperatorSite& site) {
  return std::make_unique<FacetOperator>(node, site);
}

}  // namespace sheaf::query
