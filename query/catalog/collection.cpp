#include "query/catalog/collection.h"

#include "engine/base/fail.h"
#include "txn/key_space.h"

namespace sheaf::query {

std::string Collection::record_key(RecordId record) const {
  std::string key = txn::make_key(txn::KeySpace::Data, id);
  append_big_endian(key, record);
  return key;
}

RecordId Collection::record_of(std::string_view record_key) {
  return load_big_endian<RecordId>(record_key.end() - sizeof(RecordId));
}

storage::KeyRange Collection::records() const {
  return storage::KeyRange::with_prefix(txn::make_key(txn::KeySpace::Data, id));
}

std::string Collection::size_key() const { return txn::make_key(txn::KeySpace::Size, id); }

void Collection::require_not_view() const {
  if (is_view()) fail(ErrorCode::CommandNotSupportedOnView, "{} is a view, not a collection", name.full_name());
}

}  // namespace sheaf::query
