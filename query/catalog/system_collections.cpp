#include "query/catalog/system_collections.h"

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "query/catalog/catalog.h"

namespace sheaf::query {
namespace {

CollectionPtr make_view(const Namespace& name, std::string_view source, bson::DocumentView stage,
                        bson::CollatorPtr collator) {
  Collection view{.name = name};
  view.options.collator = std::move(collator);
  view.options.view = {.source = std::string(source),
                       .pipeline = bson::Builder(bson::Type::Array).push(stage).finish_value()};
  return std::make_shared<const Collection>(std::move(view));
}

bson::Document stage_listing_views(std::string_view database, Catalog& catalog, txn::Transaction& transaction) {
  bson::Builder stage;
  stage.open_document("$documents").open_array("$literal");
  for (const Namespace& name : Catalog::list(transaction, database)) {
    const CollectionPtr found = catalog.find(transaction, name);
    if (found->is_view())
      stage.open_document().add("_id", name.full_name()).add_fields(found->options.to_bson()).close();
  }
  return stage.close().close().finish();
}

}  // namespace

CollectionPtr stand_in_for(const Namespace& name, Catalog& catalog, txn::Transaction& transaction) {
  const std::string& full_name = name.full_name();
  if (full_name == "local.oplog.rs") {
    fail(ErrorCode::NotImplemented, "Sheaf has no local.oplog.rs: follow writes with a change stream");
  }
  if (full_name == "admin.system.users" || full_name == "admin.system.roles") {
    fail(ErrorCode::NotImplemented, "Sheaf has no {}: use the commands usersInfo and rolesInfo", full_name);
  }
  if (name.collection() == views_collection) {
    return make_view(name, no_collection, stage_listing_views(name.database(), catalog, transaction), nullptr);
  }
  const CollectionPtr series = find_series_behind(name, catalog, transaction);
  if (!series) return nullptr;
  const bson::Document stage = bson::Builder().add("$_internalPackBuckets", bson::DocumentView()).finish();
  return make_view(name, series->name.collection(), stage, series->options.collator);
}

CollectionPtr find_series_behind(const Namespace& buckets, Catalog& catalog, txn::Transaction& transaction) {
  const std::optional<Namespace> name = buckets.series_of_buckets();
  const CollectionPtr found = name ? catalog.find(transaction, *name) : nullptr;
  return found && found->options.series ? found : nullptr;
}

}  // namespace sheaf::query
