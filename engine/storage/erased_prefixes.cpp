#include "engine/storage/erased_prefixes.h"

#include "engine/storage/batch.h"

namespace sheaf::storage {
namespace {

std::string prefix_of(std::string_view key) { return std::string(key.substr(0, erased_prefix_size)); }

}  // namespace

bool ErasedPrefixTest::operator()(std::string_view key) {
  if (key.size() < erased_prefix_size) return false;
  if (prefix_.empty() || !key.starts_with(prefix_)) {
    is_erased_ = !get(*snapshot_, key);
    prefix_ = prefix_of(key);
  }
  return is_erased_;
}

void for_each_live_key(const Snapshot& snapshot, const KeyValueSink& take) {
  ErasedPrefixTest is_erased(snapshot);
  for (Iterator keys(snapshot, KeyRange::everything(), Direction::Forward); keys.valid();) {
    if (is_erased(keys.key())) {
      keys.seek(prefix_end(prefix_of(keys.key())));
    } else {
      take(keys.key(), keys.value());
      keys.advance();
    }
  }
}

void for_each_erased_prefix(const Snapshot& snapshot, const std::function<void(const std::string&)>& take) {
  ErasedPrefixTest is_erased(snapshot);
  for (Iterator keys(snapshot, KeyRange::everything(), Direction::Forward); keys.valid();) {
    const std::string prefix = prefix_of(keys.key());
    if (is_erased(keys.key())) take(prefix);
    prefix.size() < erased_prefix_size ? keys.advance() : keys.seek(prefix_end(prefix));
  }
}

}  // namespace sheaf::storage
