#pragma once

#include <optional>

#include "query/service/instance.h"
#include "server/settings.h"

namespace sheaf::server {

// What sheafd's command line asks for.
struct Flags {
  // Prints the help, the version or the mistake itself, and then returns the exit status.
  std::optional<int> parse(int argument_count, char** arguments);

  void set_parameters(query::Parameters& target) const;  // Throws for a bad one.

  std::string path;
  txn::EngineOptions engine;
  Settings server;
  std::vector<std::string> parameters;  // As NAME=VALUE.
  bool logs_changes = false;

  std::string log_path;  // Empty for standard error.
  bool is_quiet = false;
};

}  // namespace sheaf::server
