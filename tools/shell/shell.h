#pragma once

#include <string>
#include <vector>
#include "tools/shell/target.h"

namespace sheaf::shell {

struct ShellOptions {
  Target target;
  std::string database;  // The database to start in. By default it is the target's.
  std::vector<std::string> evaluations;
  std::vector<std::string> files;
  std::string json;   // "canonical", "relaxed", or empty for mongosh's own notation.
  bool stay = false;  // Whether to go on to standard input after the evaluations and files.
  bool quiet = false;
  std::vector<std::string> command_line;  // The words of the command line, for process.argv.
};

// Runs the evaluations and the files, or else standard input, and returns the exit status.
int run_shell(const ShellOptions& options);

}  // namespace sheaf::shell
