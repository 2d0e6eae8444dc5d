// The operator that finds the inner rows of a join for one outer row.
#include <algorithm>

#include "engine/bson/sort_key.h"
#include "query/access/record_store.h"
#include "query/exec/access_count.h"
#include "query/exec/join/join_table.h"
#include "query/exec/operators.h"
#include "query/lang/match/folding.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/test.h"
#include "query/plan/candidates.h"
#include "query/plan/planner.h"

namespace sheaf::query {
namespace {

using bson::ValueView;

// Adding this many documents to a table takes about as long as the table saves on one search of an index.
constexpr std::int64_t table_documents_per_search = 8;
constexpr std::int64_t searches_between_checks = 16;

// The key of a document on which an equality's expression fails. Every probe finds it, and leaves it to the Match.
const std::string unknown_key;

// What a Probe keeps from one outer row to the next.
struct ProbeState {
  explicit ProbeState(QueryContext& context) : searches(context) { searches.repeats_trials = true; }

  Execution searches;  // For the plan of each row.
  bool has_scanned = false;
  bool has_no_index = false;
  std::int64_t index_searches = 0;
  bool table_beats_index = false;
  std::optional<JoinTable> table;
};

// Whether the plan names one document, or has an index scan that is narrowed on one of these paths.
bool searches_by(const Plan& plan, std::span<const std::string> paths) {
  const auto is_correlated = [&](std::string_view field) {
    return std::ranges::any_of(paths, [&](const std::string& path) { return starts_with_path(field, path); });
  };
  if (plan[0].is<node::KeyLookup>()) return true;
  if (const auto* scan = plan[0].as<node::IndexScan>()) {
    return scan->path.is_bounded && std::ranges::any_of(scan->path.fields, [&](const KeyField& field) {
             return is_correlated(field.path) && !are_everything(field.intervals);
           });
  }
  return std::ranges::any_of(plan[0].branches, [&](const Plan& branch) { return searches_by(branch, paths); });
}

void note_access(const Plan& plan, NodeStatistics& statistics) {
  const auto* lookup = plan[0].as<node::KeyLookup>();
  const auto* scan = plan[0].as<node::IndexScan>();
  const Index* index = lookup != nullptr ? lookup->index : scan != nullptr ? scan->path.index : nullptr;
  if (index != nullptr && std::ranges::count(statistics.indexes_used, index->spec().name) == 0)
    statistics.indexes_used.push_back(index->spec().name);
  for (const Plan& branch : plan[0].branches) note_access(branch, statistics);
}

// Lives for one outer row, whose variables stay bound meanwhile.
class ProbeOperator final : public Operator {
 public:
  ProbeOperator(const node::Probe& probe, OperatorSite& site)
      : Operator(site),
        probe_(probe),
        branches_(site.node->branches),
        state_(execution().state_of<ProbeState>(*site.node, context())) {}

 private:
  bool fill(RowBatch& batch) override {
    if (!rows_) rows_ = plan_search() ? state_.searches.open(search_) : open_table();
    return rows_->next(batch, batch.still_wanted());
  }

  // Returns whether to put this row to the collection itself, and not to the table.
  bool plan_search() {
    const Plan& by_index = branches_[node::Probe::ByIndex];
    if (by_index.empty() || !by_index[0].as<node::Search>()->collection || state_.has_no_index) return false;
    const Collection& collection = *by_index[0].as<node::Search>()->collection;
    search_ = by_index;
    Conditions& conditions = search_[1].as<node::Match>()->conditions;
    fold_conditions(conditions, Variables::Bound, environment());
    const bool is_plain = search_.size() == 2 && conditions.size() == 1 &&
                          conditions[0].root().kind == Predicate::Kind::Equal &&
                          !probe_.foreign_field.matches_everything();
    if (is_plain && state_.table_beats_index) return false;
    choose_access(search_, context(), probe_.needs);
    if (searches_by(search_, probe_.correlated_paths)) {
      if (is_plain) weigh_table(collection);
      if (statistics() != nullptr) note_access(search_, *statistics());
      count_accesses(search_, execution());
      return true;
    }
    // With other values an index may yet serve. A single outer row is common, and a scan for it costs less than a
    // table.
    state_.has_no_index = !has_index_on(collection, probe_.correlated_paths);
    if (std::exchange(state_.has_scanned, true)) return false;
    if (statistics() != nullptr) ++statistics()->collection_scans;
    count_accesses(search_, execution());
    return true;
  }

