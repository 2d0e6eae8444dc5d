#include "query/service/auth/rights.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/service/auth/peer.h"

namespace sheaf::query {
namespace {

// The least roles that grant each Privilege, in the order of the enumerators.
constexpr std::string_view least_roles[] = {
    "root", "clusterMonitor", "userAdmin", "dbAdmin", "readWrite or dbAdmin", "readWrite", "read", "read or dbAdmin",
};
static_assert(std::size(least_roles) == static_cast<std::size_t>(Privilege::Login));

[[noreturn]] void refuse(const User* user, Privilege privilege, std::string_view database) {
  if (user == nullptr) fail(ErrorCode::Unauthorized, "this needs a login: give a user name and a password");
  const std::string_view role = least_roles[static_cast<std::size_t>(privilege)];
  const bool is_server_wide = privilege == Privilege::Operate || privilege == Privilege::Monitor;
  fail(ErrorCode::Unauthorized, "{}.{} is not authorized: this needs the role {} on {}", user->database, user->name,
       role,
       is_server_wide     ? "admin"
       : database.empty() ? "every database"
                          : database);
}

}  // namespace

bool Rights::has(Privilege privilege, std::string_view database) const {
  return peer_ == nullptr || peer_->has(privilege, database);
}

void Rights::require(Privilege privilege, std::string_view database) {
  if (peer_ == nullptr || !peer_->deployment.requires_login) return;
  if (!peer_->has(privilege, database)) refuse(peer_->user(), privilege, database);
  RequiredPrivilege need{.privilege = privilege, .database = std::string(database)};
  if (std::ranges::find(used_, need) == used_.end()) used_.push_back(std::move(need));
}

void Rights::require_to_write(std::string_view database, bool bypasses_validation) {
  require(Privilege::Write, database);
  if (bypasses_validation) require(Privilege::Administer, database);
}

std::uint64_t Rights::owner() const { return peer_ != nullptr ? peer_->owner() : 0; }

}  // namespace sheaf::query
