#include "query/exec/operator.h"

#include "engine/base/clock.h"
#include "query/exec/execution.h"
#include "query/lang/common/stack.h"

namespace sheaf::query {
namespace {

// An operator calls its input, so a long pipeline recurses. Every so many operators the stack is checked.
constexpr std::size_t operators_between_stack_checks = 8;

// Each operator has a batch, so those far along a very long pipeline get small ones.
constexpr std::size_t batch_bytes = std::size_t{128} << 10;
constexpr std::size_t operators_with_whole_batches = 16;

}  // namespace

bool RowReader::load(std::size_t wanted) {
  if (has_row()) return true;
  position_ = 0;
  return source_ && source_->next(batch_, wanted);
}

bool RowReader::is_exhausted() { return !has_row() && (!source_ || source_->is_exhausted()); }

OperatorPtr RowReader::release() {
  batch_.reset(0, 0, 0);
  position_ = 0;
  return std::move(source_);
}

Operator::Operator(OperatorSite& site)
    : execution_(site.execution),
      context_(execution_.context),
      statistics_(site.node != nullptr ? execution_.statistics_of(*site.node) : nullptr),
      depth_(site.input ? site.input->depth_ + 1 : 1),
      input_(std::move(site.input)) {}

// In a loop, since destroying a long pipeline must not recurse.
Operator::~Operator() {
  for (OperatorPtr next = input_.is_open() ? input_.release() : nullptr; next && next->input_.is_open();)
    next = next->input_.release();
}

bool Operator::next(RowBatch& batch, std::size_t wanted) {
  if (depth_ % operators_between_stack_checks == 0) check_stack_for_stages();
  context_.interrupt().poll();
  batch.reset(wanted, context_.settings.batch_rows,
              depth_ <= operators_with_whole_batches ? batch_bytes : batch_bytes / 32);
  const bool has_more = statistics_ == nullptr ? fill(batch) : fill_and_measure(batch);
  return has_more || !batch.rows().empty();
}

bool Operator::fill_and_measure(RowBatch& batch) {
  const Examined examined = context_.examined;
  const std::int64_t started_ns = steady_ns();
  const bool has_more = fill(batch);
  statistics_->rows += std::ssize(batch.rows());
  statistics_->nanoseconds += steady_ns() - started_ns;
  statistics_->examined = statistics_->examined + (context_.examined - examined);
  return has_more;
}

void Operator::choose_plan() {
  Operator* first = this;
  while (first->input_.is_open()) first = &first->input_.source();
  if (first != this) first->choose_plan();
}

bool Operator::is_input_exhausted() {
  return (depth_ % operators_between_stack_checks != 0 || has_stack_for_stages()) && input_.is_exhausted();
}

}  // namespace sheaf::query
