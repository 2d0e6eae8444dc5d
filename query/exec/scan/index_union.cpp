// The operators that join several index scans, and give each document once.
#include <absl/container/flat_hash_set.h>
#include <algorithm>

#include "engine/bson/sort_key.h"
#include "query/access/ordered/typed_key.h"
#include "query/exec/operators.h"

namespace sheaf::query {
namespace {

// One scan after another.
class ConcatenationOperator final : public Operator {
 public:
  explicit ConcatenationOperator(OperatorSite& site) : Operator(site), waiting_(site.node->branches) {}

 private:
  bool fill(RowBatch& batch) override {
    if (!scan_ && waiting_.empty()) return false;
    if (!scan_) scan_ = execution().open(waiting_.front());
    if (!scan_->next(batch, batch.still_wanted())) {
      scan_.reset();
      waiting_ = waiting_.subspan(1);
    }
    RowBatch::Rows& rows = batch.rows();
    const auto is_repeat = [&](const Row& row) { return !seen_.insert(row.meta.record).second; };
    rows.erase(std::remove_if(rows.begin(), rows.end(), is_repeat), rows.end());
    return true;
  }

  std::span<const Plan> waiting_;
  OperatorPtr scan_;  // Of the first that is waiting.
  absl::flat_hash_set<RecordId> seen_;
};

// Scans that are each in one order, merged into that order by their keys.
class MergeOperator final : public Operator {
 public:
  MergeOperator(const SortPattern& order, OperatorSite& site) : Operator(site), order_(order) {
    scans_.reserve(site.node->branches.size());
    for (const Plan& branch : site.node->branches) {
      due_.push_back(
          &scans_.emplace_back(Scan{branch[0].as<node::IndexScan>()->path, RowReader(execution().open(branch))}));
    }
  }

 private:
  struct Scan {
    const AccessPath& path;
    RowReader rows;
    const Row* row = nullptr;
    std::string sort_key;
  };

  static bool comes_later(const Scan* left, const Scan* right) {
    return std::tie(left->sort_key, left->row->meta.record) > std::tie(right->sort_key, right->row->meta.record);
  }

  bool fill(RowBatch& batch) override {
    for (std::size_t steps = context().settings.batch_rows; steps > 0 && !batch.is_full(); --steps) {
      if (!due_.empty()) {
        advance(*due_.back());
      } else if (heap_.empty()) {
        return false;
      }
      if (!due_.empty() || heap_.empty()) continue;
      std::ranges::pop_heap(heap_, comes_later);
      const Row& first = *due_.emplace_back(heap_.back())->row;
      heap_.pop_back();
      if (seen_.insert(first.meta.record).second) batch.add(first.document, first.meta);
    }
    return true;
  }

  void advance(Scan& scan) {
    if (!scan.rows.load(1)) return due_.pop_back();
    if (!scan.rows.has_row()) return;
    due_.pop_back();
    scan.row = &scan.rows.take();
    FieldKeys keys;
    split_key(scan.path, scan.row->meta.key, scan.path.fields.size(), keys);
    scan.sort_key.clear();
    for (std::size_t sorted = 0; sorted < order_.paths().size(); ++sorted) {
      const std::size_t field = *scan.path.find_field(order_.paths()[sorted]);
      const std::size_t start = scan.sort_key.size();
      scan.sort_key += keys[field];
      if (scan.path.fields[field].is_descending != order_.is_descending(sorted)) bson::invert(scan.sort_key, start);
    }
    heap_.push_back(&scan);
    std::ranges::push_heap(heap_, comes_later);
  }

  const SortPattern& order_;
  std::vector<Scan> scans_;
  std::vector<Scan*> heap_;
  std::vector<Scan*> due_;  // Their next rows have not been read yet.
  absl::flat_hash_set<RecordId> seen_;
};

}  // namespace

OperatorPtr open_operator(const node::IndexUnion& node, OperatorSite& site) {
  if (node.order.empty()) return std::make_unique<ConcatenationOperator>(site);
  return std::make_unique<MergeOperator>(node.order, site);
}

}  // namespace sheaf::query