  // An index of one field gives the documents of one value in the order of the table. So once the searches have cost
  // about as much as a table would, the table can take over unnoticed.
  void weigh_table(const Collection& collection) {
    const std::vector<const node::IndexScan*> scans = index_scans_of(std::as_const(search_));
    if ((!scans.empty() && scans[0]->path.fields.size() > 1) || ++state_.index_searches % searches_between_checks != 0)
      return;
    const txn::Tally size = RecordStore(context().transaction, collection).size();
    const std::size_t budget =
        std::min(context().settings.memory_budget, context().transaction.engine().working_memory().capacity());
    state_.table_beats_index =
        state_.index_searches * table_documents_per_search >= size.count && std::cmp_less(size.bytes, budget / 2);
  }

  OperatorPtr open_table() {
    if (!state_.table) build_table();
    const std::optional<std::vector<std::string>> keys = outer_keys();
    const Plan& after = branches_[node::Probe::AfterTable];
    return execution().open(after,
                            open_input(execution(), after[0], keys ? state_.table->find(*keys) : state_.table->all()));
  }

  void build_table() {
    std::vector<std::string> keys;
    // A test that passes nothing is shown every value that a filter on the path would compare.
    const Predicate key_collector{
        .kind = Predicate::Kind::Other,
        .path = probe_.foreign_field.root().path,
        .test = make_test(Predicate::Test::Subject::ValueOrElement, [&](ValueView value, Environment&) {
          keys.push_back(bson::sort_key(value.is_missing() ? bson::null : value, context().collator()));
          return false;
        })};
    JoinTable& table = state_.table.emplace(context());
    for (RowReader rows(execution().open(branches_[node::Probe::TableSource])); const Row* row = rows.next(all_rows);
         keys.clear()) {
      if (!key_collector.path.empty()) matches_document(key_collector, row->document, environment());
      if (!probe_.equalities.empty()) keys.push_back(inner_key(row->document));
      table.add(row->document, keys);
    }
    table.finish();
    if (statistics() != nullptr) ++statistics()->collection_scans;
  }

  // The Match may never get as far as an expression that fails, so whether that is an error is its affair.
  std::string inner_key(bson::DocumentView document) {
    std::string key;
    for (const node::Probe::Equality& equality : probe_.equalities) {
      const std::optional<bson::Value> value = try_to_evaluate(*equality.inner, document, environment());
      if (!value) return unknown_key;
      bson::append_sort_key(key, *value, context().collator());
    }
    return key;
  }

  // Nothing if the whole table has to be read.
  std::optional<std::vector<std::string>> outer_keys() {
    std::vector<std::string> keys{""};
    const auto extend_by = [&](const Expression& outer, bool is_list) {
      const std::optional<bson::Value> value = try_to_evaluate(outer, {}, environment());
      if (!value || (is_list && !value->is_array())) return false;
      if (!is_list) bson::append_sort_key(keys[0], *value, context().collator());
      if (!is_list) return true;
      const std::string prefix = std::exchange(keys, {})[0];
      for (const ValueView element : value->as_array())
        keys.push_back(prefix + bson::sort_key(element, context().collator()));
      return true;
    };
    const ExpressionPtr& values = probe_.foreign_field.root().expression;
    if (values ? !extend_by(*values, true) : probe_.equalities.empty()) return std::nullopt;
    for (const node::Probe::Equality& equality : probe_.equalities) {
      if (!extend_by(*equality.outer, equality.is_list)) return std::nullopt;
    }
    keys.push_back(unknown_key);
    return keys;
  }

  const node::Probe& probe_;
  const std::vector<Plan>& branches_;
  ProbeState& state_;
  Plan search_;
  OperatorPtr rows_;
};

}  // namespace

OperatorPtr open_operator(const node::Probe& node, OperatorSite& site) {
  return std::make_unique<ProbeOperator>(node, site);
}

}  // namespace sheaf::query
