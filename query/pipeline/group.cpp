#include "query/pipeline/group.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/exec/sort/sorter.h"
#include "query/exec/sort/spool.h"
#include "query/pipeline/stages.h"

namespace sheaf::query {
namespace {

using bson::DocumentView;
using bson::Value;
using bson::ValueView;
using States = AccumulatedFields::States;

// In a record a missing input is an empty field with this name, and any other input has no name.
constexpr std::string_view missing_mark = "m";

struct Grouping {
  ExpressionPtr key;
  AccumulatedFields fields;
};

std::size_t memory_of(const States& states) {
  std::size_t bytes = 0;
  for (const auto& state : states) bytes += sizeof state + state->memory_used();
  return bytes;
}

// Groups in a hash table until that fills the budget. The table then stays as it is, and the inputs of all later
// documents are sorted by key. A group takes those in their order when its turn comes, so no state is ever written out
// or merged, and the results are the same to the last bit.
class GroupStage final : public Stage {
 public:
  GroupStage(const Grouping& grouping, Run& run, StagePtr input)
      : grouping_(grouping), context_(run.context), environment_(context_.environment), input_(std::move(input)) {}

  Output next() override {
    if (const StagePtr input = std::move(input_)) {
      while (const Output document = input->next()) add(*document);
      if (overflow_) record_ = overflow_->next();
    }
    if (record_) return finish(take_sorted_group());
    for (; !groups_.empty(); groups_.pop_front()) {
      context_.interrupt().poll();
      if (!groups_.front().id.is_missing()) return finish(std::exchange(groups_.front(), {}));
    }
    return std::nullopt;
  }

 private:
  struct Group {
    Value id;  // Missing once the group has been returned.
    States states;
  };

  // The table's slot at its lowest load, and what the allocator adds.
  static constexpr std::size_t group_overhead = sizeof(Group) + 128;

  void add(DocumentView document) {
    context_.interrupt().poll();
    Value id = grouping_.key->evaluate(document, environment_);
    if (id.is_missing()) id = Value::null();
    key_.clear();
    bson::append_sort_key(key_, id, context_.collator());
    if (overflow_) {
      return overflow_->add(key_, grouping_.fields.record_inputs(id, document, environment_, output_).bytes());
    }

    Group*& group = table_[key_];
    if (group == nullptr) {
      group = &groups_.emplace_back(start(id));
      memory_used_ += group_overhead + key_.size() + id.bytes().size();
    } else {
      memory_used_ -= memory_of(group->states);
    }
    grouping_.fields.accumulate(document, group->states, environment_);
    memory_used_ += memory_of(group->states);
    if (memory_used_ > context_.memory_budget) {
      require_disk_use(context_);
      overflow_.emplace(context_);
    }
  }

  Group start(ValueView id) { return {.id = Value::copy_of(id), .states = grouping_.fields.start(id, environment_)}; }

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

  const Grouping& grouping_;
  Context& context_;
  Environment& environment_;
  StagePtr input_;  // Null once it has been read.

  std::deque<Group> groups_;  // In the order of their first documents.
  absl::flat_hash_map<std::string, Group*> table_;
  std::size_t memory_used_ = 0;
  std::optional<Sorter> overflow_;
  std::optional<Sorter::Pair> record_;  // The first that no group has taken.

