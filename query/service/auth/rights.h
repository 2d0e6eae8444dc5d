#pragma once

#include "query/catalog/namespace.h"
#include "query/service/auth/privilege.h"

namespace sheaf::query {

class Peer;

// What one request may do. Without a peer it comes from the program that embeds Sheaf, and may do anything.
class Rights {
 public:
  explicit Rights(const Peer* peer) : peer_(peer) {}

  bool are_checked() const;

  // An empty name means every database, or every collection. Each require() throws Unauthorized.
  bool has(Action action, std::string_view database = {}, std::string_view collection = {}) const;
  void require(Action action, std::string_view database = {}, std::string_view collection = {});
  void require(Action action, const Namespace& name) { require(action, name.database(), name.collection()); }

  bool has_any_on(std::string_view database, std::string_view collection = {}) const;

  std::uint64_t owner() const;  // See Peer::owner().

  // The actions required so far. A cursor requires them again for each batch, so that a revoked role stops it.
  const std::vector<RequiredAction>& used() const { return used_; }

 private:
  const Peer* peer_;
  std::vector<RequiredAction> used_;
};

}  // namespace sheaf::query
