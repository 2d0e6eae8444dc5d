#include "query/lang/expr/accumulated_fields.h"

#include <absl/container/flat_hash_set.h>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;
using States = AccumulatedFields::States;

// In a record a missing input is an empty field with this name, and any other input has no name.
constexpr std::string_view missing_mark = "m";

bson::Field accumulator_of(bson::Field field) {
  const auto [name, value] = field;
  if (!value.is_document() || !value.as_document().front().name.starts_with('$')) {
    fail(ErrorCode::GroupFieldNotAccumulator, "the field '{}' must be an accumulator, such as {{$sum: 1}}", name);
  }
  if (name.find('.') != std::string_view::npos) {
    fail(ErrorCode::GroupFieldNameHasDot, "the field name '{}' has a dot", name);
  }
  if (name.starts_with('$')) fail(ErrorCode::GroupFieldNameStartsWithDollar, "the field name '{}' starts with $", name);
  if (value.as_document().size() != 1) {
    fail(ErrorCode::GroupFieldNotOneAccumulator, "the field '{}' must have one accumulator", name);
  }
  const bson::Field accumulator = value.as_document().front();
  if (accumulator.value.is_array()) {
    fail(ErrorCode::AccumulatorOperandIsArray, "{} takes one operand here, not an array", accumulator.name);
  }
  return accumulator;
}

}  // namespace

AccumulatedFields AccumulatedFields::parse(DocumentView fields, CompileScope& scope) {
  AccumulatedFields parsed;
  absl::flat_hash_set<std::string> names;
  for (const bson::Field field : fields) {
    if (field.name == "_id") continue;
    const auto [name, argument] = accumulator_of(field);
    if (!names.emplace(field.name).second) {
      fail(ErrorCode::DuplicateFieldName, "the field '{}' is given twice", field.name);
    }
    parsed.names_.emplace_back(field.name);
    parsed.accumulators_.push_back(Accumulator::parse(name, argument, scope));
  }
  return parsed;
}

States AccumulatedFields::start(ValueView group_key, Environment& environment) const {
  States states;
  states.reserve(accumulators_.size());
  for (const Accumulator& accumulator : accumulators_) states.push_back(accumulator.start(group_key, environment));
  return states;
}

void AccumulatedFields::accumulate(DocumentView document, States& states, Environment& environment) const {
  for (std::size_t at = 0; at < states.size(); ++at) states[at]->add(accumulators_[at].input(document, environment));
}

DocumentView AccumulatedFields::record_inputs(ValueView group_key, DocumentView document, Environment& environment,
                                              bson::Builder& out) const {
  out.reset();
  out.push(group_key);
  for (const Accumulator& accumulator : accumulators_) {
    const Value input = accumulator.input(document, environment);
    input.is_missing() ? out.add(missing_mark, bson::null) : out.push(input);
  }
  return out.finish_view();
}

void AccumulatedFields::accumulate_record(DocumentView record, States& states) {
  bson::FieldIterator input = record.begin();
  for (const auto& state : states) {
    ++input;
    state->add(input->name == missing_mark ? ValueView() : input->value);
  }
}

DocumentView AccumulatedFields::finish(ValueView id, const States& states, bson::Builder& out) const {
  out.reset();
  out.add("_id", id);
  for (std::size_t at = 0; at < states.size(); ++at) out.add(names_[at], states[at]->result());
  return out.finish_view();
}

Dependencies AccumulatedFields::dependencies() const {
  Dependencies all;
  for (const Accumulator& accumulator : accumulators_) all.add(accumulator.dependencies());
  return all;
}

}  // namespace sheaf::query
