#include "query/commands/ddl/definition_checks.h"

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/commands/guarded_host.h"
#include "query/plan/lower/query.h"
#include "query/service/operation.h"

namespace sheaf::query {

const Index& identify_index(const Collection& collection, bson::ValueView which) {
  const Index* found = nullptr;
  for (const Index& index : collection.listed_indexes()) {
    if (!index.spec().is_identified_by(which)) continue;
    if (found != nullptr) fail(ErrorCode::AmbiguousIndexKeyPattern, "two indexes have that key: give the name of one");
    found = &index;
  }
  if (found != nullptr) return *found;
  if (which.is_string())
    fail(ErrorCode::IndexNotFound, "index not found with name [{}] in {}", which.as_string(),
         collection.name.full_name());
  fail(ErrorCode::IndexNotFound, "{} has no index {}", collection.name.full_name(), bson::describe(which));
}

void check_new_view(Operation& operation, txn::Transaction& transaction, const Collection& view) {
  const std::string_view database = view.name.database();
  check_views(operation.instance.catalog, transaction, operation.interrupt, database);
  if (!operation.rights.are_checked() || !operation.rights.has(Action::Find, database, view.name.collection())) return;
  QueryContext context(operation.instance.catalog, transaction, operation.interrupt);
  context.set_scope(&view, {});
  GuardedHost host(operation.rights);
  PipelineLowering(context, host)
      .lower(database, view.options.view->source, view.options.view->pipeline, PipelineLowering::Place::View);
}

}  // namespace sheaf::query
