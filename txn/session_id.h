#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace sheaf::txn {

// Identifies a session. A client chooses the UUID, so the same UUID is a different session for each user.
struct SessionId {
  auto operator<=>(const SessionId&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const SessionId& id) {  // NOLINT(readability-identifier-naming): Abseil's name.
    return Hash::combine(std::move(hash), id.uuid, id.owner);
  }

  std::array<char, 16> uuid{};
  std::uint64_t owner = 0;  // The number of the user, or 0 without a login.
};

}  // namespace sheaf::txn
