#include "engine/base/clock.h"

#include <chrono>

namespace sheaf {

std::int64_t steady_ns() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

std::int64_t wall_ms() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1); }

}  // namespace sheaf
