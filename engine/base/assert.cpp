#include "engine/base/assert.h"

#include <cstdio>
#include <cstdlib>

namespace sheaf {

void fail_assertion(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: Sheaf's invariant does not hold: %s\n", file, line, condition);
  std::abort();
}

}  // namespace sheaf
