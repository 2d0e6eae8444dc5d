#include "query/plan/lower/query.h"

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/catalog/catalog.h"
#include "query/lang/match/search_operators.h"
#include "query/plan/lower/pipeline.h"

namespace sheaf::query {
namespace {

std::optional<storage::Direction> natural_order_in(bson::DocumentView specification) {
  const bson::ValueView direction = specification["$natural"];
  if (direction.is_missing()) return std::nullopt;
  const std::int64_t sign = bson::exact_integer(direction).value_or(0);
  if (specification.size() != 1 || (sign != 1 && sign != -1)) {
    fail(ErrorCode::BadValue, "$natural stands alone, and takes 1 or -1");
  }
  return sign > 0 ? storage::Direction::Forward : storage::Direction::Backward;
}

Plan lower_view(QueryContext& context, const Collection& view) {
  PipelineHost host;
  return PipelineLowering(context, host)
      .lower(view.name.database(), view.name.collection(), {}, PipelineLowering::Place::Command)
      .plan;
}

const IndexSpec* text_index_of(const Collection* collection) {
  for (const Index& index : collection != nullptr ? collection->indexes : std::span<const Index>()) {
    if (index.spec().text) return &index.spec();
  }
  return nullptr;
}

}  // namespace

Filter parse_query_filter(bson::DocumentView specification, const Collection* collection, CompileScope& scope) {
  const bool allows_near = collection == nullptr || (!collection->is_view() && !collection->options.series);
  try {
    return parse_search_filter(specification, scope, {.text = indexed_text_of(collection), .allows_near = allows_near});
  } catch (const Error& error) {
    const IndexSpec* index = text_index_of(collection);
    if (error.code() == ErrorCode::IndexNotFound && index != nullptr && index->is_outdated) fail_as_outdated(*index);
    throw;
  }
}

std::shared_ptr<const text::IndexedText> indexed_text_of(const Collection* collection) {
  const IndexSpec* index = text_index_of(collection);
  return index != nullptr && !index->is_outdated ? index->text : nullptr;
}

void check_hint(bson::ValueView hint) {
  if (!hint.is_missing() && !hint.is_string() && !hint.is_document()) {
    fail(ErrorCode::FailedToParse, "a hint is the name or the key of an index");
  }
}

void Query::set_order(bson::DocumentView sort_specification, bson::ValueView hint_specification) {
  check_hint(hint_specification);
  std::optional<storage::Direction>& natural_order = hints.natural_order;
  if (hint_specification.is_document()) natural_order = natural_order_in(hint_specification.as_document());
  const bool is_empty = hint_specification.is_document() && hint_specification.as_document().empty();
  if (!natural_order && !is_empty) hints.index = bson::Value::copy_of(hint_specification);

  const auto natural_sort = natural_order_in(sort_specification);
  if (!natural_sort) {
    sort = SortPattern::parse(sort_specification);
    return;
  }
  if (!hints.index.is_missing() || natural_order.value_or(*natural_sort) != *natural_sort) {
    fail(ErrorCode::BadValue, "a sort by $natural conflicts with the hint");
  }
  natural_order = natural_sort;
}

Plan lower_query(QueryContext& context, CollectionPtr collection, Query query) {
  Plan plan;
  if (collection && collection->is_view()) {
    if (query.hints.has_bounds()) fail(ErrorCode::InvalidPipelineOperator, "a view takes no min or max");
    plan = lower_view(context, *collection);
  } else {
    plan.reserve(3);
    plan.emplace_back(node::Search{.collection = std::move(collection),
                                   .needs_index = context.scope.known_metadata.is_from_search()});
  }
  context.scope.want_for(query.sort);
  if (auto* search = plan[0].as<node::Search>(); search != nullptr && search->hints.is_empty())
    search->hints = std::move(query.hints);
  if (!query.filter.matches_everything()) plan.emplace_back(node::Match{conditions_of(query.filter)});
  if (!query.sort.empty()) plan.emplace_back(node::Sort{std::move(query.sort)});
  if (query.skip > 0) plan.emplace_back(node::Skip{query.skip});
  if (query.limit) plan.emplace_back(node::Limit{*query.limit});
  return plan;
}

void check_views(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt, std::string_view database) {
  for (const Namespace& name : Catalog::list(transaction, database)) {
    interrupt.poll();
    const CollectionPtr view = catalog.find(transaction, name);
    if (!view->is_view()) continue;
    QueryContext context(catalog, transaction, interrupt);
    context.set_scope(view.get(), {});
    lower_view(context, *view);
  }
}

}  // namespace sheaf::query
