#pragma once

#include <string>

namespace sheaf::query {

// What a command needs of its user. The first is the hardest to get, so a command that names none is for root alone.
enum class Privilege {
  // Over the whole server.
  Operate,
  Monitor,
  // Over one database.
  ManageUsers,
  Administer,  // Change a collection's options, bypass or check them, and drop the database.
  Define,      // Create, rename and drop collections and indexes.
  Write,
  Read,
  Describe,  // List and measure collections and indexes.
  // Of any user. A command that names further targets checks those itself.
  Login,
  None,
};

// A privilege on a database, or with an empty name on every database.
struct Need {
  bool operator==(const Need&) const = default;

  Privilege privilege;
  std::string database;
};

}  // namespace sheaf::query
