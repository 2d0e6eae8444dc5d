#include "engine/base/random.h"

#include <sys/random.h>

#include "engine/base/fail.h"

namespace sheaf {

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (::getentropy(&bits, sizeof bits) != 0) fail(ErrorCode::InternalError, "the system gives no random numbers");
  return bits;
}

}  // namespace sheaf
