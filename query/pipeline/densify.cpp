#include <absl/container/flat_hash_map.h>

#include <deque>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/datetime/calendar.h"
#include "query/lang/window/arithmetic.h"
#include "query/pipeline/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t max_generated = 500'000;

struct Density {
  enum class Span { Full, Partition, Given };

  bool takes(ValueView value) const { return unit ? value.type() == bson::Type::Date : value.is_number(); }

  Value after(ValueView value) const {
    return unit ? Value(add_units(value.as_date(), *unit, *bson::exact_integer(step))) : arithmetic::plus(value, step);
  }

  std::string path;
  std::vector<std::string> partition_paths;
  Value step;
  std::optional<TimeUnit> unit;
  Span span = Span::Given;
  Value lower, upper;  // If they are given.
};

// Within each partition, the input ascends by the field. A gap is filled before the document that ends it, and what the
// partitions still lack at their ends comes after all the input.
class DensifyStage final : public Stage {
 public:
  DensifyStage(const Density& density, Run& run, StagePtr input)
      : density_(density), context_(run.context), input_(std::move(input)), lower_(density.lower) {
    if (density.span == Density::Span::Given && density.partition_paths.empty()) partition_of({}, lower_);
  }

  Output next() override {
    context_.interrupt().poll();
    if (input_ && !held_) {
      held_ = input_->next();
      if (!held_) input_.reset();
      if (held_ && !admit(*held_)) return std::exchange(held_, std::nullopt);
    }
    if (!held_) return next_at_ends();
    const int order = bson::compare(current_->next, value_);
    if (order < 0 && is_in_span(current_->next)) return generate(*current_);
    if (order == 0) current_->next = density_.after(value_);
    return std::exchange(held_, std::nullopt);
  }

 private:
  struct Partition {
    bson::Document fields;
    Value next;  // The least value that it lacks.
  };

  // Returns whether the document has a value.
  bool admit(DocumentView document) {
    const ValueView value = value_at(document, PathView(density_.path));
    if (value.is_nullish()) return false;
    if (!density_.takes(value)) {
      const bool is_other_kind = value.is_number() || value.type() == bson::Type::Date;
      fail(ErrorCode{is_other_kind ? 6053600 : 5733201},
           "$densify needs dates if it has a unit, and otherwise numbers, not {}", bson::describe(value));
    }
    value_ = Value::copy_of(value);
    if (lower_.is_missing() || density_.span == Density::Span::Partition) lower_ = value_;
    current_ = &partition_of(document, lower_);
    return true;
  }

  Partition& partition_of(DocumentView document, const Value& start) {
    bson::Document fields;
    for (const std::string& path : density_.partition_paths) {
      const ValueView value = value_at(document, PathView(path));
      if (!value.is_missing()) fields = bson::Document::copy_of(with_value_at(fields, path, value, output_));
    }
    Partition*& partition = by_key_[bson::sort_key(fields.as_value(), context_.collator())];
    if (partition != nullptr) return *partition;
    memory_used_ += sizeof(Partition) + 2 * fields.bytes().size();
    if (memory_used_ > context_.memory_budget) {
      fail(ErrorCode::ExceededMemoryLimit, "the partitions of $densify need more than {} bytes",
           context_.memory_budget);
    }
    partition = &partitions_.emplace_back(Partition{.fields = std::move(fields), .next = start});
    return *partition;
  }

  // Without given bounds, the latest value is the greatest that matters.
  bool is_in_span(ValueView value) const {
    if (density_.span == Density::Span::Given) return bson::compare(value, density_.upper) < 0;
    return bson::compare(value, value_) <= 0;
  }

  Output next_at_ends() {
    if (density_.span == Density::Span::Partition) return std::nullopt;
    while (!partitions_.empty() && !is_in_span(partitions_.front().next)) partitions_.pop_front();
    return partitions_.empty() ? Output() : generate(partitions_.front());
  }

  DocumentView generate(Partition& partition) {
    if (++generated_ > max_generated) fail(ErrorCode{5897900}, "$densify may add {} documents", max_generated);
    const Value value = std::exchange(partition.next, density_.after(partition.next));
    return with_value_at(partition.fields, density_.path, value, output_);
  }

  const Density& density_;
  Context& context_;
  StagePtr input_;  // Null once it has ended.
  Value lower_;     // Where a new partition starts.

