#include "query/service/expiry.h"

#include <algorithm>

#include "engine/bson/builder.h"
#include "query/exec/modify/statement.h"

namespace sheaf::query {
namespace {

// The first index of a time series, which ends with the time, serves the collection's own expiry.
std::optional<std::int64_t> expiry_of(const Collection& collection, const Index& index) {
  if (collection.options.series && &index == collection.indexes.data()) return collection.options.expire_after_seconds;
  return index.spec().is_for_search() ? std::nullopt : index.spec().expire_after_seconds;
}

bson::Document expired_filter(const IndexSpec& spec, std::int64_t limit_ms) {
  bson::Builder filter;
  filter.open_array("$and").open_document().open_document(spec.paths.back());
  filter.add("$lte", bson::Value(bson::Date{limit_ms})).close().close();
  if (spec.partial_filter) filter.push(*spec.partial_filter);
  return filter.close().finish();
}

bool has_same_expiry(const Collection& collection, const Index& index, std::int64_t seconds) {
  return std::ranges::any_of(collection.indexes, [&](const Index& current) {
    return current.id() == index.id() && expiry_of(collection, current) == seconds;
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
      const std::optional<std::int64_t> seconds = expiry_of(*collection, index);
      if (!seconds) continue;
      Interrupt interrupt(&shutdown);
      interrupt.set_time_limit(time_limit_ms);
      const bson::Document filter = expired_filter(spec, now_ms - *seconds * 1000);
      const bson::Value hint = spec.hidden ? bson::Value() : bson::Value(spec.name);
      try {
        run_statement(
            {.catalog = catalog, .interrupt = interrupt}, collection->name,
            {.filter = filter,
             .hint = hint,
             .collation = spec.collator ? spec.collator->specification() : simple_collation,
             .multi = true,
             .still_applies = [&](const Collection& current) { return has_same_expiry(current, index, *seconds); }});
      } catch (const Error& error) {
        if (!is_left_to_the_next_pass(error.code())) throw;
      }
    }
  }
}

}  // namespace sheaf::query
