#include "query/service/auth/peer.h"

#include <algorithm>

namespace sheaf::query {

void Peer::refresh(txn::Engine& engine) {
  if (!user_) return;
  SharedBytes stored = engine.read(*engine.snapshots().latest(), User::key_of(user_->database, user_->name));
  if (!stored) return log_out();
  if (stored == stored_) return;
  User current = User::parse(bson::Document(stored));
  if (current.number != user_->number) return log_out();
  user_ = std::move(current);
  stored_ = std::move(stored);
}

bool Peer::has(Privilege privilege, std::string_view database) const {
  if (!deployment.requires_login || privilege == Privilege::None) return true;
  if (!user_) return false;
  return privilege == Privilege::Login ||
         std::ranges::any_of(user_->roles, [&](const Role& role) { return role.grants(privilege, database); });
}

}  // namespace sheaf::query
