#pragma once

#include <string>
#include <string_view>

#include "engine/bson/order.h"

// Values as bytes that sort as compare() orders them. Equal values, such as 1, 1.0 and Decimal 1.00, have one key, so
// keys also serve hash tables. No key is a prefix of another: keys can be joined, and inverted to reverse their order.
// A key starts with its Rank, and gives its value back only together with a type. docs/storage-format.md gives the
// format.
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

// Whether decode_sort_key() can restore the value exactly from its key and its type. It cannot restore a decimal, a
// document or a collated string, among others.
bool can_decode_sort_key(ValueView value, const Collator* collator);

// The type that decode_sort_key() assumes for this value if it is given none: the narrowest for a number.
Type usual_type(ValueView value);

// Restores such a value from exactly its key. `type` may be Missing for the usual one. The result lies in `buffer`.
ValueView decode_sort_key(std::string_view key, bool descending, Type type, std::string& buffer);

}  // namespace sheaf::bson
