#pragma once

#include <map>
#include <optional>

#include "query/service/auth/credentials.h"
#include "query/service/auth/role.h"
#include "txn/transaction.h"

namespace sheaf::query {

// Someone who can log in. Users are stored under keys of their own, which no query can reach.
struct User {
  static std::string key_of(std::string_view database, std::string_view name);
  static User parse(bson::DocumentView stored);

  static std::optional<User> find(txn::Transaction& transaction, std::string_view database, std::string_view name);
  // Lists the users, ordered by database and name. An empty `database` means every database.
  static std::vector<User> list(txn::Transaction& transaction, std::string_view database = {});
  static bool any_exists(txn::Transaction& transaction);

  void store(txn::Transaction& transaction) const;
  void erase(txn::Transaction& transaction) const;

  // Describes the user as `usersInfo` shows it.
  bson::Document describe(bool with_credentials, bool with_custom_data) const;

  std::string database;
  std::string name;
  // The number that owns the user's sessions and cursors. A later user of the same name gets another.
  std::uint64_t number = 0;
  bson::Uuid uuid{};
  std::map<Mechanism, Credentials> credentials;
  std::vector<RoleName> roles;
  std::optional<bson::Document> custom_data;
};

}  // namespace sheaf::query
