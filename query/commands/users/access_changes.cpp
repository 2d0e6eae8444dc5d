#include "query/commands/users/access_changes.h"

#include "engine/base/fail.h"
#include "query/service/operation.h"

namespace sheaf::query {

std::string_view read_subject_name(const Operation& operation) {
  constexpr std::size_t max_name_size = 1024;
  if (!operation.subject.is_string()) fail(ErrorCode::TypeMismatch, "{} takes a name", operation.name);
  const std::string_view name = operation.subject.as_string();
  if (name.empty() || name.size() > max_name_size || name.find('\0') != std::string_view::npos) {
    fail(ErrorCode::BadValue, "the name of a user or a role has 1 to {} bytes, and no zero byte", max_name_size);
  }
  return name;
}

std::vector<RoleName> read_roles_to_move(Operation& operation, Action action) {
  std::vector<RoleName> roles =
      RoleName::parse_all(operation.arguments.required("roles", &Arguments::array), operation.database);
  if (roles.empty()) fail(ErrorCode::BadValue, "{} needs at least one role", operation.name);
  require_on_each(operation, action, roles);
  return roles;
}

void require_on_each(Operation& operation, Action action, const std::vector<RoleName>& roles) {
  for (const RoleName& role : roles) operation.rights.require(action, role.database);
}

void require_existing(txn::Transaction& transaction, const std::vector<RoleName>& roles) {
  for (const RoleName& role : roles) Role::require(transaction, role);
}

void refuse_restrictions(Arguments& arguments) {
  if (!arguments.array("authenticationRestrictions").value_or(bson::ArrayView()).empty())
    fail(ErrorCode::NotImplemented, "Sheaf does not support authenticationRestrictions");
}

void change_access(Operation& operation, const std::function<void(txn::Transaction&)>& change) {
  operation.arguments.finish();
  operation.writer().run_exclusively({Namespace("admin", "$users")}, change);
}

}  // namespace sheaf::query
