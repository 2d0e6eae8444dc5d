#pragma once

#include <cstdint>
#include <string>
#include "tools/shell/target.h"

namespace sheaf::shell {

struct TopOptions {
  Target target;
  double interval_seconds = 1;
  std::uint32_t count = 0;  // The number of reports. 0 goes on until the process is stopped.
  std::uint32_t rows = 10;
};

// Reports a server's rates and hot spots again and again, and returns the exit status. At a terminal each report
// replaces the last. The first covers the time since the server started.
int run_top(const TopOptions& options);

}  // namespace sheaf::shell
