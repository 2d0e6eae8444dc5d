#include "query/pipeline/views.h"

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/catalog/catalog.h"
#include "query/pipeline/compiler.h"

namespace sheaf::query {
namespace {

// A view reaches only into its own database and cannot write, so the right to read it covers all that it does.
Draft compile_view(Context& context, const Collection& view) {
  Rights unlimited(nullptr);
  return Compiler(context, unlimited)
      .compile(view.name.database(), view.name.collection(), {}, Compiler::Place::Command);
}

}  // namespace

std::unique_ptr<Execution> open_view(Context& context, const Collection& view, Query query, bson::DocumentView filter) {
  if (!query.min.empty() || !query.max.empty()) fail(ErrorCode::InvalidPipelineOperator, "a view takes no min or max");
  Draft draft = compile_view(context, view);
  draft.steps.push_back({bson::Builder().add("$match", filter).finish(), std::move(query.filter)});
  if (!query.sort.empty()) draft.steps.push_back({.action = std::move(query.sort)});
  if (query.limit) draft.steps.push_back({.action = Step::Limit{*query.limit}});
  if (query.natural_order) {
    query.hint =
        bson::Builder().add("$natural", query.natural_order == storage::Direction::Forward ? 1 : -1).finish_value();
  }
  return std::make_unique<Execution>(context, Pipeline(std::move(draft), query.hint));
}

void check_views(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt, std::string_view database) {
  for (const Namespace& name : Catalog::list(transaction, database)) {
    interrupt.poll();
    const CollectionPtr view = catalog.find(transaction, name);
    if (!view->is_view()) continue;
    Context context(catalog, transaction, interrupt);
    context.set_scope(view.get(), {});
    compile_view(context, *view);
  }
}

}  // namespace sheaf::query