  Output held_;  // It waits for the gap before it to be filled.
  Value value_;
  Partition* current_ = nullptr;

  std::deque<Partition> partitions_;
  absl::flat_hash_map<std::string, Partition*> by_key_;
  std::size_t memory_used_ = 0;
  std::size_t generated_ = 0;
  bson::Builder output_;
};

void parse_given_bounds(bson::ArrayView bounds, Density& density) {
  if (bounds.size() != 2) fail(ErrorCode{5733403}, "$densify needs exactly two bounds");
  const Value& lower = density.lower = Value::copy_of(bounds[0]);
  const Value& upper = density.upper = Value::copy_of(bounds[1]);
  if (bson::compare(lower, upper) > 0) fail(ErrorCode{5733402}, "the bounds of $densify must ascend");
  if (lower.is_number()) {
    if (density.unit) fail(ErrorCode{5733409}, "bounds that are numbers take no unit");
    if (!upper.is_number()) fail(ErrorCode{5733406}, "the bounds of $densify are two numbers or two dates");
    if (lower.type() != upper.type() || lower.type() != density.step.type()) {
      fail(ErrorCode{5876900}, "the bounds and the step of $densify must be of one type");
    }
  } else if (lower.type() != bson::Type::Date || upper.type() != bson::Type::Date) {
    fail(ErrorCode{lower.type() == bson::Type::Date ? 5733405 : 5946800},
         "the bounds of $densify are two numbers or two dates");
  } else if (!density.unit) {
    fail(ErrorCode{5733410}, "bounds that are dates need a unit");
  }
}

void parse_range(DocumentView range, Density& density) {
  Arguments options(range, "the range of $densify");
  density.step = Value::copy_of(options.required("step"));
  const ValueView bounds = options.required("bounds");
  if (const auto unit = options.string("unit")) density.unit = parse_time_unit(*unit);
  options.finish();
  if (!density.step.is_number()) fail(ErrorCode::TypeMismatch, "the step of $densify must be a number");
  if (bson::compare(density.step, Value(0)) <= 0) fail(ErrorCode{5733401}, "the step of $densify must be positive");
  if (density.unit && !bson::exact_integer(density.step)) fail(ErrorCode{6586400}, "a step in a unit must be whole");

  if (bounds.is_array()) return parse_given_bounds(bounds.as_array(), density);
  const std::string_view span = bounds.is_string() ? bounds.as_string() : "";
  if (span != "full" && span != "partition") {
    fail(ErrorCode{bounds.is_string() ? 5946802 : 5733404}, "bounds are \"full\", \"partition\" or an array of two");
  }
  density.span = span == "full" ? Density::Span::Full : Density::Span::Partition;
}

}  // namespace

void stages::parse_densify(const StageSite& site) {
  Arguments options(site.options(ErrorCode::FailedToParse), site.name);
  Density density{.path = checked_path(options.required("field", &Arguments::string))};
  const DocumentView range = options.required("range", &Arguments::document);
  for (const ValueView field : options.array("partitionByFields").value_or(bson::ArrayView())) {
    if (!field.is_string()) fail(ErrorCode::TypeMismatch, "partitionByFields holds the names of fields");
    const std::string& path = density.partition_paths.emplace_back(checked_path(field.as_string()));
    if (starts_with_path(path, density.path) || starts_with_path(density.path, path)) {
      fail(ErrorCode{starts_with_path(path, density.path) ? 8993000 : 9554500},
           "$densify cannot partition by the field that it fills");
    }
  }
  options.finish();
  parse_range(range, density);
  if (density.span == Density::Span::Partition && density.partition_paths.empty()) {
    fail(ErrorCode{5733408}, "the bounds \"partition\" need partitionByFields");
  }

  // The full span is only known from the least value of all, so that has to come first.
  bson::Builder sort;
  sort.open_document("$sort");
  for (const std::string& path : density.partition_paths) {
    if (density.span != Density::Span::Full) sort.add(path, 1);
  }
  site.expand_to(sort.add(density.path, 1).close().finish_view());
  Step::Effect effect{.fields = FieldUse::passing(density.partition_paths)};
  effect.fields.reads.push_back(density.path);
  site.add_stage<DensifyStage>(std::move(density), std::move(effect));
}

}  // namespace sheaf::query
