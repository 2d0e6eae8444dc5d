#pragma once

#include <array>
#include <string>
#include <string_view>

#include "engine/base/bytes.h"

namespace sheaf::txn {

// A key for a search tree. It holds its first bytes as numbers, so most comparisons follow no pointer and make no call.
template <class Bytes>
class BasicOrderedKey {
 public:
  explicit BasicOrderedKey(std::string_view key) : bytes_(key) {
    char leading[sizeof words_] = {};
    key.copy(leading, sizeof leading);
    for (std::size_t at = 0; at < words_.size(); ++at)
      words_[at] = load_big_endian<std::uint64_t>(&leading[at * sizeof words_[0]]);
  }

  const Bytes& bytes() const { return bytes_; }

  template <class OtherBytes>
  bool operator<(const BasicOrderedKey<OtherBytes>& other) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      if (words_[at] != other.words_[at]) return words_[at] < other.words_[at];
    }
    return bytes_ < other.bytes_;
  }

 private:
  template <class OtherBytes>
  friend class BasicOrderedKey;

  std::array<std::uint64_t, 3> words_;
  Bytes bytes_;
};

using OrderedKey = BasicOrderedKey<std::string>;
using OrderedKeyView = BasicOrderedKey<std::string_view>;

}  // namespace sheaf::txn
