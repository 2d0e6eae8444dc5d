#include <absl/container/flat_hash_map.h>
#include <deque>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/order.h"
#include "engine/bson/sort_key.h"
#include "query/exec/operators.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/window/arithmetic.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t max_generated = 500'000;

// Within each partition, the input ascends by the field. A gap is filled before the document that ends it, and what the
// partitions still lack at their ends comes after all the input.
class DensifyOperator final : public Operator {
 public:
  DensifyOperator(const node::Densify& density, OperatorSite& site)
      : Operator(site), density_(density), lower_(density.lower) {
    if (density.span == node::Densify::Span::Given && density.partition_paths.empty()) partition_of({}, lower_);
  }

 private:
  bool fill(RowBatch& batch) override {
    return fill_with(batch, [&] { return next_document(wanted_singly(batch)); });
  }

  bool takes(ValueView value) const { return density_.unit ? value.type() == bson::Type::Date : value.is_number(); }

  Value after(ValueView value) const {
    if (!density_.unit) return arithmetic::plus(value, density_.step);
    return Value(add_units(value.as_date(), *density_.unit, *bson::exact_integer(density_.step)));
  }

  std::optional<DocumentView> next_document(std::size_t wanted) {
    context().interrupt().poll();
    if (input().is_open() && !held_) {
      const Row* row = input().next(wanted);
      if (row != nullptr) held_ = row->document;
      if (!held_) input().release();
      if (held_ && !admit(*held_)) return std::exchange(held_, std::nullopt);
    }
    if (!held_) return next_at_ends();
    const int order = bson::compare(current_->next, value_);
    if (order < 0 && is_in_span(current_->next)) return generate(*current_);
    if (order == 0) current_->next = after(value_);
    return std::exchange(held_, std::nullopt);
  }

  struct Partition {
    bson::Document fields;
    Value next;  // The least value that it lacks.
  };

  // Returns whether the document has a value.
  bool admit(DocumentView document) {
    const ValueView value = value_at(document, PathView(density_.path));
    if (value.is_nullish()) return false;
    if (!takes(value)) {
      const bool is_other_kind = value.is_number() || value.type() == bson::Type::Date;
      fail(is_other_kind ? ErrorCode::DensifyValueUnitMismatch : ErrorCode::DensifyValueWrongType,
           "$densify needs dates if it has a unit, and otherwise numbers, not {}", bson::describe(value));
    }
    value_ = Value::copy_of(value);
    if (lower_.is_missing() || density_.span == node::Densify::Span::Partition) lower_ = value_;
    current_ = &partition_of(document, lower_);
    return true;
  }

  Partition& partition_of(DocumentView document, const Value& start) {
    bson::Document fields;
    for (const std::string& path : density_.partition_paths) {
      const ValueView value = value_at(document, PathView(path));
      if (!value.is_missing()) fields = bson::Document::copy_of(with_value_at(fields, path, value, output_));
    }
    Partition*& partition = by_key_[bson::sort_key(fields.as_value(), context().collator())];
    if (partition != nullptr) return *partition;
    memory_used_ += sizeof(Partition) + 2 * fields.bytes().size();
    if (memory_used_ > context().settings.memory_budget) {
      fail(ErrorCode::ExceededMemoryLimit, "the partitions of $densify need more than {} bytes",
           context().settings.memory_budget);
    }
    partition = &partitions_.emplace_back(Partition{.fields = std::move(fields), .next = start});
    return *partition;
  }

  // Without given bounds, the latest value is the greatest that matters.
  bool is_in_span(ValueView value) const {
    if (density_.span == node::Densify::Span::Given) return bson::compare(value, density_.upper) < 0;
    return bson::compare(value, value_) <= 0;
  }

  std::optional<DocumentView> next_at_ends() {
    if (density_.span == node::Densify::Span::Partition) return std::nullopt;
    while (!partitions_.empty() && !is_in_span(partitions_.front().next)) partitions_.pop_front();
    return partitions_.empty() ? std::optional<DocumentView>() : generate(partitions_.front());
  }

  DocumentView generate(Partition& partition) {
    if (++generated_ > max_generated)
      fail(ErrorCode::DensifyTooManyDocuments, "$densify may add {} documents", max_generated);
    const Value value = std::exchange(partition.next, after(partition.next));
    return with_value_at(partition.fields, density_.path, value, output_);
  }

  const node::Densify& density_;
  Value lower_;  // Where a new partition starts.

  std::optional<DocumentView> held_;  // It waits for the gap before it to be filled.
  Value value_;
  Partition* current_ = nullptr;

  std::deque<Partition> partitions_;
  absl::flat_hash_map<std::string, Partition*> by_key_;
  std::size_t memory_used_ = 0;
  std::size_t generated_ = 0;
  bson::Builder output_;
};

}  // namespace

OperatorPtr open_operator(const node::Densify& node, OperatorSite& site) {
  return std::make_unique<DensifyOperator>(node, site);
}

}  // namespace sheaf::query
