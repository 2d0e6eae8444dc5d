#pragma once

#include <optional>

#include "query/service/auth/privilege.h"
#include "txn/transaction.h"

namespace sheaf::query {

struct RoleName {
  // Reads roles as commands name them: see QualifiedName. Each comes once.
  static std::vector<RoleName> parse_all(bson::ArrayView given, std::string_view default_database);
  static void push_all(const std::vector<RoleName>& names, bson::Builder& out);  // As {role, db}, into an open array.
  static void add_missing(const std::vector<RoleName>& more, std::vector<RoleName>& names);

  bool operator==(const RoleName&) const = default;

  std::string name;
  std::string database;
};

// Privileges under a name. A role is built in, or else stored under a key that no query can reach.
struct Role {
  static std::optional<Role> find(txn::Transaction& transaction, const RoleName& name);
  static Role require(txn::Transaction& transaction, const RoleName& name);  // Throws RoleNotFound.

  // Those that are stored, in order. An empty `database` means every database.
  static std::vector<Role> list(txn::Transaction& transaction, std::string_view database = {});

  // Every change to a stored role gives this key another value.
  static std::string version_key();

  void store(txn::Transaction& transaction) const;
  void erase(txn::Transaction& transaction) const;

  RoleName name;
  Privileges privileges;
  std::vector<RoleName> roles;  // It includes these.
  bool is_built_in = false;
};

// What some roles come to, with all that they include.
struct Grants {
  static Grants of(const std::vector<RoleName>& names, txn::Transaction& transaction);

  std::vector<RoleName> roles;
  Privileges privileges;
};

}  // namespace sheaf::query
