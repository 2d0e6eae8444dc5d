#include "query/pipeline/join.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/exec/basic_stages.h"
#include "query/exec/join/join_table.h"
#include "query/lang/common/path.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

using bson::Value;
using bson::ValueView;

// Adding this many documents to a table takes about as long as one search of an index.
constexpr std::int64_t table_documents_per_search = 16;
constexpr std::int64_t searches_between_checks = 16;

// The key of a document on which an equality's expression fails. Every probe finds it, and leaves it to the $match.
const std::string unknown_key;

bool is_random(bson::Field field) {
  return field.name == "$rand" || field.name == "$sample" || field.name == "$sampleRate";
}

template <class Test>
bool any_field(ValueView value, const Test& test) {
  return test(bson::Field{.value = value}) ||
         (value.is_container() && std::ranges::any_of(value.as_document(), [&](bson::Field field) {
            return test(bson::Field{.name = field.name}) || any_field(field.value, test);
          }));
}

// Whether a stage or an expression may give something else for another outer document. It goes by the text, and so
// errs on the safe side.
bool varies(ValueView specification, const Scope& scope) {
  return any_field(specification, [&](bson::Field field) {
    if (!field.value.is_string() || !field.value.as_string().starts_with('$')) return is_random(field);
    const std::string_view text = field.value.as_string();
    const std::string_view name = text.starts_with("$$") ? PathView(text.substr(2)).head() : "CURRENT";
    return std::ranges::any_of(scope.variables, [&](const Scope::Variable& variable) {
      return !variable.is_constant && variable.name == name;
    });
  });
}

Pipeline pipeline_of(const CollectionPtr& collection, std::span<const Step> steps) {
  return Pipeline({.collection = collection, .steps = {steps.begin(), steps.end()}});
}

// As {path: {$in: values}}, but a regular expression is just a value.
Filter one_of(const std::string& path, std::vector<ValueView> values, const bson::Collator* collator) {
  std::ranges::sort(values, ValueLess{collator});
  const auto equal = [&](ValueView left, ValueView right) { return bson::equal(left, right, collator); };
  values.erase(std::unique(values.begin(), values.end(), equal), values.end());
  if (values.size() == 1) {
    return Filter({.kind = Predicate::Kind::Equal, .path = path, .operand = Value::copy_of(values[0])});
  }
  Predicate in{.kind = Predicate::Kind::In, .path = path};
  for (const ValueView value : values) in.values.push_back(Value::copy_of(value));
  return Filter(std::move(in));
}

// Nothing if the expression fails. The $match may never have got that far, so whether that is an error is its affair.
std::optional<Value> try_to_evaluate(const Expression& expression, bson::DocumentView document, Context& context) {
  try {
    return expression.evaluate(document, context.environment);
  } catch (const Error&) {
    context.interrupt().check();
    return std::nullopt;
  }
}

}  // namespace

struct Join::State {
  bool has_scanned = false;
  std::int64_t index_searches = 0;
  bool table_beats_index = false;
  std::optional<JoinTable> table;
};

struct Join::Probe {
  Filter restriction;  // Passes at least the documents that are wanted.
  std::vector<std::string> keys;
  bool suits_index = true;
};

Join::Join(const Draft& draft, std::string foreign_path, Scope& scope) : foreign_path_(std::move(foreign_path)) {
  const std::span<const Step> steps = draft.steps;
  const auto step_varies = [&](const Step& step) { return varies(step.specification.as_value(), scope); };
  const std::size_t invariant_steps =
      foreign_path_.empty() ? std::ranges::find_if(steps, step_varies) - steps.begin() : draft.view_steps;
  const std::span<const Step> invariant = steps.first(invariant_steps);
  const std::span<const Step> varying = steps.subspan(invariant_steps);

  invariant_ = pipeline_of(draft.collection, invariant);
  varying_ = pipeline_of(draft.collection, varying);
  whole_ = pipeline_of(draft.collection, steps);
  collection_ = draft.collection;
  is_plain_ = steps.empty();
  first_steps_.assign(invariant.begin(), invariant.end());
  first_steps_vary_ = !foreign_path_.empty() && std::ranges::any_of(invariant, step_varies);
  if (!foreign_path_.empty()) return;
  for (std::size_t at = 0; at < varying.size() && (varying[at].as<Filter>() || varying[at].as<SortPattern>()); ++at) {
    const Filter* filter = varying[at].as<Filter>();
    if (filter == nullptr) continue;
    for (const Predicate& condition : conjuncts(filter->root())) {
      if (condition.kind == Predicate::Kind::Expr) find_equalities(condition.operand, scope);
    }
  }
}

void Join::find_equalities(ValueView expression, Scope& scope) {
  if (!expression.is_document()) return;
  const auto [name, argument] = expression.as_document().front();
  if (!argument.is_array()) return;
  const bson::ArrayView operands = argument.as_array();
  if (name == "$and") {
    for (const ValueView operand : operands) find_equalities(operand, scope);
  } else if (name == "$eq") {
    if (!add_equality(operands[0], operands[1], false, scope)) add_equality(operands[1], operands[0], false, scope);
  } else if (name == "$in" && std::ranges::none_of(equalities_, &Equality::is_list)) {
    add_equality(operands[0], operands[1], true, scope);
  }
}

