#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/base/bytes.h"

namespace sheaf::txn {

// The first byte of every stored key. docs/storage-format.md says what follows each.
enum class KeySpace : char {
  UnfinishedBackup = 'b',
  Catalog = 'c',
  Data = 'd',
  Setting = 'e',
  Garbage = 'g',
  CollationVersion = 'i',
  ClaimOnly = 'k',  // Keys that are claimed and erased, and never stored.
  Change = 'l',
  Multikey = 'm',
  Size = 'n',
  OwnedSession = 'o',
  Role = 'r',
  Session = 's',
  Clock = 't',
  User = 'u',
  ChangeExtent = 'w',
  ChangeSize = 'z',
};

inline std::string make_key(KeySpace space) { return {static_cast<char>(space)}; }

inline std::string make_key(KeySpace space, std::uint64_t id) {
  std::string key = make_key(space);
  append_big_endian(key, id);
  return key;
}

inline constexpr std::size_t id_prefix_size = 1 + sizeof(std::uint64_t);

inline KeySpace space_of(std::string_view key) { return static_cast<KeySpace>(key.empty() ? '\0' : key.front()); }

// The prefix that a key shares with others of its kind: the collection or index for a key of data, and otherwise its
// key space.
inline std::string_view group_of(std::string_view key) {
  return key.substr(0, space_of(key) == KeySpace::Data && key.size() >= id_prefix_size ? id_prefix_size : 1);
}

}  // namespace sheaf::txn
