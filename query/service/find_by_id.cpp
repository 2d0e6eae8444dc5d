#include "query/service/find_by_id.h"

#include "query/access/index_type.h"
#include "query/access/record_store.h"
#include "query/catalog/collection_state.h"
#include "query/service/instance.h"

namespace sheaf::query {
namespace {

// A document may hold operators, and a regular expression is a pattern.
bool is_plain_id(bson::ValueView value) {
  return value.is_number() || value.is_string() || value.type() == bson::Type::ObjectId ||
         value.type() == bson::Type::Binary;
}

}  // namespace

std::optional<SharedBytes> try_find_by_id(Instance& instance, std::string_view database, std::string_view collection,
                                          bson::DocumentView filter) noexcept try {
  const auto [field, id] = filter.front();
  if (field != "_id" || !is_plain_id(id) || filter.size() != 1) return std::nullopt;
  instance.shutdown.check();
  txn::Transaction reader(instance.engine);
  const CollectionPtr found = instance.catalog.find(reader, Namespace(database, collection));
  if (!found || found->is_view() || found->options.series) return std::nullopt;

  const Index& index = found->indexes.front();
  if (index.spec().is_outdated) return std::nullopt;
  const std::string key = *type_of(index).key_for(index, {&id, 1});
  const SharedBytes entry = reader.get(key);
  SharedBytes document =
      entry ? RecordStore(reader, *found).fetch(StoredEntry::parse(index, key, *entry).record) : nullptr;
  if (entry && !document) return std::nullopt;
  instance.activities.count_unlisted_query();
  found->state->usage().count_index_uses(index.id());
  return document;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace sheaf::query
