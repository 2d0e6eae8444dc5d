#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "query/service/auth/privilege.h"

namespace sheaf::query {

class Peer;

// What one request may do. Without a peer it comes from the program that embeds Sheaf, and may do anything.
class Rights {
 public:
  explicit Rights(const Peer* peer) : peer_(peer) {}

  // An empty `database` means every database.
  bool has(Privilege privilege, std::string_view database = {}) const;
  void require(Privilege privilege, std::string_view database = {});  // Throws Unauthorized.
  void require_to_write(std::string_view database, bool bypasses_validation);

  std::uint64_t owner() const;  // See Peer::owner().

  // The privileges required so far. A cursor requires them again for each batch, so that a revoked role stops it.
  const std::vector<RequiredPrivilege>& used() const { return used_; }

 private:
  const Peer* peer_;
  std::vector<RequiredPrivilege> used_;
};

}  // namespace sheaf::query
