#pragma once

#include <string>
#include <string_view>

#include "sheaf/client.h"
#include "tools/shell/login.h"

// A target is what every subcommand works on: a data directory, ":memory:", or a mongodb:// URI.
namespace sheaf::shell {

bool is_uri(std::string_view target);

std::string with_option(const std::string& uri, std::string_view assignment);

struct Target {
  // Opens it, or attaches to the process that has the directory open. If that fails, the error says what the user can
  // do about it.
  enum class Use { Create, Write, Read, Attach };
  Client open(Use use) const;

  std::string location;
  LoginOptions login{};       // A URI has them inside.
  bool is_read_only = false;  // Then Create and Write mean Read.
};

// Removes the stores that this process has created and put nothing into. Call it when the command has failed.
void remove_unused_stores() noexcept;

// Closes them instead. The process keeps them open until it calls one of the two.
void keep_created_stores() noexcept;

// The database that a URI names, and otherwise "test".
std::string default_database(std::string_view target);

// A collection, as a command line gives it.
struct CollectionPath {
  // Opens the collection. Without `database`, `name` is DATABASE.COLLECTION, or if it has no dot a collection of the
  // default database.
  Collection open(Target::Use use) const;

  Target target;
  std::string database;
  std::string name;
};

std::string full_name(const Collection& collection);

}  // namespace sheaf::shell
