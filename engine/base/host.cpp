#include "engine/base/host.h"

#include <unistd.h>
#include <climits>

namespace sheaf {

std::string host_name() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

}  // namespace sheaf
