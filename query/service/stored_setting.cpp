#include "query/service/stored_setting.h"

#include "txn/key_space.h"

namespace sheaf::query {

std::optional<bson::Document> read_setting(txn::Transaction& transaction, std::string_view name) {
  const SharedBytes stored = transaction.get(txn::make_key(txn::KeySpace::Setting).append(name));
  return stored ? std::optional(bson::Document(stored)) : std::nullopt;
}

void write_setting(txn::Transaction& transaction, std::string_view name, const bson::Document& value) {
  transaction.require_format(storage::Format::Administration);
  transaction.write_racing(txn::make_key(txn::KeySpace::Setting).append(name), value.shared_bytes());
}

}  // namespace sheaf::query
