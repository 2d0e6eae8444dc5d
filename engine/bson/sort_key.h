#pragma once

#include <string>
#include <string_view>

#include "engine/bson/order.h"

// Values as bytes that sort as compare() orders them. Equal values, such as 1, 1.0 and Decimal 1.00, have one key, so
// keys also serve hash tables. No key is a prefix of another: keys can be joined, and inverted to reverse their order.
// A key starts with its Rank, and cannot be turned back into its value. docs/architecture.md gives the format.
namespace sheaf::bson {

void append_sort_key(std::string& out, ValueView value, const Collator* collator = nullptr, bool descending = false);

inline std::string sort_key(ValueView value, const Collator* collator = nullptr) {
  std::string key;
  append_sort_key(key, value, collator);
  return key;
}

// What the ascending keys of all strings that begin with `text` begin with, under the simple collation.
std::string string_prefix_key(std::string_view text);

// Turns ascending key bytes into descending ones, from `offset` on.
void invert(std::string& key, std::size_t offset = 0);

// The length of the key that `keys` starts with.
std::size_t sort_key_size(std::string_view keys, bool descending);

}  // namespace sheaf::bson
