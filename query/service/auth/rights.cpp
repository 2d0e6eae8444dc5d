#include "query/service/auth/rights.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/service/auth/peer.h"

namespace sheaf::query {
namespace {

[[noreturn]] void refuse(const User* user, const RequiredAction& need) {
  if (user == nullptr) fail(ErrorCode::Unauthorized, "this needs a login: give a user name and a password");
  const std::string target = is_on_server(need.action) ? "the server"
                             : need.database.empty()   ? "every database"
                             : need.collection.empty() ? need.database
                                                       : fmt::format("{}.{}", need.database, need.collection);
  fail(ErrorCode::Unauthorized, "{}.{} is not authorized: this needs a role with the action {} on {}", user->database,
       user->name, action_name(static_cast<std::size_t>(need.action)), target);
}

// The buckets of a time series are the series itself.
std::string_view guarded_name(std::string_view collection) {
  if (collection.starts_with(buckets_prefix) && collection != buckets_prefix)
    collection.remove_prefix(buckets_prefix.size());
  return collection;
}

}  // namespace

bool Rights::are_checked() const { return peer_ != nullptr && peer_->deployment.requires_login; }

bool Rights::has(Action action, std::string_view database, std::string_view collection) const {
  if (!are_checked() || action == Action::None) return true;
  if (peer_->user() == nullptr) return false;
  return action == Action::Login || peer_->grants().privileges.allow(action, database, guarded_name(collection));
}

void Rights::require(Action action, std::string_view database, std::string_view collection) {
  if (!are_checked()) return;
  RequiredAction need{.action = action, .database = std::string(database), .collection = std::string(collection)};
  if (!has(action, database, collection)) refuse(peer_->user(), need);
  if (std::ranges::find(used_, need) == used_.end()) used_.push_back(std::move(need));
}

bool Rights::has_any_on(std::string_view database, std::string_view collection) const {
  return !are_checked() || peer_->grants().privileges.allow_anything_on(database, collection);
}

std::uint64_t Rights::owner() const { return peer_ != nullptr ? peer_->owner() : 0; }

}  // namespace sheaf::query
