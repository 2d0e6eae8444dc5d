#pragma once

#include <cstdint>
#include <string>

#include "engine/bytes.h"

namespace sheaf::txn {

// The first byte of every stored key. docs/architecture.md says what follows each.
enum class KeySpace : char {
  UnfinishedBackup = 'b',
  Catalog = 'c',
  Data = 'd',
  Garbage = 'g',
  CollationVersion = 'i',
  Change = 'l',
  Multikey = 'm',
  Size = 'n',
  OwnedSession = 'o',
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

}  // namespace sheaf::txn
