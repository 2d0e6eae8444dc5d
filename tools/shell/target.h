#pragma once

#include <string>
#include <string_view>

#include "sheaf/client.h"

// A target is what every subcommand works on: a data directory, ":memory:", or a mongodb:// URI.
namespace sheaf::shell {

bool is_uri(std::string_view target);

std::string with_option(const std::string& uri, std::string_view assignment);

enum class IfMissing { Create, Refuse };

// Opens a target. If that fails, the error says what the user can do about it.
Client open_target(const std::string& target, IfMissing if_missing = IfMissing::Create);

// The database that a URI names, and otherwise "test".
std::string default_database(std::string_view target);

// A collection, as a command line gives it.
struct CollectionPath {
  // Opens the collection. Without `database`, `name` is DATABASE.COLLECTION, or if it has no dot a collection of the
  // default database.
  Collection open(IfMissing if_missing) const;

  std::string target;
  std::string database;
  std::string name;
};

std::string full_name(const Collection& collection);

}  // namespace sheaf::shell
