#pragma once

#include <cstdint>

// Plain numbers, so that headers need not include <chrono>, which is slow to compile.
namespace sheaf {

std::int64_t steady_ns();  // Never goes back. Only differences mean anything.
std::int64_t wall_ms();    // Since 1970, as a BSON date.

inline std::int64_t steady_ms() { return steady_ns() / 1'000'000; }

}  // namespace sheaf
