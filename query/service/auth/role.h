#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/service/auth/privilege.h"

namespace sheaf::query {

// One of MongoDB's built-in roles, on one database.
class Role {
 public:
  Role(std::string_view name, std::string_view database);  // Throws RoleNotFound.

  static std::vector<Role> all_on(std::string_view database);

  std::string_view name() const;
  const std::string& database() const { return database_; }

  // An empty `target` asks about every database.
  bool grants(Privilege privilege, std::string_view target) const;

  bool operator==(const Role&) const = default;

  struct Definition;

 private:
  const Definition* definition_;
  std::string database_;
};

}  // namespace sheaf::query