bool Join::add_equality(ValueView foreign, ValueView local, bool is_list, Scope& scope) {
  if (varies(foreign, scope) || !varies(local, scope) || any_field(local, is_random)) return false;
  const std::size_t reads_before = scope.document_reads.size();
  Equality equality{.local = parse_expression(local, scope), .is_list = is_list};
  if (!scope.take_reads(reads_before).empty()) return false;
  equality.foreign = parse_expression(foreign, scope);
  scope.take_reads(reads_before);  // They are not of the outer document.
  const std::string_view text = foreign.is_string() ? foreign.as_string() : "";
  if (text.starts_with('$') && !text.starts_with("$$")) equality.path = text.substr(1);
  // The list comes last, so that the keys of a probe differ only in their ends.
  equalities_.insert(is_list ? equalities_.end() : equalities_.begin(), std::move(equality));
  return true;
}

// A filter finds at least what an expression takes for equal, unless the value is an array.
std::optional<Join::Probe> Join::probe_equalities(Context& context) const {
  Probe probe;
  std::string prefix;
  for (const Equality& equality : equalities_) {
    const std::optional<Value> local = try_to_evaluate(*equality.local, {}, context);
    if (!local || (equality.is_list && !local->is_array())) return std::nullopt;
    std::vector<ValueView> values{*local};
    if (equality.is_list) values.assign(local->as_array().begin(), local->as_array().end());
    probe.keys.clear();
    bool seeks_nothing = false;
    for (ValueView& value : values) {
      probe.keys.push_back(prefix + bson::sort_key(value, context.collator()));
      if (value.is_array()) probe.suits_index = false;
      if (bson::rank_of(value.type()) != bson::Rank::Undefined) continue;
      seeks_nothing = true;
      value = bson::null;
    }
    // To an expression missing and undefined are equal, and to a filter missing and null.
    if (seeks_nothing) values.push_back(bson::undefined);
    if (!equality.is_list) prefix = probe.keys[0];
    if (equality.path.empty()) continue;
    const Filter restriction = one_of(equality.path, std::move(values), context.collator());
    probe.restriction = all_of({&probe.restriction, &restriction});
  }
  probe.keys.push_back(unknown_key);
  return probe;
}

// Whether to put this probe to the collection itself, and not to the table.
bool Join::reads_collection(const Probe& probe, State& state, Context& context) const {
  const auto commutes = [&](const Step& step) { return step.commutes_with(probe.restriction); };
  if (!collection_ || !probe.suits_index || !std::ranges::all_of(first_steps_, commutes)) return false;
  const bool is_plain = is_plain_ && probe.keys.size() == 1;
  if (is_plain && state.table_beats_index) return false;

  const Plan plan = candidate_plans(*collection_, {.filter = probe.restriction}, context.collator()).front();
  // A single outer document is common, and a scan for it costs less than a table.
  if (plan.scans.empty()) return !std::exchange(state.has_scanned, true);
  // An index of one field gives the documents of one value in the order of the table. So once the searches have cost
  // about as much as a table would, the table can take over unnoticed.
  if (is_plain && plan.scans[0].fields.size() == 1 && ++state.index_searches % searches_between_checks == 0) {
    const txn::Tally size = context.transaction.get_tally(collection_->size_key());
    state.table_beats_index = state.index_searches * table_documents_per_search >= size.count &&
                              std::cmp_less(size.bytes, context.memory_budget / 2);
  }
  return true;
}

void Join::add_keys_of(bson::DocumentView document, Context& context, std::vector<std::string>& keys) const {
  if (equalities_.empty()) return;
  std::string& key = keys.emplace_back();
  for (const Equality& equality : equalities_) {
    const std::optional<Value> value = try_to_evaluate(*equality.foreign, document, context);
    if (!value) {
      key = unknown_key;
      return;
    }
    bson::append_sort_key(key, *value, context.collator());
  }
}

const JoinTable& Join::table(Run& run, State& state) const {
  if (state.table) return *state.table;
  Context& context = run.context;
  std::vector<std::string> keys;
  // A test that passes nothing is shown every value that a filter on the path would compare.
  const Predicate key_collector{
      .kind = Predicate::Kind::Other,
      .path = foreign_path_,
      .test = make_test(Predicate::Test::Subject::ValueOrElement, [&](ValueView value, Environment&) {
        keys.push_back(bson::sort_key(value.is_missing() ? bson::null : value, context.collator()));
        return false;
      })};

  JoinTable& table = state.table.emplace(context);
  for (const StagePtr source = invariant_.open(run); const auto document = source->next(); keys.clear()) {
    if (!foreign_path_.empty()) matches_document(key_collector, *document, context.environment);
    add_keys_of(*document, context, keys);
    table.add(*document, keys);
  }
  table.finish();
  return table;
}

StagePtr Join::open(Run& run, std::vector<ValueView> values) const {
  Context& context = run.context;
  State& state = run.state_of<State>(this);
  std::optional<Probe> probe;
  if (!foreign_path_.empty()) {
    probe.emplace();
    for (const ValueView value : values) {
      if (value.type() == bson::Type::Undefined) fail(ErrorCode::BadValue, "a join cannot look for undefined");
      probe->keys.push_back(bson::sort_key(value, context.collator()));
    }
    probe->restriction = one_of(foreign_path_, std::move(values), context.collator());
  } else if (!equalities_.empty()) {
    probe = probe_equalities(context);
  }
  if (!probe) return varying_.open(run, table(run, state).all());

  if (reads_collection(*probe, state, context)) return whole_.open(run, std::move(probe->restriction));
  StagePtr found = first_steps_vary_ ? invariant_.open(run) : table(run, state).find(probe->keys);
  if (!foreign_path_.empty()) found = make_filter_stage(context, std::move(found), std::move(probe->restriction));
  return varying_.open(run, std::move(found));
}

}  // namespace sheaf::query
