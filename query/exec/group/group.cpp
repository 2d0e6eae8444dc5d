// The operators that count and group rows.
#include <absl/container/flat_hash_map.h>
#include <deque>

#include "engine/bson/sort_key.h"
#include "query/exec/group/count_row.h"
#include "query/exec/operators.h"
#include "query/exec/sort/memory_budget.h"
#include "query/exec/sort/sorter.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;
using States = AccumulatedFields::States;

class CountOperator final : public Operator {
 public:
  CountOperator(const node::Count& count, OperatorSite& site) : Operator(site), count_(count) {}

 private:
  bool fill(RowBatch& batch) override {
    if (!input().is_open()) return false;
    std::size_t rows = 0;
    while (input().source().next(batch, all_rows)) rows += batch.rows().size();
    input().release();
    add_count(count_, rows, batch);
    return false;
  }

  const node::Count& count_;
};

std::size_t memory_of(const States& states) {
  std::size_t bytes = 0;
  for (const auto& state : states) bytes += sizeof state + state->memory_used();
  return bytes;
}

// Groups in a hash table until that fills the budget. The table then stays as it is, and the inputs of all later
// documents are sorted by key. A group takes those in their order when its turn comes, so no state is ever written out
// or merged, and the results are the same to the last bit.
class GroupOperator final : public Operator {
 public:
  GroupOperator(const node::Group& grouping, OperatorSite& site) : Operator(site), grouping_(grouping) {}

 private:
  bool fill(RowBatch& batch) override {
    return fill_with(batch, [&] { return next_document(); });
  }

  std::optional<DocumentView> next_document() {
    if (input().is_open()) {
      while (const Row* row = input().next(all_rows)) add(*row);
      input().release();
      if (overflow_) record_ = overflow_->next();
      if (statistics() != nullptr) statistics()->has_spilled = overflow_.has_value();
    }
    return next_group();
  }

  [[gnu::noinline]] std::optional<DocumentView> next_group() {
    if (record_) return finish(take_sorted_group());
    for (; !groups_.empty(); groups_.pop_front()) {
      context().interrupt().poll();
      if (!groups_.front().id.is_missing()) return finish(std::exchange(groups_.front(), {}));
    }
    return std::nullopt;
  }

  struct Group {
    Value id;  // Missing once the group has been returned.
    States states;
    std::size_t state_bytes = 0;
  };

  // The table's slot at its lowest load, and what the allocator adds.
  static constexpr std::size_t group_overhead = sizeof(Group) + 128;

  [[gnu::noinline]] void add(const Row& row) {
    const DocumentView document = row.document;
    const MetadataInUse metadata(environment(), row.meta.metadata);
    context().interrupt().poll();
    Value id = grouping_.key->evaluate(document, environment());
    if (id.is_missing()) id = Value::null();
    key_.clear();
    bson::append_sort_key(key_, id, context().collator());
    if (overflow_) {
      return overflow_->add(key_, grouping_.fields.record_inputs(id, document, environment(), output_).bytes());
    }

    Group*& group = table_[key_];
    if (group == nullptr) {
      group = &groups_.emplace_back(start(id));
      memory_used_ += group_overhead + key_.size() + id.bytes().size();
    }
    grouping_.fields.accumulate(document, group->states, environment());
    memory_used_ -= std::exchange(group->state_bytes, memory_of(group->states));
    memory_used_ += group->state_bytes;
    if (!budget_.admits(memory_used_)) {
      budget_.require_disk_use();
      overflow_.emplace(context());
    }
  }

  Group start(ValueView id) { return {.id = Value::copy_of(id), .states = grouping_.fields.start(id, environment())}; }

  Group take_sorted_group() {
    key_ = record_->key;
    const auto known = table_.find(key_);
    Group group = known != table_.end() ? std::exchange(*known->second, {})
                                        : start(AccumulatedFields::key_in(DocumentView(record_->value.data())));
    for (; record_ && record_->key == key_; record_ = overflow_->next()) {
      AccumulatedFields::accumulate_record(DocumentView(record_->value.data()), group.states);
    }
    return group;
  }

  DocumentView finish(const Group& group) { return grouping_.fields.finish(group.id, group.states, output_); }

  const node::Group& grouping_;
  std::deque<Group> groups_;  // In the order of their first documents.
  absl::flat_hash_map<std::string, Group*> table_;
  std::size_t memory_used_ = 0;
  MemoryBudget budget_{context()};
  std::optional<Sorter> overflow_;
  std::optional<Sorter::Pair> record_;  // The first that no group has taken.

  std::string key_;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::Count& node, OperatorSite& site) {
  return std::make_unique<CountOperator>(node, site);
}

OperatorPtr open_operator(const node::Group& node, OperatorSite& site) {
  return std::make_unique<GroupOperator>(node, site);
}

}  // namespace sheaf::query
