#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/sort_key.h"
#include "query/exec/operators.h"
#include "query/exec/sort/sort.h"
#include "query/exec/sort/spool.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;

std::string partition_key(const node::Window& windows, const Row& row, Environment& environment) {
  if (!windows.partition) return {};
  const MetadataInUse metadata(environment, row.meta.metadata);
  const Value value = windows.partition->evaluate(row.document, environment);
  if (value.is_array()) fail(ErrorCode::TypeMismatch, "partitionBy cannot be an array: {}", bson::describe(value));
  return bson::sort_key(value.is_missing() ? bson::null : value, environment.collator);
}

class SpooledPartition final : public window::PartitionRows {
 public:
  explicit SpooledPartition(QueryContext& context) : rows(context) {}

  std::unique_ptr<Reader> read() const override { return std::make_unique<SpoolReader>(rows); }

  Spool rows;

 private:
  class SpoolReader final : public Reader {
   public:
    explicit SpoolReader(const Spool& rows) : reader_(rows) {}

    std::optional<DocumentView> next() override {
      const std::optional<Row> row = reader_.next_row();
      return row ? std::optional(row->document) : std::nullopt;
    }

   private:
    Spool::Reader reader_;
  };
};

// Spools one partition at a time, which each column then reads at its own pace. Its input is sorted.
class WindowOperator final : public Operator {
 public:
  WindowOperator(const node::Window& windows, OperatorSite& site)
      : Operator(site), windows_(windows), partition_(context()) {}

 private:
  bool fill(RowBatch& batch) override {
    const std::size_t wanted = windows_.partition ? wanted_singly(batch) : all_rows;
    if (!rows_) upcoming_ = input().next(wanted);
    while (!batch.is_full()) {
      if (rows_ && add_next_row(batch)) continue;
      if (upcoming_ == nullptr) return false;
      start_partition(wanted);
    }
    return true;
  }

  // Returns false at the end of the partition.
  [[gnu::noinline]] bool add_next_row(RowBatch& batch) {
    const std::optional<Row> row = rows_->next_row();
    if (row) batch.add(with_outputs(row->document), row->meta);
    return row.has_value();
  }

  DocumentView with_outputs(DocumentView row) {
    // All are computed before any is bound, since the inputs use those slots for their own variables.
    results_.clear();
    for (const window::ColumnPtr& column : columns_) results_.push_back(column->at(row, position_));
    for (std::size_t at = 0; at < results_.size(); ++at) {
      environment().bind(windows_.first_slot + at, std::move(results_[at]));
    }
    ++position_;
    output_.reset();
    windows_.amendment->apply(row, environment(), output_);
    return output_.finish_view();
  }

  void start_partition(std::size_t wanted) {
    columns_.clear();
    partition_.rows.clear();
    while (upcoming_ != nullptr && try_add(*upcoming_)) upcoming_ = input().next(wanted);
    start_columns();
  }

  // Returns false if the row belongs to the next partition.
  [[gnu::noinline]] bool try_add(const Row& row) {
    std::string key = partition_key(windows_, row, environment());
    if (partition_.rows.size() > 0 && key != key_) return false;
    key_ = std::move(key);
    partition_.rows.append_row(row);
    return true;
  }

  [[gnu::noinline]] void start_columns() {
    rows_.emplace(partition_.rows);
    position_ = 0;
    for (const window::Function& function : windows_.functions) columns_.push_back(function(partition_, environment()));
  }

  const node::Window& windows_;
  const Row* upcoming_ = nullptr;  // The first row of the next partition.
  SpooledPartition partition_;
  std::string key_;  // Of that partition.
  std::optional<Spool::Reader> rows_;
  std::int64_t position_ = 0;
  std::vector<window::ColumnPtr> columns_;
  std::vector<Value> results_;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::Window& node, OperatorSite& site) {
  if (!node.is_input_sorted) {
    OperatorSite sorting{site.execution, nullptr, std::move(site.input)};
    site.input = open_sort(
        sorting, [&node, &environment = site.execution.context.environment](const Row& row, std::string& key) {
          key = partition_key(node, row, environment);
          if (!node.order.empty()) node.order.append_key(row.document, environment.collator, key, row.meta.metadata);
        });
  }
  return std::make_unique<WindowOperator>(node, site);
}

}  // namespace sheaf::query
