#include "query/exec/matches.h"

#include <algorithm>

#include "query/exec/index_reader.h"
#include "query/exec/sort/sorter.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

// A plan that finds this many matches in order has shown its worth, and one trial takes no more than this many rounds.
constexpr std::size_t matches_to_win = 101;
constexpr std::size_t max_trial_rounds = 10'000;

// Runs the plans side by side, a record at a time, and returns the first to finish or to fill a batch. There are no
// statistics to go stale, and the cost is a small multiple of the winner's own first steps.
std::size_t run_trial(Context& context, const Collection& collection, const Query& query, std::span<const Plan> plans) {
  struct Runner {
    std::unique_ptr<RecordSource> source;
    std::size_t matches = 0;
  };
  const txn::Transaction::Unrecorded unrecorded(context.transaction);  // The winner starts again.
  std::vector<Runner> runners;
  for (const Plan& plan : plans) runners.push_back({.source = open_source(context, collection, plan, query.sort)});

  const std::size_t wanted = std::min(query.limit.value_or(matches_to_win), matches_to_win);
  for (std::size_t round = 0; round < max_trial_rounds; ++round) {
    for (std::size_t at = 0; at < plans.size(); ++at) {
      Runner& runner = runners[at];
      if (plans[at].is_exact) {
        if (!runner.source->skip()) return at;
        ++runner.matches;
      } else if (const std::optional<Record> record = runner.source->next()) {
        runner.matches += query.filter.matches(record->document, context.environment) ? 1 : 0;
      } else {
        return at;
      }
      if (plans[at].is_sorted && runner.matches >= wanted) return at;
    }
  }
  return std::ranges::max_element(runners, {}, &Runner::matches) - runners.begin();
}

}  // namespace

Matches::Matches(Context& context, CollectionPtr collection, Query query)
    : context_(context), collection_(std::move(collection)), query_(std::move(query)) {
  if (collection_) choose_plan();
}

Matches::~Matches() = default;

void Matches::choose_plan() {
  plans_ = candidate_plans(*collection_, query_, context_.collator());
  if (plans_.size() == 1) return;
  // Ties go to the earlier plan, so those that need no sort and no filter come first.
  std::ranges::stable_sort(plans_, {}, [](const Plan& plan) { return std::pair(!plan.is_sorted, !plan.is_exact); });
  const std::pair examined(context_.keys_examined, context_.documents_examined);
  std::swap(plans_[0], plans_[run_trial(context_, *collection_, query_, plans_)]);
  std::tie(context_.keys_examined, context_.documents_examined) = examined;
}

std::optional<Record> Matches::next() {
  if (!collection_) return std::nullopt;
  return plans_[0].is_sorted ? next_unsorted() : next_from_sorter();
}

std::optional<Record> Matches::next_unsorted() {
  if (!source_) source_ = open_source(context_, *collection_, plans_[0], query_.sort);
  while (const std::optional<Record> record = source_->next()) {
    if (plans_[0].is_exact || query_.filter.matches(record->document, context_.environment)) return record;
    if (source_->is_known_to_be_done()) near_miss_ = bson::Value::copy_of(record->document["_id"]);
  }
  return std::nullopt;
}

std::string Matches::sort_key_of(bson::DocumentView document) const {
  if (!query_.sort_projection) return query_.sort.key_of(document, context_.collator());
  bson::Builder projected;
  query_.sort_projection->apply(document, context_.environment, projected);
  return query_.sort.key_of(projected.finish_view(), context_.collator());
}

std::optional<Record> Matches::next_from_sorter() {
  if (!sorter_) {
    sorter_ = std::make_unique<Sorter>(context_, query_.limit);
    while (const std::optional<Record> record = next_unsorted()) {
      // With the id behind the key, ties come in insertion order whatever the plan.
      std::string key = sort_key_of(record->document);
      append_big_endian(key, record->id);
      sorter_->add(key, record->document.bytes());
    }
    source_.reset();
  }
  const std::optional<Sorter::Pair> pair = sorter_->next();
  if (!pair) return std::nullopt;
  return Record{.id = Collection::record_of(pair->key), .document = bson::DocumentView(pair->value.data())};
}

bool Matches::is_known_to_be_done() const {
  if (!collection_) return true;
  return source_ && source_->is_known_to_be_done();
}

std::size_t Matches::count() {
  if (!collection_) return 0;
  const std::size_t limit = query_.limit.value_or(SIZE_MAX);
  const Plan& plan = plans_[0];
  if (plan.scans.empty() && plan.is_exact) {
    return std::min<std::size_t>(limit, context_.transaction.get_tally(collection_->size_key()).count);
  }
  source_ = open_source(context_, *collection_, plan, query_.sort);
  std::size_t count = 0;
  while (count < limit && (plan.is_exact ? source_->skip() : next_unsorted().has_value())) ++count;
  return count;
}

bson::Document Matches::index_key_of(bson::DocumentView document) const {
  for (const IndexScan& scan : plans_[0].scans) {
    const KeyBounds bounds(scan);
    if (bounds.is_empty()) continue;
    const storage::KeyRange range = bounds.outer_range();
    std::vector<std::string> keys = scan.index->keys_of(document, context_.interrupt()).keys;
    if (scan.direction == storage::Direction::Backward) std::ranges::reverse(keys);
    for (const std::string& key : keys) {
      if (key < range.lower || key >= range.upper || bounds.skip_from(key, scan.direction)) continue;
      return scan.index->values_behind(key, document);
    }
  }
  return {};
}

}  // namespace sheaf::query
