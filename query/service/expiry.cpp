#include "query/service/expiry.h"

#include <algorithm>

#include "engine/bson/builder.h"
#include "query/exec/modify/statement.h"

namespace sheaf::query {
namespace {

bson::Document expired_filter(const IndexSpec& spec, std::int64_t now_ms) {
  bson::Builder filter;
  filter.open_array("$and").open_document().open_document(spec.paths[0]);
  filter.add("$lte", bson::Value(bson::Date{now_ms - *spec.expire_after_seconds * 1000})).close().close();
  if (spec.partial_filter) filter.push(*spec.partial_filter);
  return filter.close().finish();
}

bool has_same_expiry(const Collection& collection, const Index& index) {
  return std::ranges::any_of(collection.indexes, [&](const Index& current) {
    return current.id() == index.id() && current.spec().expire_after_seconds == index.spec().expire_after_seconds;
  });
}

// The next pass sees what has become of the collection or its index, and goes on where time ran out.
bool is_left_to_the_next_pass(ErrorCode code) {
  return code == ErrorCode::MaxTimeMSExpired || code == ErrorCode::QueryPlanKilled || code == ErrorCode::BadValue ||
         code == ErrorCode::CommandNotSupportedOnView;
}

}  // namespace

void delete_expired_documents(Catalog& catalog, const Interrupt& shutdown, std::int64_t now_ms,
                              std::int64_t time_limit_ms) {
  std::vector<CollectionPtr> collections;
  {
    txn::Transaction reader(catalog.engine());
    for (const Namespace& name : Catalog::list(reader)) collections.push_back(catalog.find(reader, name));
  }
  const bson::Document simple_collation = bson::Builder().add("locale", "simple").finish();
  for (const CollectionPtr& collection : collections) {
    for (const Index& index : collection->indexes) {
      const IndexSpec& spec = index.spec();
      if (!spec.expire_after_seconds) continue;
      Interrupt interrupt(&shutdown);
      interrupt.set_time_limit(time_limit_ms);
      const bson::Document filter = expired_filter(spec, now_ms);
      const bson::Value hint = spec.hidden ? bson::Value() : bson::Value(spec.name);
      try {
        run_statement({.catalog = catalog, .interrupt = interrupt}, collection->name,
                      {.filter = filter,
                       .hint = hint,
                       .collation = spec.collator ? spec.collator->specification() : simple_collation,
                       .multi = true,
                       .still_applies = [&](const Collection& current) { return has_same_expiry(current, index); }});
      } catch (const Error& error) {
        if (!is_left_to_the_next_pass(error.code())) throw;
      }
    }
  }
}

}  // namespace sheaf::query
