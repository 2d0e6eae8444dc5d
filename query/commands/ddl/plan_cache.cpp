// Sheaf plans every query afresh, so there is no cached plan and no index filter to clear or to list.

#include "engine/base/fail.h"
#include "query/commands/ddl/commands.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

void read_query_shape(Operation& operation) {
  const Namespace name = operation.target();
  for (const std::string_view part : {"query", "sort", "projection", "collation"}) {
    const bson::ValueView given = operation.arguments.any(part);
    if (!given.is_missing() && !given.is_container())
      fail(ErrorCode::BadValue, "{}: '{}' must be a document", operation.name, part);
  }
  if (const CollectionPtr collection = operation.instance.catalog.find(*operation.reader(), name))
    collection->require_not_view();
}

}  // namespace

void run_plan_cache_clear(Operation& operation, bson::Builder& /*reply*/) { read_query_shape(operation); }

void run_plan_cache_list_filters(Operation& operation, bson::Builder& reply) {
  read_query_shape(operation);
  reply.open_array("filters").close();
}

}  // namespace sheaf::query
