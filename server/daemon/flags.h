#pragma once

#include <optional>

#include "query/service/instance.h"
#include "server/settings.h"

namespace sheaf::server {

// What sheafd's command line asks for.
struct Flags {
  // Parses the command line. If the program is to end, it prints the help, the version or the mistake, and returns the
  // exit status.
  std::optional<int> parse(int argument_count, char** arguments);

  void set_parameters(query::Parameters& target) const;  // Throws for an invalid parameter.

  std::string path;  // It may be empty for a store in memory.
  txn::EngineOptions engine;
  Settings server;
  std::vector<std::string> parameters;  // Each parameter is written as NAME=VALUE.
  bool logs_changes = false;

  std::string log_path;     // An empty path means standard error.
  bool renames_log = true;  // Whether logRotate moves the file away itself.
  bool is_quiet = false;
  query::Profiler::Level profile_level = query::Profiler::Level::Off;
  double sample_rate = 1;
  std::string zone_folder;
  std::string pid_path;
  bool holds = false;
  bool forks = false;
  bool stops_another = false;  // --shutdown.
};

}  // namespace sheaf::server
