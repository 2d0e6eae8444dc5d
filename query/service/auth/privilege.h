#pragma once

#include <string>

namespace sheaf::query {

// What a command needs of its user. The first is the hardest to get, so a command that names none is for root alone.
enum class Privilege {
  // Privileges over the whole server.
  Operate,
  Monitor,
  // Privileges over one database.
  ManageUsers,
  Administer,  // Change a collection's options, bypass or check them, and drop the database.
  Define,      // Create, rename and drop collections and indexes.
  Write,
  Read,
  Describe,  // List and measure collections and indexes.
  // Any user has this privilege. A command that names further targets checks those itself.
  Login,
  None,
};

// A privilege that a request has needed on a database. An empty name stands for every database.
struct RequiredPrivilege {
  bool operator==(const RequiredPrivilege&) const = default;

  Privilege privilege;
  std::string database;
};

}  // namespace sheaf::query
