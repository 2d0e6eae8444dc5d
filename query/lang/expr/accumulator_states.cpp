#include "query/lang/expr/accumulator_states.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

std::size_t memory_of(ValueView value) { return sizeof(Value) + value.bytes().size(); }

}  // namespace

void GrowingState::hold(std::size_t bytes) {
  held_ += bytes;
  if (held_ > max_value_memory) {
    fail(ErrorCode::ExceededMemoryLimit, "the values gathered for one result take more than {} bytes",
         max_value_memory);
  }
}

void Average::add(ValueView input) {
  if (!input.is_number()) return;
  sum_.add(input);
  ++count_;
}

void Deviation::add(ValueView input) {
  if (!input.is_number()) return;
  const double number = bson::to_double(input);
  const double distance = number - mean_;
  ++count_;
  mean_ += distance / count_;
  squares_ += distance * (number - mean_);
}

Value Deviation::result() {
  const double divisor = of_ == Of::Sample ? count_ - 1 : count_;
  return divisor > 0 ? Value(std::sqrt(squares_ / divisor)) : Value::null();
}

void FirstOrLast::add(ValueView input) {
  if (end_ == End::Back || value_.is_missing()) value_ = Value::copy_of(null_if_missing(input));
}

void MinOrMax::add(ValueView input) {
  if (input.is_nullish()) return;
  if (!value_.is_missing()) {
    const int order = bson::compare(input, value_, collator_);
    if (end_ == End::Front ? order >= 0 : order <= 0) return;
  }
  value_ = Value::copy_of(input);
}

void List::add(ValueView input) {
  const std::size_t before = elements_.size();
  elements_.push(input);
  hold(elements_.size() - before);
}

void DistinctList::add(ValueView input) {
  if (input.is_missing()) return;
  const auto [key, is_new] = keys_.insert(bson::sort_key(input, collator_));
  if (!is_new) return;
  hold(sizeof(std::string) + key->size());
  List::add(input);
}

void MergedDocument::add(ValueView input) {
  if (input.is_nullish()) return;
  if (!input.is_document()) {
    fail(ErrorCode::MergeObjectsOperandNotDocument, "$mergeObjects needs documents, not {}", bson::describe(input));
  }
  for (const auto [name, value] : input.as_document()) set(name, value);
}

void MergedDocument::set(std::string_view name, ValueView value) {
  const auto [entry, is_new] = positions_.try_emplace(std::string(name), values_.size());
  if (is_new) hold(sizeof *entry + name.size() + memory_of(values_.emplace_back()));
  Value& held = values_[entry->second];
  release(held.bytes().size());
  held = Value::copy_of(value);
  hold(held.bytes().size());
}

Value MergedDocument::result() {
  std::vector<std::string_view> names(values_.size());
  for (const auto& [name, position] : positions_) names[position] = name;
  Builder document;
  for (std::size_t i = 0; i < names.size(); ++i) document.add(names[i], values_[i]);
  return document.finish_value();
}

void FirstOrLastN::add(ValueView input) {
  if (ring_.size() < limit_) {
    ring_.push_back(Value::copy_of(null_if_missing(input)));
  } else if (end_ == End::Back) {
    release(memory_of(ring_[oldest_]));
    ring_[oldest_] = Value::copy_of(null_if_missing(input));
    oldest_ = (oldest_ + 1) % limit_;
  } else {
    return;
  }
  hold(memory_of(input));
}

Value FirstOrLastN::result() {
  Builder array(Type::Array);
  for (std::size_t i = 0; i < ring_.size(); ++i) array.push(ring_[(oldest_ + i) % ring_.size()]);
  return array.finish_value();
}

bool Selection::precedes(const Entry& left, const Entry& right, End first) {
  return first == End::Front ? std::tie(left.key, left.arrival) < std::tie(right.key, right.arrival)
                             : std::tie(right.key, right.arrival) < std::tie(left.key, left.arrival);
}

void Selection::offer(std::string_view key, ValueView value) {
  const auto is_better = [&](const Entry& left, const Entry& right) { return precedes(left, right, end_); };
  if (heap_.size() == limit_) {
    if (end_ == End::Front ? key >= heap_.front().key : key <= heap_.front().key) return;
    release(heap_.front().memory_used());
    std::pop_heap(heap_.begin(), heap_.end(), is_better);
    heap_.pop_back();
  }
  heap_.push_back({std::string(key), arrivals_++, Value::copy_of(value)});
  hold(heap_.back().memory_used());
  std::push_heap(heap_.begin(), heap_.end(), is_better);
}

std::vector<ValueView> Selection::values(End first) const {
  std::vector<const Entry*> entries;
  entries.reserve(heap_.size());
  for (const Entry& entry : heap_) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(),
            [&](const Entry* left, const Entry* right) { return precedes(*left, *right, first); });
  std::vector<ValueView> ordered;
  ordered.reserve(entries.size());
  for (const Entry* entry : entries) ordered.push_back(entry->value);
  return ordered;
}

void MinOrMaxN::add(ValueView input) {
  if (!input.is_nullish()) offer(bson::sort_key(input, collator_), input);
}

Value MinOrMaxN::result() { return array_of(values(end())); }

void TopOrBottom::add(ValueView input) { offer(key_in(input), input.as_array()[1]); }

Value TopOrBottom::result() {
  const std::vector<ValueView> ranked = values(End::Front);
  if (shape_ == Shape::Array) return array_of(ranked);
  return ranked.empty() ? Value::null() : Value::copy_of(ranked.front());
}

void Percentiles::add(ValueView input) {
  if (input.is_number() && !bson::is_nan(input)) add_number(bson::to_double(input));
}

void Percentiles::add_number(double number) {
  numbers_.push_back(number);
  hold(sizeof(double));
}

void Percentiles::remove(ValueView input) {
  if (!input.is_number() || bson::is_nan(input)) return;
  sort();
  numbers_.erase(std::ranges::lower_bound(numbers_, bson::to_double(input)));
  --sorted_;
  release(sizeof(double));
}

void Percentiles::sort() {
  const auto unsorted = numbers_.begin() + static_cast<std::ptrdiff_t>(std::exchange(sorted_, numbers_.size()));
  std::sort(unsorted, numbers_.end());
  std::inplace_merge(numbers_.begin(), unsorted, numbers_.end());
}

Value Percentiles::result() {
  sort();
  const auto at = [&](double fraction) {
    if (numbers_.empty()) return Value::null();
    const double rank = std::max(1.0, std::ceil(fraction * static_cast<double>(numbers_.size())));
    return Value(numbers_[static_cast<std::size_t>(rank) - 1]);
  };
  if (shape_ == Shape::Single) return at(0.5);
  Builder array(Type::Array);
  for (const double fraction : *fractions_) array.push(at(fraction));
  return array.finish_value();
}

}  // namespace sheaf::query::expr
