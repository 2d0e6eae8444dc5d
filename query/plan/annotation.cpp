#include "query/plan/annotation.h"

#include "query/plan/candidates.h"

namespace sheaf::query {

void add_annotations(Plan& plan, MetadataSet wanted) {
  const bool wants_sort_keys = wanted.has(Metadata::SortKey);
  const std::size_t head_size = plan[0].is<node::Search>() ? SearchHead(plan).size : 0;
  for (std::size_t at = plan.size(); at-- > head_size;) {
    if (const auto* sort = plan[at].as<node::Sort>(); sort != nullptr && wants_sort_keys) {
      plan.emplace(node_at(plan, at + 1), node::Annotate{.order = sort->order});
    } else if (plan[at].is<node::Sample>() && wanted.has(Metadata::RandomValue)) {
      plan.emplace(node_at(plan, at + 1), node::Annotate{.is_sampled = true});
    }
  }
  if (head_size > 0 && (wants_sort_keys || wanted.has(Metadata::RecordId) || wanted.has(Metadata::IndexKey))) {
    const SearchHead head(plan);
    plan.emplace(node_at(plan, head_size), node::Annotate{head.search.collection, head.order()});
  }
}

}  // namespace sheaf::query
