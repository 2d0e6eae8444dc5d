#pragma once

#include <functional>
#include <string>

#include "engine/storage/iterator.h"

// An Iterator still shows the keys under an erased prefix, so whoever walks a whole store must tell them apart.
namespace sheaf::storage {

using KeyValueSink = std::function<void(std::string_view key, std::string_view value)>;

// Says of the keys that an Iterator shows whether their prefix is erased, with one read for each prefix.
class ErasedPrefixTest {
 public:
  explicit ErasedPrefixTest(Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  bool operator()(std::string_view key);

 private:
  Snapshot snapshot_;
  std::string prefix_;  // That of the latest key.
  bool is_erased_ = false;
};

void for_each_live_key(const Snapshot& snapshot, const KeyValueSink& take);
void for_each_erased_prefix(const Snapshot& snapshot, const std::function<void(const std::string&)>& take);

}  // namespace sheaf::storage