  std::string key_;
  bson::Builder output_;
};

bson::Field accumulator_of(bson::Field field) {
  const auto [name, value] = field;
  if (!value.is_document() || !value.as_document().front().name.starts_with('$')) {
    fail(ErrorCode{40234}, "the field '{}' must be an accumulator, such as {{$sum: 1}}", name);
  }
  if (name.find('.') != std::string_view::npos) fail(ErrorCode{40235}, "the field name '{}' has a dot", name);
  if (name.starts_with('$')) fail(ErrorCode{40236}, "the field name '{}' starts with $", name);
  if (value.as_document().size() != 1) fail(ErrorCode{40238}, "the field '{}' must have one accumulator", name);
  const bson::Field accumulator = value.as_document().front();
  if (accumulator.value.is_array()) fail(ErrorCode{40237}, "{} takes one operand here, not an array", accumulator.name);
  return accumulator;
}

// The name of the only accumulated field, if that counts documents. Drivers count with such a $group.
std::optional<std::string_view> counted_field(DocumentView fields) {
  if (fields.size() != 2) return std::nullopt;
  for (const bson::Field field : fields) {
    if (field.name == "_id") continue;
    const auto [name, argument] = accumulator_of(field);
    if (name == "$count" || (name == "$sum" && argument.is_identical_to(Value(1)))) return field.name;
  }
  return std::nullopt;
}

// Like a key that is no document, a key of one field has null in place of a missing value.
class OneFieldKey final : public Expression {
 public:
  OneFieldKey(std::string_view name, ExpressionPtr key)
      : key_(std::move(key)), with_null_(bson::Builder().add(name, bson::null).finish_value()) {}

  Value evaluate(DocumentView root, Environment& environment) const override {
    Value key = key_->evaluate(root, environment);
    return key.as_document().empty() ? with_null_ : key;
  }

 private:
  ExpressionPtr key_;
  Value with_null_;
};

ExpressionPtr parse_group_key(DocumentView fields, Scope& scope) {
  ValueView key;
  for (const auto [name, value] : fields) {
    if (name != "_id") continue;
    if (!key.is_missing()) fail(ErrorCode{15948}, "$group has two _id fields");
    key = value;
  }
  if (key.is_missing()) fail(ErrorCode{15955}, "$group needs an _id");
  if (key.is_document() && !key.as_document().front().name.starts_with('$')) {
    for (const auto [name, value] : key.as_document()) {
      if (value.is_number() || value.is_bool()) {
        fail(ErrorCode{17390}, "the _id of $group is no projection: write \"${}\", or use $literal", name);
      }
    }
    if (const bson::Field only = key.as_document().front(); key.as_document().size() == 1) {
      return std::make_shared<OneFieldKey>(only.name, parse_expression(key, scope));
    }
  }
  return parse_expression(key, scope);
}

}  // namespace

AccumulatedFields AccumulatedFields::parse(DocumentView fields, Scope& scope) {
  AccumulatedFields parsed;
  absl::flat_hash_set<std::string> names;
  for (const bson::Field field : fields) {
    if (field.name == "_id") continue;
    const auto [name, argument] = accumulator_of(field);
    if (!names.emplace(field.name).second) fail(ErrorCode{16406}, "the field '{}' is given twice", field.name);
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

void add_group(const StageSite& site, ExpressionPtr key, AccumulatedFields fields) {
  site.add_stage<GroupStage>(Grouping{.key = std::move(key), .fields = std::move(fields)},
                             {.fields = FieldUse::only()});
}

namespace stages {

void parse_group(const StageSite& site) {
  const DocumentView specification = site.options(ErrorCode{15947});
  AccumulatedFields fields = AccumulatedFields::parse(specification, site.scope());
  ExpressionPtr key = parse_group_key(specification, site.scope());
  const Value* id = key->constant();
  if (const auto counted = counted_field(specification); counted && id != nullptr && !id->is_missing()) {
    return site.add(Step::Count{.fields = bson::Builder().add("_id", *id).finish(), .name = std::string(*counted)},
                    {.fields = FieldUse::only()});
  }
  add_group(site, std::move(key), std::move(fields));
}

void parse_sort_by_count(const StageSite& site) {
  const ValueView key = site.argument;
  if (!key.is_string() && !key.is_document()) fail(ErrorCode{40149}, "$sortByCount needs a path or an operator");
  if (!(key.is_string() ? key.as_string() : key.as_document().front().name).starts_with('$')) {
    fail(ErrorCode{key.is_string() ? 40148 : 40147}, "$sortByCount needs a path or an operator, which start with $");
  }
  bson::Builder group;
  group.open_document("$group").add("_id", key).open_document("count").add("$sum", 1).close().close();
  site.expand_to(group.finish_view());
  site.expand_to(bson::Builder().open_document("$sort").add("count", -1).close().finish());
}

}  // namespace stages
}  // namespace sheaf::query
