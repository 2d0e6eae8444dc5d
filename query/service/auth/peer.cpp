#include "query/service/auth/peer.h"

namespace sheaf::query {

void Peer::refresh(txn::Engine& engine) {
  if (!user_) return;
  txn::Transaction reader(engine);
  SharedBytes stored = reader.get(User::key_of(user_->database, user_->name));
  if (!stored) return log_out();
  SharedBytes roles_version = reader.get(Role::version_key());
  if (stored == stored_ && roles_version == roles_version_) return;

  User current = User::parse(bson::Document(stored));
  if (current.number != user_->number) return log_out();
  grants_ = Grants::of(current.roles, reader);
  user_ = std::move(current);
  stored_ = std::move(stored);
  roles_version_ = std::move(roles_version);
}

}  // namespace sheaf::query
